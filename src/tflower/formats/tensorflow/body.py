"""Turning the nodes of one graph or function into `tf` ops."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from tflower.dialects import func, tf
from tflower.dialects.tf.state import held_by
from tflower.errors import Error, quote
from tflower.formats.tensorflow.attributes import read_attributes
from tflower.formats.tensorflow.flows import Flows
from tflower.formats.tensorflow.loose_writes import runs_every_write
from tflower.formats.tensorflow.nodes import (
    CALL_OPS,
    CASE_OPS,
    IF_OPS,
    MOST_NODES,
    PLACEHOLDER_OPS,
    REFERENCE_OPS,
    VARIABLE_OPS,
    WHILE_OPS,
    Port,
    control_inputs,
)
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.references import ALIASING_OPS, ON_REFERENCES, keeps_reference
from tflower.formats.tensorflow.tables import FROM_FILE_OP, TABLE_OP
from tflower.formats.tensorflow.tensor_arrays import ARRAY_OPS, ARRAY_RESULTS, as_list_ops
from tflower.formats.tensorflow.tensors import partial_shape, read_tensor
from tflower.formats.tensorflow.walk import Walk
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
from tflower.ir.declarations import find_op, has_untyped
from tflower.ir.graph import detached_ops
from tflower.ir.types import BOOL, I32, UNTYPED, ResourceType
from tflower.kernels.joining import MOST_PARTS

if TYPE_CHECKING:
    from tflower.formats.tensorflow.importer import Importer


class Body(Walk):
    """A TF1 reference is imported as a handle, which is read for each op that wants a tensor."""

    def __init__(
        self,
        importer: Importer,
        nodes: Mapping[str, Message],
        region: Region,
        feeds: Mapping[Port, Value],
        required: Sequence[str] = (),
    ) -> None:
        super().__init__(nodes, region, feeds)
        self.importer = importer
        self.references: set[Value] = set()
        self._run_for_effects = cache(lambda: _awaited(nodes).union(required))
        self._flows = Flows(nodes)

    def dereferenced(self, value: Value) -> Value:
        if value not in self.references:
            return value
        held = held_by(value)
        assert held and value.op
        read = tf.ReadVariableOp.build([value], {"dtype": held.element}, (), value.op.location)
        return self.region.add(read).result

    def _read_constant(self, node: Message) -> int | None:
        try:
            value = read_tensor(node.attr["value"].tensor, self.importer.file)
        except InvalidOp:
            return None
        is_selector = value.shape == () and value.element in (BOOL, I32)
        return int(value.array()) if is_selector else None

    def _result(self, port: Port) -> Value:
        op = self.ops[port.node]
        if op and isinstance(op.definition, UndeclaredOp):
            typed = self.importer.custom_ops and self.importer.custom_ops.result(op, port)
            return typed or op.add_untyped_result()
        if op:
            index = self._group_start(port, op) + port.position
            if index >= len(op.results) and has_untyped(op.operands) and not op.regions:
                while op.definition is not func.call and len(op.results) <= min(index, MOST_PARTS):
                    op.add_untyped_result()
            if index < len(op.results):
                return op.results[index]
        raise Error(f"node {quote(port.node)} has no output {port.position}")

    def _group_start(self, port: Port, op: Operation) -> int:
        if not port.group:
            return 0
        kind = self.nodes[port.node].op
        names = ARRAY_RESULTS.get(kind, op.definition.result_names)
        if (callee := self.importer.library.get(kind)) is not None:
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
        if self.references:
            kept = int(bool(operands) and keeps_reference(kind, operands[0]))
            operands[kept:] = map(self.dereferenced, operands[kept:])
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
            return self.importer.call(location.op_type, operands, location, runs_every_write=True)
        definition = find_op(f"tf.{location.op_type}")
        if definition is None or definition in _NOT_IMPORTED:
            return self._undeclared(node, operands, location)
        return self._declared(definition, node, operands, location)

    def _declared(
        self, definition: OpDef, node: Message, operands: list[Value], location: Location
    ) -> Operation:
        attrs = read_attributes(node, definition, self.importer.file)
        definition.check_form(len(operands), attrs)
        computed_on = operands[1:] if definition.operand_names[:1] == ["handle"] else operands
        if definition not in _PASS_HANDLES and any(map(_is_handle, computed_on)):
            raise InvalidOp("it is given a variable's handle in place of a tensor")
        if has_untyped(operands):
            return Operation(definition, operands, [], definition.defaults | attrs, (), location)
        op = definition.build(operands, attrs, (), location)
        if definition.semantics.verify:
            definition.semantics.verify(op)
        return op

    def _undeclared(
        self, node: Message, operands: list[Value], location: Location, why: str = ""
    ) -> Operation:
        """It is reported later, with all the others, unless it turns out not to be needed."""
        stateful = node.name in self._run_for_effects() or any(map(self._is_variable, operands))
        return tf.undeclared(node.op, stateful, why).build(operands, location=location)

    def _is_variable(self, value: Value) -> bool:
        """Whether an op that takes this value could write through it."""
        read = value.defined_by(tf.ReadVariableOp)
        return _is_handle(value) or bool(read and read.operands[0] in self.references)

    def _through_reference(
        self, node: Message, operands: list[Value], location: Location
    ) -> Operation:
        if not operands or operands[0] not in self.references:
            raise InvalidOp("its first input must be a variable")
        definition = ON_REFERENCES[node.op]
        op = self._declared(definition, node, operands, location)
        if op.results:
            return op
        self.region.insert(op)
        return self._alias(operands[0], location)

    def _alias(self, reference: Value, location: Location) -> Operation:
        op = tf.Identity.build([reference], location=location)
        self.references.add(op.result)
        return op

    def _identity(self, node: Message, operands: list[Value], location: Location) -> Operation:
        if len(operands) == 1 and operands[0] in self.references:
            return self._alias(operands[0], location)
        return self._declared(tf.Identity, node, operands, location)

    def _placeholder(self, node: Message, _: list[Value], __: Location) -> Operation:
        raise Error(f"the outputs need the placeholder {quote(node.name)}, which is not an input")

    def _variable(self, node: Message, _: list[Value], location: Location) -> Operation:
        if self.nodes is not self.importer.nodes:
            raise InvalidOp("a variable that is made inside a function has no saved value")
        attrs = self.importer.variable_attributes(node)
        handle = tf.VarHandleOp.build([], attrs, location=location)
        if node.op in REFERENCE_OPS:
            self.references.add(handle.result)
        return handle

    def _table(self, node: Message, operands: list[Value], location: Location) -> Operation:
        op = self._declared(tf.HashTableV2, node, operands, location)
        name, container = op.attrs["shared_name"] or node.name, op.attrs["container"]
        op.attrs["shared_name"] = f"{container} {name}" if container else name
        is_outermost = self.nodes is self.importer.nodes
        if is_outermost and (contents := self.importer.tables.contents_from_file(node)):
            op.attrs["keys"], op.attrs["values"] = contents
        return op

    def _from_file(self, node: Message, operands: list[Value], location: Location) -> Operation:
        """The table's own op holds what the file says."""
        if self.nodes is not self.importer.nodes or not operands:
            raise InvalidOp("a file is read only for a table that the model fills as it loads")
        return tf.Identity.build(operands[:1], location=location)

    def _array(self, node: Message, operands: list[Value], location: Location) -> Operation:
        if has_untyped(operands):
            return self._undeclared(node, operands, location)
        self._flows.check(node)
        results = as_list_ops(node, operands, self.nodes)
        ops = list(detached_ops(value.op for value in results))
        for op in ops:
            if op.definition.semantics.verify:
                op.definition.semantics.verify(op)
        for op in ops:
            op.location = location
            self.region.insert(op)
        return tf.IdentityN.build(results, location=location)

    def _call(self, node: Message, operands: list[Value], location: Location) -> Operation:
        return self.importer.call(
            node.attr["f"].func.name, operands, location, runs_every_write(node)
        )

    def _calling_region(
        self,
        node: Message,
        callee: Message,
        region: Region,
        arguments: Sequence[Value],
        location: Location,
    ) -> Region:
        call = region.add(
            self.importer.call(callee.name, arguments, location, runs_every_write(node))
        )
        region.add(tf.Yield.build(call.results, location=location))
        return region

    def _if(self, node: Message, operands: list[Value], location: Location) -> Operation:
        tf.IfRegion.check_form(len(operands[:1]), {})
        branches = [
            self._calling_region(node, node.attr[name].func, Region(), operands[1:], location)
            for name in ("then_branch", "else_branch")
        ]
        return tf.IfRegion.build(operands[:1], {}, branches, location)

    def _case(self, node: Message, operands: list[Value], location: Location) -> Operation:
        tf.CaseRegion.check_form(len(operands[:1]), {})
        callees = node.attr["branches"].list.func
        if not callees or operands[0].element not in (I32, UNTYPED) or operands[0].rank:
            raise InvalidOp("it needs a branch, and an i32 scalar for its index")
        branches = [
            self._calling_region(node, f, Region(), operands[1:], location) for f in callees
        ]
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
            self._calling_region(node, node.attr[name].func, region, region.arguments, location)
            for name, region in parts.items()
        ]
        return tf.WhileRegion.build(operands, {}, regions, location)


def _is_handle(value: Value) -> bool:
    return isinstance(value.element, ResourceType)


def _awaited(nodes: Mapping[str, Message]) -> set[str]:
    return {name for node in nodes.values() for name in control_inputs(node)}


_PASS_HANDLES = (tf.Identity, tf.IdentityN, tf.Snapshot, tf.StopGradient)
_NOT_IMPORTED: tuple[OpDef, ...] = (tf.CaseRegion, tf.IfRegion, tf.WhileRegion, tf.Yield)
_SPECIAL: dict[str, Callable[[Body, Any, list[Value], Location], Operation]] = {
    **dict.fromkeys(PLACEHOLDER_OPS, Body._placeholder),
    **dict.fromkeys(VARIABLE_OPS, Body._variable),
    **dict.fromkeys(ARRAY_OPS, Body._array),
    **dict.fromkeys(ON_REFERENCES, Body._through_reference),
    **dict.fromkeys(ALIASING_OPS, Body._identity),
    TABLE_OP: Body._table,
    FROM_FILE_OP: Body._from_file,
    **dict.fromkeys(CALL_OPS, Body._call),
    **dict.fromkeys(IF_OPS, Body._if),
    **dict.fromkeys(CASE_OPS, Body._case),
    **dict.fromkeys(WHILE_OPS, Body._while),
}
