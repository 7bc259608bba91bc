"""A SavedModel: a graph, the signatures that enter it, and a checkpoint."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress

from google.protobuf.message import DecodeError

from tflower.errors import Error, choices, quote, quote_all
from tflower.formats.mapped import MappedFile
from tflower.formats.request import DEFAULT_SIGNATURE, Request
from tflower.formats.tensorflow.custom import CustomOps
from tflower.formats.tensorflow.importer import Importer
from tflower.formats.tensorflow.nodes import (
    CALL_OPS,
    PLACEHOLDER_OPS,
    Port,
    by_name,
    data_inputs,
    parse_port,
)
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tables import Loading
from tflower.formats.tensorflow.tensors import element_type, partial_shape
from tflower.formats.tensorflow.variables import Variables, init_ops_of
from tflower.ir import InvalidOp, Module, TensorType

_ASSETS = "saved_model_assets"


def import_saved_model(model: Message, file: MappedFile, request: Request) -> Module:
    meta_graph = _serving_graph(model, request.tags)
    signatures = {key: meta_graph.signature_def[key] for key in _choose(meta_graph, request)}
    request.check_shape_names(sorted({name for s in signatures.values() for name in s.inputs}))
    nodes = by_name(meta_graph.graph_def.node)
    variables = Variables(meta_graph, nodes, file)
    op_list = meta_graph.meta_info_def.stripped_op_list.op
    custom_ops = CustomOps(op_list) if request.allow_custom_ops else None
    loading = Loading(init_ops_of(meta_graph), _assets(meta_graph))
    importer = Importer(meta_graph.graph_def, nodes, file, variables, custom_ops, loading)
    for key, signature in signatures.items():
        inputs = {}
        for name, info in _arranged(signature.inputs, request.inputs, "input", key):
            port = _port(name, info)
            inputs[name] = port, request.input_type(name, _declared_type(importer, name, info))
        if missing := sorted(set(signature.inputs) - set(inputs)):
            raise Error(f"signature {quote(key)} also needs the inputs {quote_all(missing)}")
        given = _arranged(signature.outputs, request.outputs, "output", key)
        outputs = {name: _port(name, info) for name, info in given}
        fed = {port.node for port, _ in inputs.values()}
        importer.add_entry(key, inputs, outputs, () if outputs else _call_of(meta_graph, key, fed))
    return importer.module


def _arranged(
    tensors: Mapping[str, Message], names: Sequence[str] | None, role: str, key: str
) -> list[tuple[str, Message]]:
    """A signature has no order of its own."""
    for name, count in Counter(names or ()).items():
        if name not in tensors:
            known = choices(name, sorted(tensors), f"{role}s")
            raise Error(f"signature {quote(key)} has no {role} {quote(name)}{known}")
        if count > 1:
            raise Error(f"the {role} {quote(name)} is listed twice")
    return [(name, tensors[name]) for name in names or sorted(tensors)]


def _call_of(meta_graph: Message, key: str, fed: set[str]) -> list[str]:
    """A signature with no outputs, such as a reset, names no node. The saved objects tell which."""
    objects, place = meta_graph.object_graph_def.nodes, 0
    for name in ("signatures", key):
        children = objects[place].children if 0 <= place < len(objects) else ()
        place = next((child.node_id for child in children if child.local_name == name), -1)
    if not 0 <= place < len(objects):
        return []
    function = objects[place].bare_concrete_function.concrete_function_name
    calls = (node for node in meta_graph.graph_def.node if node.op in CALL_OPS)
    own = (node for node in calls if node.attr["f"].func.name == function)
    return [node.name for node in own if fed <= {port.node for port in data_inputs(node)}][:1]


def _serving_graph(model: Message, tags: Set[str] | None) -> Message:
    graphs = list(model.meta_graphs)
    if not graphs:
        raise Error("the SavedModel has no graph; it may be truncated")
    wanted = {"serve"} if tags is None else tags
    serving = [graph for graph in graphs if set(graph.meta_info_def.tags) == wanted]
    if not serving and (len(graphs) > 1 or tags is not None):
        asked = f"the tag{'s' * (len(wanted) != 1)} {quote(','.join(sorted(wanted)))}"
        found = quote_all(",".join(graph.meta_info_def.tags) for graph in graphs)
        raise Error(f"none of its graphs has just {asked}; their tags are {found}")
    return (serving or graphs)[0]


def _assets(meta_graph: Message) -> dict[str, str]:
    """Older models list them only in a collection."""
    listed = [*meta_graph.asset_file_def]
    for item in meta_graph.collection_def[_ASSETS].any_list.value:
        with suppress(DecodeError):
            item.tensorflow_AssetFileDef.MergeFromString(item.value)
            listed.append(item.tensorflow_AssetFileDef)
    return {
        parse_port(asset.tensor_info.name).node: asset.filename
        for asset in listed
        if asset.filename
    }


def _choose(meta_graph: Message, request: Request) -> Sequence[str]:
    """The default signature comes first, since callers that use no key get the first subgraph."""
    keys = sorted(
        (key for key in meta_graph.signature_def if not key.startswith("__saved_model_")),
        key=lambda key: (key != DEFAULT_SIGNATURE, key),
    )
    if not keys:
        raise Error("the SavedModel has no signatures; save it with signatures=..., or export it")
    return request.chosen_keys(keys)


def _port(name: str, info: Message) -> Port:
    if not info.name:
        raise Error(f"{quote(name)} is a sparse or composite tensor, which is not supported")
    return parse_port(info.name)


def _declared_type(importer: Importer, name: str, info: Message) -> TensorType:
    node = importer.nodes.get(parse_port(info.name).node)
    if node is not None and node.op in PLACEHOLDER_OPS:
        declared = importer.placeholder_type(node)
        if declared.shape is not None or not info.tensor_shape.dim:
            return declared
    try:
        return TensorType(element_type(info.dtype), partial_shape(info.tensor_shape))
    except InvalidOp as problem:
        raise Error(f"input {quote(name)}: {problem}") from None
