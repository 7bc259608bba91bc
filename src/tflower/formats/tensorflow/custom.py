"""What a graph tells of the nodes that may become custom ops."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from google.protobuf import text_format

from tflower.dialects import tf
from tflower.errors import Error, quote
from tflower.formats.tensorflow import protos
from tflower.formats.tensorflow.nodes import Port, parse_port
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tensors import element_type, partial_shape
from tflower.ir import InvalidOp, Operation, TensorType, UndeclaredOp, Value
from tflower.ir.attributes import UNIT
from tflower.ir.declarations import undeclared_op
from tflower.kernels.checks import require
from tflower.kernels.joining import MOST_PARTS

DETECTION_OP = tf.TFLite_Detection_PostProcess.short_name

_TYPE_LISTS = ("_output_types", "Tout", "output_types")
_RESULT_TYPES = ("out_type", "output_type", "Tout", "DstT", "dtype")
_UNTOLD = "the graph does not tell the types of its results"

_Readers = dict[str, list[tuple[Port, Message, int]]]
"""By node: each port of it that is read, the reader, and the place among the reader's inputs."""


def as_it_is_meant(function: Message) -> Message:
    """A function that stands for the detection op has a dummy body, which must never run."""
    if "_implements" not in function.attr:
        return function
    given = function.attr["_implements"]
    meaning = given.func
    if DETECTION_OP.encode() in given.s:
        try:
            meaning = text_format.Parse(given.s, protos.message_class("NameAttrList")())
        except (text_format.ParseError, UnicodeDecodeError):
            name = quote(function.signature.name)
            raise Error(f"function {name} is a {DETECTION_OP} with unreadable options") from None
    if meaning.name != DETECTION_OP:
        return function
    meant = type(function)(signature=function.signature)
    inputs = [argument.name for argument in function.signature.input_arg]
    name = f"{function.signature.name}/{DETECTION_OP}"
    meant.node_def.add(name=name, op=DETECTION_OP, input=inputs, attr=meaning.attr)
    for position, output in enumerate(function.signature.output_arg):
        meant.ret[output.name] = f"{name}:{position}"
    return meant


class CustomOps:
    """Gives each op all of its node's attributes, and an undeclared one its result types too."""

    def __init__(self, op_list: Iterable[Message] = ()) -> None:
        self.op_list = {definition.name: definition for definition in op_list}
        self._group_starts: dict[Operation, dict[str, int]] = {}
        self._readers: dict[int, tuple[Mapping[str, Message], _Readers]] = {}

    def describe(self, op: Operation, node: Message, nodes: Mapping[str, Message]) -> None:
        listed = self.op_list.get(node.op)
        # A SavedModel leaves out the attributes that have their defaults.
        declared = listed.attr if listed else ()
        attrs = {a.name: a.default_value for a in declared if a.HasField("default_value")}
        attrs |= node.attr
        definition = op.definition
        if isinstance(definition, UndeclaredOp):
            try:
                self._add_results(op, node, attrs, nodes)
                op.extra = {name: _read(attrs[name]) for name in sorted(attrs) if name[:1] != "_"}
            except InvalidOp as problem:
                self._group_starts.pop(op, None)
                op.results.clear()
                why = f"{definition.why}, and {problem}" if definition.why else str(problem)
                op.definition = undeclared_op(definition.name, definition.semantics.effects, why)
        elif definition.short_name == node.op and not definition.semantics.is_constant:
            types = sorted(n for n, v in attrs.items() if v.type and n not in op.attrs)
            with suppress(InvalidOp):
                op.extra = {name: _read(attrs[name]) for name in types}

    def result(self, op: Operation, port: Port) -> Value | None:
        start = self._group_starts.get(op, {}).get(port.group)
        if start is None or start + port.position >= len(op.results):
            return None
        return op.results[start + port.position]

    def _add_results(
        self,
        op: Operation,
        node: Message,
        attrs: Mapping[str, Message],
        nodes: Mapping[str, Message],
    ) -> None:
        shapes = attrs["_output_shapes"].list.shape if "_output_shapes" in attrs else ()
        if node.op in self.op_list:
            groups = {a.name: _types_of(a, attrs) for a in self.op_list[node.op].output_arg}
        else:
            groups = _types_by_use(attrs, len(shapes), self._readers_in(nodes).get(node.name, []))
        starts = self._group_starts[op] = {"": 0}
        for group, types in groups.items():
            starts[group] = len(op.results)
            for data_type in types:
                place = len(op.results)
                shape = partial_shape(shapes[place]) if place < len(shapes) else None
                op.results.append(Value.of_type(TensorType(element_type(data_type), shape)))
                op.results[-1].op = op

    def _readers_in(self, nodes: Mapping[str, Message]) -> _Readers:
        if id(nodes) not in self._readers:
            readers: _Readers = {}
            for reader in nodes.values():
                for place, reference in enumerate(reader.input):
                    port = parse_port(reference)
                    readers.setdefault(port.node, []).append((port, reader, place))
            self._readers[id(nodes)] = nodes, readers  # Holding it keeps its id from reuse.
        return self._readers[id(nodes)][1]


def _types_of(output: Message, attrs: Mapping[str, Message]) -> list[int]:
    """Of one output in the op list, which may be a list of tensors."""
    needed = {output.type_attr, output.number_attr, output.type_list_attr} - {""}
    require(needed <= attrs.keys(), _UNTOLD)
    if output.type_list_attr:
        return list(attrs[output.type_list_attr].list.type)
    count: int = attrs[output.number_attr].i if output.number_attr else 1
    require(count <= MOST_PARTS, f"it has over {MOST_PARTS:,} results")
    return [attrs[output.type_attr].type if output.type_attr else output.type] * count


def _types_by_use(
    attrs: Mapping[str, Message], shape_count: int, readers: list[tuple[Port, Message, int]]
) -> dict[str, list[int]]:
    """Without an op list: from the node's attributes, and from those of its readers."""
    lists = (list(attrs[name].list.type) for name in _TYPE_LISTS if name in attrs)
    types = next(filter(None, lists), [])
    used = 1 + max((port.position for port, _, _ in readers), default=0)
    count = len(types) or shape_count or used
    group, *others = {port.group for port, _, _ in readers} or {""}
    # Where a function's named output starts is known only if it spans all the results.
    is_placed = not group or (used == count and bool(types or shape_count))
    require(is_placed and not others and count <= MOST_PARTS, _UNTOLD)
    if not types:
        read_as = {p.position: t for p, reader, place in readers if (t := _read_as(reader, place))}
        own = _own_type(attrs) if count == 1 else 0
        types = [read_as.get(position, own) for position in range(count)]
    require(all(types), _UNTOLD)
    return {group: types}


def _read_as(reader: Message, place: int) -> int:
    """The type of one of a node's inputs, or 0 if its attributes do not tell."""
    definition = tf.DIALECT.ops.get(reader.op)
    if definition is None:
        return 0
    first = definition.operand_names[:1]
    if first == ["values"]:
        is_data = "N" in reader.attr and place < reader.attr["N"].i
    else:
        is_data = first == ["x"] and (place == 0 or definition.semantics.elementwise)
    types = (reader.attr[name].type for name in ("SrcT", "Tparams", "T") if name in reader.attr)
    return next(types, 0) if is_data else 0


def _own_type(attrs: Mapping[str, Message]) -> int:
    """The attribute that names the type of a sole result or, by convention, the only type."""
    types: dict[str, int] = {name: value.type for name, value in attrs.items() if value.type}
    named = [types[name] for name in _RESULT_TYPES if name in types]
    return named[0] if named else types["T"] if types.keys() == {"T"} else 0


def _read(value: Message) -> Any:
    """An attribute of a kind that options cannot hold is only said to be present."""
    kind = value.WhichOneof("value")
    require(kind != "func" and not value.list.func, "it calls a function")
    if kind == "list":
        kinds = (name for name in ("s", "i", "f", "b", "type") if getattr(value.list, name))
        if items := next(kinds, None):
            return tuple(_item(items, item) for item in getattr(value.list, items))
        return UNIT if value.list.ListFields() else ()
    return _item(kind, getattr(value, kind)) if kind in ("s", "i", "f", "b", "type") else UNIT


def _item(kind: str, item: Any) -> Any:
    if kind == "s":
        return str(item, errors="surrogateescape")
    return element_type(item) if kind == "type" else item
