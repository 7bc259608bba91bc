"""Keeping LiteRT's in-place kernels from overwriting a tensor that is still needed.

Its memory planner lets a reshape share its input's memory, and lets arithmetic write over an
operand with one use. It counts the uses of that operand and of the first tensor in the shared
memory, but not of those between. So in `a = x + y; b = reshape(a) * 2`, `b` may overwrite `a`.
"""

from itertools import islice

from tflower.dialects import tfl
from tflower.ir import Module, Operation, Value, is_static
from tflower.ir.sizes import product
from tflower.rewrite import register_pass

_VIEWS = (tfl.reshape, tfl.squeeze, tfl.expand_dims)
_IN_PLACE = (tfl.add, tfl.sub, tfl.mul, tfl.div, tfl.softmax)


@register_pass("tfl-protect-shared-memory")
def protect_shared_memory(module: Module) -> None:
    """Which ops a delegate takes is not known, so neither their order nor the first's uses help."""
    exposed: set[Value] = set()
    for op in module.body.walk():
        if op.definition in _VIEWS:
            source = op.operands[0]
            if source in exposed or (_may_share_memory(source) and _has_several_readers(source)):
                exposed.add(op.result)
        elif op.definition in _IN_PLACE:
            for operand in list(op.operands):
                if operand in exposed and _may_overwrite(op, operand):
                    _copy_before(op, operand)


def _may_share_memory(value: Value) -> bool:
    op = value.defined_by(*_VIEWS, *_IN_PLACE)
    return op is not None and any(v.op and v.constant is None for v in op.operands)


def _has_several_readers(value: Value) -> bool:
    readers = (user for user in value.users if user.definition is not tfl.shape)
    return len(list(islice(readers, 2))) == 2


def _may_overwrite(op: Operation, operand: Value) -> bool:
    if not operand.has_one_use:
        return False
    if not (is_static(operand.shape) and is_static(op.result.shape)):
        return True
    size = product(operand.shape)
    return size != 1 and size == product(op.result.shape)


def _copy_before(user: Operation, value: Value) -> None:
    assert user.parent
    copy = tfl.maximum.build([value, value], location=user.location)  # XNNPACK takes this one.
    value.replace_uses(copy.result)
    user.parent.insert(copy, before=user)
