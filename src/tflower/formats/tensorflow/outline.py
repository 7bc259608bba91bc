"""The signatures and the nodes of a graph that cannot be imported."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tflower.errors import Error
from tflower.formats.outline import Outline
from tflower.formats.request import DEFAULT_SIGNATURE, Request
from tflower.formats.tensorflow import protos
from tflower.formats.tensorflow.nodes import PLACEHOLDER_OPS, ancestors, by_name, source_node
from tflower.formats.tensorflow.parsing import parse_file
from tflower.formats.tensorflow.paths import find_graph_file, holds_saved_model
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tensors import element_type, partial_shape
from tflower.ir import InvalidOp, TensorType
from tflower.ir.types import UNTYPED

_NO_OPERATORS = ("Const", "NoOp", *PLACEHOLDER_OPS)


def outline_of(path: Path, request: Request) -> Outline:
    """Raises Error if the file holds no graph, or the request is for a part that it has not."""
    path = find_graph_file(path)
    if holds_saved_model(path):
        return _of_saved_model(parse_file(path, protos.SavedModel)[0], request)
    graph = parse_file(path, protos.GraphDef)[0]
    nodes = by_name(graph.node)
    named = {source_node(x.strip()) for x in (*(request.inputs or ()), *(request.outputs or ()))}
    if request.signature is not None or not nodes or not named <= nodes.keys():
        raise Error("the graph has no such part")
    needed = list(ancestors(nodes, map(str.strip, request.outputs or nodes)))
    inputs = {node.name: _declared(node) for node in needed[::-1] if node.op in PLACEHOLDER_OPS}
    if request.inputs is not None:
        names = (name.strip().removesuffix(":0") for name in request.inputs)
        inputs = {name: inputs.get(name, TensorType(UNTYPED, None)) for name in names}
    return Outline({DEFAULT_SIGNATURE: (inputs, None)}, list(_kinds(graph, needed)))


def _of_saved_model(model: Message, request: Request) -> Outline:
    if request.inputs is not None or request.outputs is not None or not model.meta_graphs:
        raise Error("the model has no such part")
    meta_graph = max(model.meta_graphs, key=lambda x: list(x.meta_info_def.tags) == ["serve"])
    keys = sorted(key for key in meta_graph.signature_def if not key.startswith("__saved_model_"))
    chosen = {key: meta_graph.signature_def[key] for key in request.chosen_keys(keys)}
    roots = [info.name for signature in chosen.values() for info in signature.outputs.values()]
    graph = meta_graph.graph_def
    kinds = list(_kinds(graph, ancestors(by_name(graph.node), roots)))
    signatures = {key: (_tensors(x.inputs), _tensors(x.outputs)) for key, x in chosen.items()}
    return Outline(signatures, kinds if roots and all(roots) else None)


def _tensors(infos: Mapping[str, Message]) -> dict[str, TensorType]:
    """A sparse or composite one has no name."""
    return {
        name: _type(info.dtype, info.tensor_shape if info.name else None)
        for name, info in sorted(infos.items())
    }


def _declared(placeholder: Message) -> TensorType:
    attr = placeholder.attr
    return _type(attr["dtype"].type, attr["shape"].shape if "shape" in attr else None)


def _type(data_type: int, shape: Message | None) -> TensorType:
    try:
        return TensorType(element_type(data_type), None if shape is None else partial_shape(shape))
    except InvalidOp:
        return TensorType(UNTYPED, None)


def _kinds(graph: Message, nodes: Iterable[Message]) -> Iterator[str]:
    """With those in the functions that they name, each function once."""
    library = {function.signature.name: function for function in graph.library.function}
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        if node.op not in _NO_OPERATORS:
            yield f"tf.{node.op}"
        named = (f.name for value in node.attr.values() for f in (value.func, *value.list.func))
        for name in (node.op, *named):
            if name in library:
                waiting += library.pop(name).node_def
