"""Turning the nodes of one graph or function into `tf` ops."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tflower.dialects import func, tf
from tflower.errors import Error, quote
from tflower.formats.tensorflow.attributes import read_attributes
from tflower.formats.tensorflow.nodes import (
    CALL_OPS,
    CASE_OPS,
    IF_OPS,
    PLACEHOLDER_OPS,
    REFERENCE_OPS,
    VARIABLE_OPS,
    WHILE_OPS,
    Port,
    parse_port,
)
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tensor_arrays import ARRAY_OPS, ARRAY_RESULTS, as_list_ops
from tflower.formats.tensorflow.tensors import partial_shape
from tflower.ir import (
    InvalidOp,
    Location,
    OpDef,
    Operation,
    Region,
    TensorType,
    UndeclaredOp,
    Value,
)
from tflower.ir.declarations import find_op
from tflower.ir.graph import detached_ops
from tflower.ir.types import I32, UNTYPED, Kind
from tflower.kernels.joining import MOST_PARTS

if TYPE_CHECKING:
    from tflower.formats.tensorflow.importer import Importer

MOST_NODES = 2_000_000


class Body:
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
        self._back_edges: list[tuple[Message, list[Port]]] = []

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
        self._import_ancestors(root)
        while self._back_edges:
            # A TF1 loop is refused. This keeps its body alive, so that its ops are reported too.
            node, ports = self._back_edges.pop()
            for port in ports:
                self._import_ancestors(port.node)
            operands = list(map(self.value, ports))
            keeper = tf.undeclared(node.op, stateful=True)
            self.region.insert(keeper.build(operands, location=Location(node.name, node.op)))

    def _import_ancestors(self, root: str) -> None:
        """Depth first, so each node follows its data and control inputs."""
        stack = [] if root in self.ops else [self._start(root, "an output")]
        active = {root}
        while stack:
            node, ports, needed = stack[-1]
            while needed and needed[-1] in self.ops:
                needed.pop()
            if node.op == "NextIteration":
                self._back_edges.append((node, [port for port in ports if port not in self.values]))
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
        if op and isinstance(op.definition, UndeclaredOp):
            typed = self.importer.custom_ops and self.importer.custom_ops.result(op, port)
            return typed or op.add_untyped_result()
        if op:
            index = self._group_start(port, op) + port.position
            if any(operand.element is UNTYPED for operand in op.operands) and not op.regions:
                while op.definition is not func.call and len(op.results) <= min(index, MOST_PARTS):
                    op.add_untyped_result()
            if index < len(op.results):
                return op.results[index]
        raise Error(f"node {quote(port.node)} has no output {port.position}")

    def _group_start(self, port: Port, op: Operation) -> int:
        if not port.group:
            return 0
        names = ARRAY_RESULTS.get(self.nodes[port.node].op, op.definition.result_names)
        if (callee := self.importer.library.get(self.nodes[port.node].op)) is not None:
            names = [output.name for output in callee.signature.output_arg]
        if names and port.group not in names:
            raise Error(f"node {quote(port.node)} has no output {quote(port.group)}")
        return names.index(port.group) if names else 0

    def _add(self, node: Message, operands: list[Value]) -> Operation | None:
        self.importer.nodes_imported += 1
        if self.importer.nodes_imported > MOST_NODES:
            raise Error(f"the model has over {MOST_NODES:,} nodes")
        kind = node.op
        if kind == "NoOp":
            return None
        location = Location(node.name, kind)
        try:
            op = _SPECIAL.get(kind, Body._ordinary)(self, node, operands, location)
        except InvalidOp as problem:
            op = self._undeclared(node, operands, location, str(problem))
        if self.importer.custom_ops:
            self.importer.custom_ops.describe(op, node, self.nodes)
        self.region.insert(op)
        return op

    def _ordinary(self, node: Message, operands: list[Value], location: Location) -> Operation:
        if location.op_type in self.importer.library:
            return self.importer.call(location.op_type, operands, location)
        definition = find_op(f"tf.{location.op_type}")
        if definition is None or definition in _NOT_IMPORTED:
            return self._undeclared(node, operands, location)
        attrs = read_attributes(node, definition, self.importer.file)
        definition.check_form(len(operands), attrs)
        computed_on = operands[1:] if definition.operand_names[:1] == ["handle"] else operands
        if definition not in _PASS_HANDLES and any(map(_is_handle, computed_on)):
            raise InvalidOp("it is given a variable's handle in place of a tensor")
        if any(operand.element is UNTYPED for operand in operands):
            return Operation(definition, operands, [], definition.defaults | attrs, (), location)
        op = definition.build(operands, attrs, (), location)
        if definition.semantics.verify:
            definition.semantics.verify(op)
        return op

    def _undeclared(
        self, node: Message, operands: list[Value], location: Location, why: str = ""
    ) -> Operation:
        """It is reported later, with all the others, unless it turns out not to be needed."""
        stateful = node.name in self._run_for_effects or any(map(_is_variable, operands))
        return tf.undeclared(node.op, stateful, why).build(operands, location=location)

    @cached_property
    def _run_for_effects(self) -> set[str]:
        inputs = (reference for node in self.nodes.values() for reference in node.input)
        return {*self.required, *(r[1:] for r in inputs if r.startswith("^"))}

    def _placeholder(self, node: Message, _: list[Value], __: Location) -> Operation:
        raise Error(f"the outputs need the placeholder {quote(node.name)}, which is not an input")

    def _variable(self, node: Message, _: list[Value], location: Location) -> Operation:
        if self.nodes is not self.importer.nodes:
            raise InvalidOp("a variable that is made inside a function has no saved value")
        name, value = self.importer.variable(node)
        attrs: dict[str, Any] = {"shared_name": name, "initial_value": value}
        shape = partial_shape(node.attr["shape"].shape) if "shape" in node.attr else value.shape
        if shape != value.shape:
            attrs["shape"] = TensorType(UNTYPED, shape)
        handle = tf.VarHandleOp.build([], attrs, location=location)
        if node.op == "VarHandleOp":
            return handle
        # A reference variable is its value. Ops that write through one are all undeclared.
        self.region.insert(handle)
        return tf.ReadVariableOp.build(handle.results, {"dtype": value.element}, (), location)

    def _array(self, node: Message, operands: list[Value], location: Location) -> Operation:
        if any(operand.element is UNTYPED for operand in operands):
            return self._undeclared(node, operands, location)
        results = as_list_ops(node, operands, self.nodes)
        for op in detached_ops(value.op for value in results):
            op.location = location
            self.region.insert(op)
        return tf.IdentityN.build(results, location=location)

    def _call(self, node: Message, operands: list[Value], location: Location) -> Operation:
        return self.importer.call(node.attr["f"].func.name, operands, location)

    def _calling_region(
        self, callee: Message, region: Region, arguments: Sequence[Value], location: Location
    ) -> Region:
        call = region.add(self.importer.call(callee.name, arguments, location))
        region.add(tf.Yield.build(call.results, location=location))
        return region

    def _if(self, node: Message, operands: list[Value], location: Location) -> Operation:
        tf.IfRegion.check_form(len(operands[:1]), {})
        branches = [
            self._calling_region(node.attr[name].func, Region(), operands[1:], location)
            for name in ("then_branch", "else_branch")
        ]
        return tf.IfRegion.build(operands[:1], {}, branches, location)

    def _case(self, node: Message, operands: list[Value], location: Location) -> Operation:
        tf.CaseRegion.check_form(len(operands[:1]), {})
        callees = node.attr["branches"].list.func
        if not callees or operands[0].element not in (I32, UNTYPED) or operands[0].rank:
            raise InvalidOp("it needs a branch, and an i32 scalar for its index")
        branches = [self._calling_region(f, Region(), operands[1:], location) for f in callees]
        return tf.CaseRegion.build(operands[:1], {}, branches, location)

    def _while(self, node: Message, operands: list[Value], location: Location) -> Operation:
        invariants = list(map(partial_shape, node.attr["output_shapes"].list.shape))
        if len(invariants) != len(operands):
            invariants = [None] * len(operands)
        types = [
            value.type if _is_handle(value) else TensorType(value.element, shape)
            for value, shape in zip(operands, invariants, strict=True)
        ]
        parts = {name: Region(types) for name in ("cond", "body")}
        regions = [
            self._calling_region(node.attr[name].func, region, region.arguments, location)
            for name, region in parts.items()
        ]
        return tf.WhileRegion.build(operands, {}, regions, location)


def _is_handle(value: Value) -> bool:
    return value.element.kind is Kind.RESOURCE


def _is_variable(value: Value) -> bool:
    """Whether an op that takes this value could write through it."""
    is_reference = value.op is not None and value.op.location.op_type in REFERENCE_OPS
    return is_reference or _is_handle(value)


_PASS_HANDLES = (tf.Identity, tf.IdentityN, tf.Snapshot, tf.StopGradient)
_NOT_IMPORTED: tuple[OpDef, ...] = (tf.CaseRegion, tf.IfRegion, tf.WhileRegion, tf.Yield)
_SPECIAL: dict[str, Callable[[Body, Any, list[Value], Location], Operation]] = {
    **dict.fromkeys(PLACEHOLDER_OPS, Body._placeholder),
    **dict.fromkeys(VARIABLE_OPS, Body._variable),
    **dict.fromkeys(ARRAY_OPS, Body._array),
    **dict.fromkeys(CALL_OPS, Body._call),
    **dict.fromkeys(IF_OPS, Body._if),
    **dict.fromkeys(CASE_OPS, Body._case),
    **dict.fromkeys(WHILE_OPS, Body._while),
}
