"""Recognising loops that count from 0 up to a limit."""

from typing import NamedTuple

from tflower.dialects import tfl
from tflower.ir import UNKNOWN, Operation, Size, Value
from tflower.ir.types import I32
from tflower.passes.tfl.activation import is_plain


class Counter(NamedTuple):
    place: int
    """Among the loop's values."""
    limit: Value
    """A constant, or a value from outside the loop."""
    turns: Size


def counter_of(loop: Operation) -> Counter | None:
    condition, body = loop.regions
    test = condition.yielded[0].defined_by(tfl.less)
    if test is None or test.operands[0] not in condition.arguments:
        return None
    count, limit = test.operands
    place = condition.arguments.index(count)
    is_inside = limit in condition.arguments or (limit.op and limit.op.parent is condition)
    if (is_inside and limit.constant is None) or not count.shape == limit.shape == ():
        return None
    step = body.yielded[place].defined_by(tfl.add)
    if step is None or count.element is not I32 or loop.operands[place].ints() != (0,):
        return None
    others = [x.ints() for x in step.operands if x is not body.arguments[place]]
    if others != [(1,)] or not is_plain(step):
        return None
    return Counter(place, limit, (limit.entries() or [UNKNOWN])[0])
