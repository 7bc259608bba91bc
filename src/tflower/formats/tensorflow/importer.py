"""Turning TensorFlow's nodes into `tf` ops, and its functions into `func` ops."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from tflower.dialects import func, tf
from tflower.errors import Error, quote
from tflower.formats.files import MappedFile
from tflower.formats.tensorflow.attributes import read_attributes
from tflower.formats.tensorflow.nodes import Port, by_name, parse_port, source_node
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tensors import element_type, partial_shape
from tflower.ir import (
    Dense,
    InvalidOp,
    Location,
    Module,
    OpDef,
    Operation,
    Region,
    TensorType,
    Value,
)
from tflower.ir.types import UNTYPED, Kind
from tflower.kernels.joining import MOST_PARTS

DEEPEST_CALL = 64
MOST_NODES = 2_000_000

VARIABLE_OPS = ("VarHandleOp", "VariableV2", "Variable")
PLACEHOLDER_OPS = ("Placeholder", "PlaceholderV2")
CALL_OPS = ("PartitionedCall", "StatefulPartitionedCall")
IF_OPS = ("If", "StatelessIf")
WHILE_OPS = ("While", "StatelessWhile")

# Before this version, a placeholder with an empty shape could have any shape.
_FIRST_VERSION_WITH_SCALAR_PLACEHOLDERS = 22

VariableSource = Callable[[Message], tuple[str, Dense]]
"""Gives a variable node's unique name and its value."""


class Importer:
    """Builds one module from a GraphDef. A function is imported once for each list of types."""

    def __init__(self, graph: Message, file: MappedFile, variable: VariableSource) -> None:
        self.module = Module()
        self.graph = graph
        self.nodes = by_name(graph.node)
        self.library = {function.signature.name: function for function in graph.library.function}
        self.file = file
        self.variable = variable
        self.nodes_imported = 0
        self._imported: dict[tuple[str, tuple[TensorType, ...]], Operation] = {}
        self._calling: list[str] = []

    def add_entry(
        self, key: str, inputs: Mapping[str, tuple[Port, TensorType]], outputs: Mapping[str, Port]
    ) -> None:
        region = Region(tensor for _, tensor in inputs.values())
        feeds = dict(zip((port for port, _ in inputs.values()), region.arguments, strict=True))
        if len(feeds) < len(inputs):
            raise Error(f"two inputs of {quote(key)} are the same tensor")
        body = _Body(self, self.nodes, region, feeds)
        region.add(
            func.return_.build(list(map(body.value, outputs.values())), location=Location(key))
        )
        names = {"input_names": tuple(inputs), "output_names": tuple(outputs)}
        func.define(self.module, key, region, signatures=(key,), **names)

    def placeholder_type(self, node: Message) -> TensorType:
        try:
            shape = partial_shape(node.attr["shape"].shape) if "shape" in node.attr else None
            if (
                shape == ()
                and 0 < self.graph.versions.producer < _FIRST_VERSION_WITH_SCALAR_PLACEHOLDERS
            ):
                shape = None
            return TensorType(element_type(node.attr["dtype"].type), shape)
        except InvalidOp as problem:
            raise problem.at(Location(node.name, node.op)) from None

    def inferred_value(self, port: Port) -> Value:
        """What is known of a tensor when every placeholder is fed. Adds no entry function."""
        return self._whole_graph.value(port)

    @cached_property
    def _whole_graph(self) -> _Body:
        placeholders = [node for node in self.nodes.values() if node.op in PLACEHOLDER_OPS]
        feeds = {Port(node.name): self._stand_in(node) for node in placeholders}
        return _Body(self, self.nodes, Region(), feeds)

    def _stand_in(self, placeholder: Message) -> Value:
        try:
            return Value.of_type(self.placeholder_type(placeholder))
        except Error:
            return Value(UNTYPED, None)

    def call(self, name: str, arguments: Sequence[Value], location: Location) -> Operation:
        key = name, tuple([argument.type for argument in arguments])
        if key not in self._imported:
            self._imported[key] = self._import_function(*key)
        return func.build_call(self._imported[key], arguments, location)

    def _import_function(self, name: str, types: tuple[TensorType, ...]) -> Operation:
        if name not in self.library:
            raise Error(f"function {quote(name)} is not in the model's library")
        if name in self._calling:
            raise Error(f"function {quote(name)} calls itself")
        if len(self._calling) == DEEPEST_CALL:
            raise Error(f"functions are nested more than {DEEPEST_CALL} deep")
        function = self.library[name]
        parameters = [Port(argument.name) for argument in function.signature.input_arg]
        outputs = [argument.name for argument in function.signature.output_arg]
        if len(parameters) != len(types) or not all(output in function.ret for output in outputs):
            raise Error(f"function {quote(name)} does not fit its signature or its caller")
        region = Region(types)
        feeds = dict(zip(parameters, region.arguments, strict=True))
        required = sorted(function.control_ret.values())
        body = _Body(self, by_name(function.node_def), region, feeds, required)
        self._calling.append(name)
        body.import_in_order([*(source_node(function.ret[o]) for o in outputs), *required])
        results = [body.value(parse_port(function.ret[output])) for output in outputs]
        self._calling.pop()
        region.add(func.return_.build(results, location=Location(name)))
        # The space keeps the name apart from signature keys and from other instances.
        return func.define(self.module, f"{name} {len(self._imported)}", region)


class _Body:
    """Imports into one region the nodes that are asked for, and all that they depend on."""

    def __init__(
        self,
        importer: Importer,
        nodes: Mapping[str, Message],
        region: Region,
        feeds: Mapping[Port, Value],
        required: Sequence[str] = (),
    ) -> None:
        self.importer = importer
        self.nodes = nodes
        self.region = region
        self.values = dict(feeds)
        self.fed_nodes = {port.node for port in feeds}
        self.required = required
        self.ops: dict[str, Operation | None] = {}

    def value(self, port: Port) -> Value:
        if port not in self.values:
            if port.node not in self.ops:
                self._import(port.node)
            self.values[port] = self._result(port)
        return self.values[port]

    def import_in_order(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.fed_nodes:
                self._import(name)

    def _import(self, root: str) -> None:
        """Depth first, so each node follows its data and control inputs."""
        roots = [root]
        while roots:
            name = roots.pop()
            stack = [] if name in self.ops else [self._start(name, "an output")]
            active = {name}
            while stack:
                node, ports, needed = stack[-1]
                while needed and needed[-1] in self.ops:
                    needed.pop()
                if node.op == "NextIteration":  # The back edge of a TF1 loop.
                    roots += needed
                    ports, needed = [], []
                if not needed:
                    self.ops[node.name] = self._add(node, [self.value(port) for port in ports])
                    active.remove(stack.pop()[0].name)
                elif needed[-1] in active:
                    raise Error(f"the graph has a cycle through node {quote(needed[-1])}")
                else:
                    active.add(needed[-1])
                    stack.append(self._start(needed[-1], f"node {quote(node.name)}"))

    def _start(self, name: str, user: str) -> tuple[Message, list[Port], list[str]]:
        """The node, its data inputs, and the nodes to import before it, last first."""
        if name not in self.nodes:
            raise Error(f"{user} needs {quote(name)}, which is not in the graph")
        node = self.nodes[name]
        ports, needed = [], []
        for reference in node.input:
            if reference.startswith("^"):
                if reference[1:] not in self.fed_nodes:
                    needed.append(reference[1:])
            else:
                ports.append(parse_port(reference))
                if ports[-1] not in self.values:
                    needed.append(ports[-1].node)
        return node, ports, needed[::-1]

    def _result(self, port: Port) -> Value:
        op = self.ops[port.node]
        if op and isinstance(op.definition, tf.UndeclaredOp):
            return op.add_untyped_result()
        if op:
            names = op.definition.result_names
            index = port.position + (names.index(port.group) if port.group in names else 0)
            if any(operand.element is UNTYPED for operand in op.operands) and not op.regions:
                while op.definition is not func.call and len(op.results) <= min(index, MOST_PARTS):
                    op.add_untyped_result()
            if index < len(op.results):
                return op.results[index]
        raise Error(f"node {quote(port.node)} has no output {port.position}")

    def _add(self, node: Message, operands: list[Value]) -> Operation | None:
        self.importer.nodes_imported += 1
        if self.importer.nodes_imported > MOST_NODES:
            raise Error(f"the model has over {MOST_NODES:,} nodes")
        kind = node.op
        if kind == "NoOp":
            return None
        location = Location(node.name, kind)
        try:
            op = _SPECIAL.get(kind, _Body._ordinary)(self, node, operands, location)
        except InvalidOp as problem:
            op = self._undeclared(node, operands, location, str(problem))
        self.region.insert(op)
        return op

    def _ordinary(self, node: Message, operands: list[Value], location: Location) -> Operation:
        if location.op_type in self.importer.library:
            return self.importer.call(location.op_type, operands, location)
        definition = tf.DIALECT.ops.get(location.op_type)
        if definition is None or definition in _NOT_NODES:
            return self._undeclared(node, operands, location)
        attrs = read_attributes(node, definition, self.importer.file)
        definition.check_form(len(operands), attrs)
        if any(operand.element is UNTYPED for operand in operands):
            return Operation(definition, operands, [], definition.defaults | attrs, (), location)
        return definition.build(operands, attrs, (), location)

    def _undeclared(
        self, node: Message, operands: list[Value], location: Location, why: str = ""
    ) -> Operation:
        """It is reported later, with all the others, unless it turns out not to be needed."""
        stateful = node.name in self._run_for_effects or any(
            operand.element.kind is Kind.RESOURCE for operand in operands
        )
        return tf.undeclared(node.op, stateful, why).build(operands, location=location)

    @cached_property
    def _run_for_effects(self) -> set[str]:
        inputs = (reference for node in self.nodes.values() for reference in node.input)
        return {*self.required, *(r[1:] for r in inputs if r.startswith("^"))}

    def _placeholder(self, node: Message, _: list[Value], __: Location) -> Operation:
        raise Error(f"the outputs need the placeholder {quote(node.name)}, which is not an input")

    def _variable(self, node: Message, _: list[Value], location: Location) -> Operation:
        name, value = self.importer.variable(node)
        attrs = {"shared_name": name, "initial_value": value}
        handle = tf.VarHandleOp.build([], attrs, location=location)
        if node.op == "VarHandleOp":
            return handle
        # A reference variable is its value. Ops that write through one are all undeclared.
        self.region.insert(handle)
        return tf.ReadVariableOp.build(handle.results, {"dtype": value.element}, (), location)

    def _call(self, node: Message, operands: list[Value], location: Location) -> Operation:
        return self.importer.call(node.attr["f"].func.name, operands, location)

    def _calling_region(
        self, callee: Message, region: Region, arguments: Sequence[Value], location: Location
    ) -> Region:
        call = region.add(self.importer.call(callee.func.name, arguments, location))
        region.add(tf.Yield.build(call.results, location=location))
        return region

    def _if(self, node: Message, operands: list[Value], location: Location) -> Operation:
        tf.IfRegion.check_form(len(operands[:1]), {})
        branches = [
            self._calling_region(node.attr[name], Region(), operands[1:], location)
            for name in ("then_branch", "else_branch")
        ]
        return tf.IfRegion.build(operands[:1], {}, branches, location)

    def _while(self, node: Message, operands: list[Value], location: Location) -> Operation:
        invariants = list(map(partial_shape, node.attr["output_shapes"].list.shape))
        if len(invariants) != len(operands):
            invariants = [None] * len(operands)
        types = [
            value.type if value.element.kind is Kind.RESOURCE else TensorType(value.element, shape)
            for value, shape in zip(operands, invariants, strict=True)
        ]
        parts = {name: Region(types) for name in ("cond", "body")}
        regions = [
            self._calling_region(node.attr[name], region, region.arguments, location)
            for name, region in parts.items()
        ]
        return tf.WhileRegion.build(operands, {}, regions, location)


_NOT_NODES: tuple[OpDef, ...] = (tf.IfRegion, tf.WhileRegion, tf.Yield)
_SPECIAL: dict[str, Callable[[_Body, Any, list[Value], Location], Operation]] = {
    **dict.fromkeys(PLACEHOLDER_OPS, _Body._placeholder),
    **dict.fromkeys(VARIABLE_OPS, _Body._variable),
    **dict.fromkeys(CALL_OPS, _Body._call),
    **dict.fromkeys(IF_OPS, _Body._if),
    **dict.fromkeys(WHILE_OPS, _Body._while),
}
