"""Keeping LiteRT's in-place kernels from overwriting a tensor that is still needed.

Its memory planner lets a reshape share its input's memory, and lets arithmetic write over an
operand with one use. It counts the uses of that operand and of the first tensor in the shared
memory, but not of those between. So in `a = x + y; b = reshape(a) * 2`, `b` may overwrite `a`.
"""

import math
from itertools import islice

from tflower.dialects import tfl
from tflower.ir import Module, Operation, Value, is_static
from tflower.ir.graph import insert_before
from tflower.passes.tfl.state import separate_reads
from tflower.rewrite import register_pass

_VIEWS = {"tfl.reshape", "tfl.squeeze", "tfl.expand_dims", "tfl.bitcast"}
_IN_PLACE = {"tfl.add", "tfl.sub", "tfl.mul", "tfl.div", "tfl.softmax", "tfl.dynamic_update_slice"}
_SHARING = _VIEWS | _IN_PLACE
_SCALAR_BYTES = 4
"""The planner lets no kernel write over a tensor that is this small."""


@register_pass("tfl-protect-shared-memory")
def protect_shared_memory(module: Module) -> None:
    """Copy the tensors that LiteRT would overwrite through a reshape while they are still needed.

    Which ops a delegate takes is not known, so neither their order nor the first's uses help.
    """
    separate_reads(module)
    exposed: set[Value] = set()
    for op in module.body.walk():
        if op.definition.name in _VIEWS:
            source = op.operands[0]
            if source in exposed or (_may_share_memory(source) and _has_several_readers(source)):
                exposed.add(op.result)
        elif op.definition.name in _IN_PLACE:
            for operand in list(op.operands):
                if operand in exposed and _may_overwrite(op, operand):
                    _copy_before(op, operand)


def _may_share_memory(value: Value) -> bool:
    op = value.op
    if op is None or op.definition.name not in _SHARING:
        return False
    return any(operand.op and operand.constant is None for operand in op.operands)


def _has_several_readers(value: Value) -> bool:
    readers = (user for user in value.users if user.definition is not tfl.shape)
    return len(list(islice(readers, 2))) == 2


def _may_overwrite(op: Operation, operand: Value) -> bool:
    if not operand.has_one_use:
        return False
    if not (is_static(operand.shape) and is_static(op.result.shape)):
        return True
    size = math.prod(operand.shape)
    is_scalar = size * operand.element.dtype.itemsize <= _SCALAR_BYTES
    return not is_scalar and size == math.prod(op.result.shape)


def _copy_before(user: Operation, value: Value) -> None:
    copy = tfl.maximum.build([value, value])  # XNNPACK takes this one.
    if tfl.maximum.rejection(copy) and value.rank is not None:
        copy = tfl.tile.build([value, [1] * value.rank])
    if isinstance(copy.definition, tfl.BuiltinOp) and not copy.definition.rejection(copy):
        value.replace_uses(copy.result)
        insert_before(user, [copy.result])
