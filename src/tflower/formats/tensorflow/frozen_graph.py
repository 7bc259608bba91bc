"""A GraphDef whose weights are constants."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

from tflower.dialects import tf
from tflower.errors import Error, quote, quote_all, suggestion
from tflower.formats.mapped import MappedFile
from tflower.formats.request import DEFAULT_SIGNATURE, Request
from tflower.formats.tensorflow.custom import DETECTION_OP, CustomOps
from tflower.formats.tensorflow.importer import Importer
from tflower.formats.tensorflow.nesting import Nesting
from tflower.formats.tensorflow.nodes import (
    CALL_OPS,
    CASE_OPS,
    IF_OPS,
    PLACEHOLDER_OPS,
    SWITCH_OPS,
    VARIABLE_OPS,
    WHILE_OPS,
    Port,
    ancestors,
    by_name,
    parse_port,
    source_node,
)
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tables import FILLING_OPS, TABLE_OP
from tflower.formats.tensorflow.tensors import element_type
from tflower.ir import ElementType, InvalidOp, Module, TensorType
from tflower.ir.types import UNTYPED

_NEVER_OUTPUTS = (
    "Const",
    "NoOp",
    "Assert",
    TABLE_OP,
    *FILLING_OPS,
    *PLACEHOLDER_OPS,
    *VARIABLE_OPS,
)
_CONTROL_OPS = (*CALL_OPS, *CASE_OPS, *IF_OPS, *WHILE_OPS)
_GIVE_LISTS = ("IdentityN", "Split", "SplitV", "Unpack", DETECTION_OP, *_CONTROL_OPS)


def import_frozen_graph(graph: Message, file: MappedFile, request: Request) -> Module:
    if request.signature is not None:
        raise Error("a GraphDef has no signatures; choose its tensors with --inputs and --outputs")
    nodes = by_name(graph.node)
    custom_ops = CustomOps() if request.allow_custom_ops else None
    importer = Importer(graph, nodes, file, _refuse_variable, custom_ops)
    if not nodes:
        raise Error("the graph has no nodes")
    placeholders = [name for name, node in nodes.items() if node.op in PLACEHOLDER_OPS]

    if request.outputs is None:
        outputs = _find_outputs(importer)
    else:
        outputs = _resolve(request.outputs, "output", nodes, _unused_nodes(nodes))
    if not outputs:
        raise Error("the graph needs at least one output; name it with --outputs")
    if request.inputs is None:
        reached = {node.name for node in ancestors(nodes, (p.node for p in outputs.values()))}
        wanted = reached if request.outputs else placeholders
        inputs = {name: Port(name) for name in placeholders if name in wanted}
    else:
        inputs = _resolve(request.inputs, "input", nodes, placeholders)

    request = request._replace(
        input_shapes={_plain(name): shape for name, shape in request.input_shapes.items()}
    )
    request.check_shape_names(inputs)
    typed = {
        name: (port, request.input_type(name, _declared_type(importer, port)))
        for name, port in inputs.items()
    }
    importer.add_entry(DEFAULT_SIGNATURE, typed, outputs)
    return importer.module


def _refuse_variable(node: Message) -> NoReturn:
    raise Error(
        f"the graph is not frozen: {quote(node.name)} is a variable, and has no value here; "
        "freeze the graph, or convert its SavedModel"
    )


def _plain(name: str) -> str:
    return name.strip().removesuffix(":0")


def _resolve(
    names: Sequence[str], role: str, nodes: Mapping[str, Message], likely: list[str]
) -> dict[str, Port]:
    ports: dict[str, Port] = {}
    for name in map(_plain, names):
        if name in ports:
            raise Error(f"the {role} {quote(name)} is listed twice")
        ports[name] = parse_port(name)
        if ports[name].group or ports[name].node not in nodes:
            known = f"the graph's {role}s are {quote_all(likely)}"
            raise Error(f"there is no node {quote(name)}; {known}{suggestion(name, nodes)}")
    return ports


def _unused_nodes(nodes: Mapping[str, Message]) -> list[str]:
    used = {source_node(reference) for node in nodes.values() for reference in node.input}
    return [n for n, node in nodes.items() if n not in used and node.op not in _NEVER_OUTPUTS]


def _find_outputs(importer: Importer) -> dict[str, Port]:
    """Every result of the nodes that nothing uses."""
    outputs, unused = {}, _unused_nodes(importer.nodes)
    body = importer.with_every_input()
    if body.has_routing:
        unused = _without_leftovers(unused, body.find_nesting(list(map(Port, unused))))
    counts = _result_counts(importer, unused)
    for name in unused:
        for index in range(counts.get(name, 1)):
            outputs[f"{name}:{index}" if index else name] = Port(name, index)
    return outputs


def _without_leftovers(unused: list[str], nesting: Nesting) -> list[str]:
    """TF1 leaves pivots in its branches, and an `Exit` for each value of a loop."""
    unread = set(unused)
    loops = set(nesting.loops_by_exit.values())
    read = [loop for loop in loops if not unread.issuperset(node.name for node in loop.exits)]
    unread.difference_update(node.name for loop in read for node in loop.exits)
    return [
        name
        for name in unused
        if name in unread
        and nesting.nodes[name].op not in SWITCH_OPS
        and nesting.scopes[name] is nesting.outermost
    ]


def _result_counts(importer: Importer, names: list[str]) -> dict[str, int]:
    """Of those that may have several."""
    kinds = {*_GIVE_LISTS, *importer.library}
    ports = [Port(name) for name in names if importer.nodes[name].op in kinds]
    pairs = zip(ports, importer.inferred_values(ports) if ports else (), strict=True)
    return {port.node: len(value.op.results) for port, value in pairs if value.op}


def _declared_type(importer: Importer, port: Port) -> TensorType:
    node = importer.nodes[port.node]
    if node.op in (*PLACEHOLDER_OPS, "PlaceholderWithDefault") and not port.position:
        return importer.placeholder_type(node)
    (value,) = importer.inferred_values([port])
    if value.element is not UNTYPED:
        return value.type
    # The point of cutting a graph is often to leave out ops that have no declaration.
    for reader in importer.nodes.values():
        if (
            reader.input
            and parse_port(reader.input[0]) == port
            and (known := _operand_type(reader))
        ):
            return TensorType(known, None)
    raise Error(f"the type of {quote(port.node)} cannot be inferred, so it cannot be an input")


def _operand_type(node: Message) -> ElementType | None:
    """The element type of the node's first input, where its attributes tell."""
    definition = tf.DIALECT.ops.get(node.op)
    if definition is None or definition.operand_names[:1] not in (["x"], ["values"]):
        return None
    attribute = "SrcT" if definition is tf.Cast else "T"
    try:
        return element_type(node.attr[attribute].type) if attribute in node.attr else None
    except InvalidOp:
        return None
