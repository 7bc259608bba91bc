"""Keeping a variable in plain values while a function runs.

Afterwards a function reads each variable at most once, and writes it at most once, at its end.
Branches and loops yield what they assigned, so no region touches a variable.
"""

from collections import ChainMap
from collections.abc import Iterable

import numpy as np

from tflower.dialects import func, tf
from tflower.dialects.tf.state import NO_VALUE, held_by
from tflower.ir import Location, Module, Operation, Region, TensorType, Value, dense, is_static
from tflower.ir.attributes import symbols_of
from tflower.ir.graph import insert_before, replace_all_uses, shape_of_type
from tflower.ir.sizes import compatible
from tflower.ir.types import BOOL

_ACCESSES = (tf.ReadVariableOp, tf.AssignVariableOp)
_FLAG = TensorType(BOOL, ())
_Current = ChainMap[str, Value]
"""The value that each variable has at some point."""


def promote_variables(module: Module) -> None:
    ops = module.body.walk()
    if any(map(symbols_of, ops)):
        return  # Another function might see a variable before it is written back.
    handles = [op for op in ops if op.definition is tf.VarHandleOp]
    for op in ops:
        if op.definition is tf.WhileRegion and _writes_in_condition(op):
            _test_in_the_body(op)
    left_alone = {op.attrs["shared_name"] for op in handles if not _is_only_accessed(op)}
    promoted = {op.result: op for op in handles if op.attrs["shared_name"] not in left_alone}
    for function in func.functions(module).values() if promoted else ():
        _Promoter(function.regions[0], promoted).run()


def _writes_in_condition(loop: Operation) -> bool:
    condition = loop.regions[0]
    is_plain = [value.type for value in condition.yielded] == [_FLAG]
    return is_plain and any(op.definition is tf.AssignVariableOp for op in condition.walk())


def _test_in_the_body(loop: Operation) -> None:
    """Each turn ends with the test, and the first turn does nothing else."""
    assert loop.parent
    old_condition, old_body = loop.regions
    types = [_FLAG, _FLAG, *(argument.type for argument in old_body.arguments)]
    condition, body, skipped = Region(types), Region(types), Region()
    _, has_begun, *values = body.arguments
    condition.add(tf.Yield.build(condition.arguments[:1], location=loop.location))
    skipped.add(tf.Yield.build(values, location=loop.location))
    replace_all_uses(dict(zip(old_body.arguments, values, strict=True)))
    old_body.arguments = []
    values = body.add(
        tf.IfRegion.build([has_begun], {}, [old_body, skipped], loop.location)
    ).results
    replace_all_uses(dict(zip(old_condition.arguments, values, strict=True)))
    for op in old_condition:
        op.unlink()
        body.insert(op)
    body.terminator.set_operands([*body.yielded, *body.yielded, *values])
    insert_before(loop, flags := [tf.Const(value=dense(flag)) for flag in (True, False)])
    new = tf.WhileRegion.build(flags + loop.operands, {}, [condition, body], loop.location)
    loop.parent.insert(new, before=loop)
    replace_all_uses(dict(zip(loop.results, new.results[2:], strict=True)))
    loop.unlink()


def _is_only_accessed(handle: Operation) -> bool:
    return handle.attrs["initial_value"] is not NO_VALUE and all(
        user.definition in _ACCESSES and _fits(user) and _can_be_yielded(user)
        for user in handle.result.users
    )


def _fits(access: Operation) -> bool:
    held, value = held_by(access.operands[0]), (access.results or access.operands)[-1]
    assert held
    return held.element is value.element and compatible(shape_of_type(held), value.shape)


def _can_be_yielded(access: Operation) -> bool:
    """Whether each region around it can pass values on. A loop's condition cannot."""
    region = access.parent
    while region and (owner := region.owner) and owner.definition is not func.func:
        if owner.definition is tf.WhileRegion:
            condition = owner.regions[0]
            if len(condition.yielded) > 1 or (region is condition and not access.results):
                return False
        elif owner.definition not in (tf.IfRegion, tf.CaseRegion):
            return False
        region = owner.parent
    return True


class _Promoter:
    def __init__(self, body: Region, handles: dict[Value, Operation]) -> None:
        self.body = body
        self.handles = handles
        self.own_handles: dict[str, Value] = {}
        self.last_writes: dict[str, Location] = {}

    def run(self) -> None:
        old_handles = [op for op in self.body.walk() if op.definition is tf.VarHandleOp]
        current: _Current = ChainMap()
        for op in self.body:
            for name, access in self._accesses([*op.walk(), op]):
                if name not in self.own_handles:
                    self._open(name, access, op)
                if name not in current and (op.regions or op.results):
                    dtype = self._type_of(name).element
                    current[name] = tf.ReadVariableOp(self.own_handles[name], dtype=dtype)
                    insert_before(op, [current[name]], access.location)
            self._visit(op, current)
        for name, location in self.last_writes.items():
            operands = [self.own_handles[name], current[name]]
            write = tf.AssignVariableOp.build(operands, location=location)
            self.body.insert(write, before=self.body.terminator)
        for handle in old_handles:
            if handle.result in self.handles:
                handle.erase()

    def _accesses(self, ops: Iterable[Operation]) -> list[tuple[str, Operation]]:
        return [
            (self.handles[op.operands[0]].attrs["shared_name"], op)
            for op in ops
            if op.definition in _ACCESSES and op.operands[0] in self.handles
        ]

    def _open(self, name: str, access: Operation, user: Operation) -> None:
        """The handle that `access` has may be in a region, which the function's end cannot see."""
        old = self.handles[access.operands[0]]
        self.own_handles[name] = old.rebuild()
        insert_before(user, [self.own_handles[name]], old.location)

    def _type_of(self, name: str) -> TensorType:
        held = held_by(self.own_handles[name])
        assert held
        return held

    def _visit(self, op: Operation, current: _Current) -> None:
        if op.regions:
            self._thread(op, current)
        for name, _ in self._accesses([op]):
            if op.results:
                op.result.replace_uses(current[name])
            else:
                current[name] = _with_shape(op, self._type_of(name))
                self.last_writes[name] = op.location
            op.erase()

    def _thread(self, op: Operation, current: _Current) -> None:
        written = list({name: None for name, use in self._accesses(op.walk()) if not use.results})
        types = list(map(self._type_of, written))
        is_loop = op.definition is tf.WhileRegion
        if is_loop:
            op.set_operands(op.operands + [current[name] for name in written])
        for region in op.regions:
            inner = current.new_child()
            if is_loop:
                inner.update(zip(written, map(Value.of_type, types), strict=True))
                region.arguments += [inner[name] for name in written]
            for nested in region:
                self._visit(nested, inner)
            if not is_loop or region is op.regions[1]:
                region.terminator.set_operands(region.yielded + [inner[name] for name in written])
        for name, result in zip(written, map(Value.of_type, types), strict=True):
            result.op = op
            op.results.append(result)
            current[name] = result


def _with_shape(write: Operation, held: TensorType) -> Value:
    """A value of another size must fail, and not overrun a variable of fixed shape."""
    value, shape = write.operands[1], shape_of_type(held)
    if is_static(shape) and not is_static(value.shape):
        value = tf.Reshape(value, np.array(shape, np.int32))
        insert_before(write, [value])
    return value
