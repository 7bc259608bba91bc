"""How often a loop of any dialect runs, where constants and sizes alone decide that."""

from tflower.ir import Operation, Value
from tflower.ir.sizes import ceil_div

_BOTH = {"tf.LogicalAnd", "tfl.logical_and", "stablehlo.and"}
_LESS = {"tf.Less", "tfl.less"}
_SUMS = {"tf.Add", "tf.AddV2", "tfl.add", "stablehlo.add"}


def turns_of(loop: Operation) -> int | None:
    """Its condition must be that each of some counters is below its limit."""
    waiting, counts = loop.regions[0].yielded[:1], []
    seen = set(waiting)
    while waiting:
        test = waiting.pop().op
        if test and test.definition.name in _BOTH:
            waiting += set(test.operands) - seen
            seen.update(test.operands)
        elif test and _is_less(test) and (count := _turns_below(loop, *test.operands)) is not None:
            counts.append(count)
        else:
            return None
    return min(counts, default=None)


def _is_less(op: Operation) -> bool:
    return op.definition.name in _LESS or op.attrs.get("comparison_direction") == "LT"


def _turns_below(loop: Operation, counter: Value, limit: Value) -> int | None:
    condition, body = loop.regions
    if counter not in condition.arguments:
        return None
    place = condition.arguments.index(counter)
    adding = body.yielded[place].op
    if not adding or adding.definition.name not in _SUMS:
        return None
    others = [x for x in adding.operands if x is not body.arguments[place]]
    if len(others) != 1 or adding.attrs.get("fused_activation_function", "NONE") != "NONE":
        return None
    start, step, end = (_fixed(loop, x) for x in (loop.operands[place], others[0], limit))
    if start is None or end is None or step is None or step <= 0:
        return None
    count = ceil_div(end - start, step)
    return max(count, 0) if isinstance(count, int) else None


def _fixed(loop: Operation, value: Value) -> int | None:
    """The one integer that `value` holds in every turn."""
    body = loop.regions[1]
    for region in loop.regions:
        if value in region.arguments:
            place = region.arguments.index(value)
            if body.yielded[place] is not body.arguments[place]:
                return None
            value = loop.operands[place]
    known = value.ints() if value.element.is_integer else None
    return known[0] if known and len(known) == 1 else None
