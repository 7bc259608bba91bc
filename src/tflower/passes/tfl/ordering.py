"""Choosing the schedule that needs the smallest arena.

Finding the best is NP-hard, so each search has an allowance of work, in steps and not in time.
"""

from itertools import cycle, islice, product

from tflower.passes.tfl.memory import Activations, Needs, Order, Schedule
from tflower.passes.tfl.peaks import depth_first, with_lower_peaks

_LARGEST_REFINED = 2 << 20
"""Bytes. Trying to close the planner's gaps is slow, and pays only on a microcontroller."""
_OPS_TO_PLAN = 6_000
_DISTANCES = (8, -8, 2, -2)


def best_schedule(memory: Activations, needs: Needs, may_reverse: bool) -> Schedule:
    """Its arena is smaller than that of the given schedule, or else it is the given one."""
    best = Schedule(memory.given, memory.is_reversed)
    arena, course = memory.arena(), memory.course()
    peak = max(course, default=0)
    is_chain = all(op in earlier for op, earlier in enumerate(needs[1:]))
    orders = [memory.given]
    may_fall = not (is_chain or _is_fixed(needs, course.index(peak)))
    if may_fall and peak > (floor := _largest_op(memory)):
        deep = depth_first(memory, needs)
        start = deep if max(memory.course(deep)) < peak else memory.given
        orders += [with_lower_peaks(memory, needs, start, floor), deep]
        peak = max(memory.course(orders[1]))
    for order in dict.fromkeys(map(tuple, orders)):
        for is_reversed in (False, True)[: 1 + may_reverse]:
            if arena > peak and (size := memory.arena(Schedule(order, is_reversed))) < arena:
                best, arena = Schedule(order, is_reversed), size
    if not is_chain and peak < arena <= _LARGEST_REFINED:
        return _refined(memory, needs, best, peak)
    return best


def _is_fixed(needs: Needs, op: int) -> bool:
    """Whether no op can pass it, so that the same tensors are live around it in every order."""
    awaits_all = len(set().union(*needs[: op + 1])) == op
    return awaits_all and all(max(earlier, default=-1) >= op for earlier in needs[op + 1 :])


def _largest_op(memory: Activations) -> int:
    ops = zip(memory.reads, memory.writes, memory.scratch, strict=True)
    return max(memory.bytes_of(reads + writes) + scratch for reads, writes, scratch in ops)


def _refined(memory: Activations, needs: Needs, start: Schedule, goal: int) -> Schedule:
    """Moves one op at a time, and keeps each move that does no harm."""
    best = current = start
    arena, left = memory.arena(start), _OPS_TO_PLAN // len(needs)
    for distance, source in islice(cycle(product(_DISTANCES, memory.given)), 4 * left):
        order = _moved(needs, current.order, source, max(source + distance, 0))
        if order == list(current.order):
            continue
        size = memory.arena(current._replace(order=order))
        if size <= arena:
            current = current._replace(order=order)
        if size < arena:
            best, arena = current, size
        left -= 1
        if arena <= goal or not left:
            break
    return best


def _moved(needs: Needs, order: Order, source: int, target: int) -> list[int]:
    """The op at `source` goes to `target`, and takes along those that it may not pass."""
    start, stop = min(source, target), max(source, target) + 1
    between, taken = order[start:stop], {order[source]}
    if source < target:
        for op in between:
            if not taken.isdisjoint(needs[op]):
                taken.add(op)
    else:
        for op in reversed(between):
            if op in taken:
                taken.update(needs[op])
    between = sorted(between, key=lambda op: (op in taken) == (source < target))
    return [*order[:start], *between, *order[stop:]]
