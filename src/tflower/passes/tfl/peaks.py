"""The search for an order of ops in which few bytes are live at once."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from tflower.passes.tfl.memory import Activations, Needs, Order

_LONGEST_STRETCH = 256
_ALL_TRIES, _FEWEST_TRIES, _MOST_TRIES = 20_000, 4, 256
"""How many ops are tried: in a whole region, and for each place of the order."""


def depth_first(memory: Activations, needs: Needs) -> list[int]:
    """Finishes one branch before the next, and first the one that gives back the most memory."""
    kept = [memory.bytes_of(tensors) for tensors in memory.writes]
    returned: list[int] = []
    branches = []
    for op, earlier in enumerate(needs):
        branches.append(sorted(earlier, key=returned.__getitem__, reverse=True))
        held = peak = 0
        for branch in branches[op]:
            held += kept[branch]
            peak = max(peak, held + returned[branch])
        own = memory.bytes_of(memory.reads[op]) + memory.scratch[op]
        returned.append(max(peak - kept[op], own))
    ends = sorted(set(range(len(needs))).difference(*needs))
    order, seen = [], set()
    stack = [(-1, iter(sorted(ends, key=returned.__getitem__, reverse=True)))]
    while stack:
        for op in stack[-1][1]:
            if op not in seen:
                seen.add(op)
                stack.append((op, iter(branches[op])))
                break
        else:
            order.append(stack.pop()[0])
    return order[:-1]


def with_lower_peaks(memory: Activations, needs: Needs, order: Order, floor: int) -> list[int]:
    """Reorders stretches from the highest peak down to `floor`, while that lowers the whole."""
    course, last_steps = memory.course(order), memory.last_steps(order)
    last_steps |= dict.fromkeys(memory.outputs, len(order) + 1)
    stretches = [(max(course[a:b]), a, b) for a, b in _stretches(memory, needs, order)]
    count = sum(stop - start for peak, start, stop in stretches if peak > floor)
    tries = min(max(_ALL_TRIES // (count or 1), _FEWEST_TRIES), _MOST_TRIES)
    order = list(order)
    for peak, start, stop in sorted(stretches, reverse=True):
        if peak <= floor:
            break
        ops = order[start:stop]
        steps = _steps(memory, needs, ops, last_steps, stop)
        live = course[stop - 1] - steps[-1].passing - sum(size for size, _ in steps[-1].reads)
        if found := _search(steps, live, floor, peak, tries):
            peak, places = found
            order[start:stop] = [ops[place] for place in places]
        floor = max(floor, peak)
    return order


def _stretches(memory: Activations, needs: Needs, order: Order) -> Iterator[tuple[int, int]]:
    """Parts of the order, which end where possible at an op that no other can pass."""
    count = len(order)
    places = {op: place for place, op in enumerate(order)}
    first_user, last_needed = [count] * count, [count] * count
    for place, op in reversed(list(enumerate(order))):
        for earlier in needs[op]:
            first_user[places[earlier]] = place
        if memory.reads[op]:  # One that reads only constants goes along with its user.
            last_needed[place] = max(map(places.__getitem__, needs[op]), default=-1)
    awaited = list(accumulate(first_user, max, initial=0))
    reached = list(accumulate(reversed(last_needed), min, initial=count))[::-1]
    ends = [place + 1 for place in range(count) if awaited[place] <= place <= reached[place + 1]]
    for start, stop in pairwise([0, *ends, count]):
        for first in range(start, stop, _LONGEST_STRETCH):
            yield first, min(first + _LONGEST_STRETCH, stop)


class _Step(NamedTuple):
    """An op of a stretch. Sets of such ops are the bits of an integer."""

    needs: list[int]
    users: int
    reads: list[tuple[int, int]]
    """The size and the readers of each operand that is not needed after the stretch."""
    kept: int
    """The bytes of the results that are needed."""
    passing: int
    """The bytes of the others, and of scratch."""


def _steps(
    memory: Activations, needs: Needs, ops: list[int], last_steps: dict[int, int], stop: int
) -> list[_Step]:
    places = {op: place for place, op in enumerate(ops)}
    users = [0] * len(ops)
    readers: dict[int, int] = {}
    steps = []
    for place, op in enumerate(ops):
        for tensor in memory.reads[op]:
            readers[tensor] = readers.get(tensor, 0) | 1 << place
    for place, op in reversed(list(enumerate(ops))):
        earlier = [places[other] for other in needs[op] if other in places]
        for other in earlier:
            users[other] |= 1 << place
        reads = [(memory.sizes[t], readers[t]) for t in memory.reads[op] if last_steps[t] <= stop]
        kept = memory.bytes_of([tensor for tensor in memory.writes[op] if tensor in last_steps])
        passing = memory.bytes_of(memory.writes[op]) - kept + memory.scratch[op]
        steps.append(_Step(earlier, users[place], reads, kept, passing))
    return steps[::-1]


class _Ending(NamedTuple):
    """The last ops of a stretch, in one order."""

    peak: int
    live: int
    """The bytes that are live before them."""
    ops: int
    ready: list[int]
    """The ops that may come just before them."""
    order: Any
    """The first op, and the rest in this form."""


def _search(
    steps: list[_Step], live: int, floor: int, ceiling: int, tries: int
) -> tuple[int, list[int]] | None:
    """A beam search for an order that peaks below `ceiling`. Below `floor`, all peaks are alike.

    It goes backwards, so that an op which only unpacks a constant is not tried before it is needed.
    """
    beam = [_Ending(floor, live, 0, [op for op, step in enumerate(steps) if not step.users], None)]
    for _ in steps:
        longer: dict[int, _Ending] = {}
        left = tries
        for ending in beam:
            for peak, live, op in _choices(steps, ending, tries):
                ops = ending.ops | 1 << op
                if peak < (longer[ops].peak if ops in longer else ceiling):
                    ready = [other for other in ending.ready if other != op]
                    ready += [other for other in steps[op].needs if not steps[other].users & ~ops]
                    longer[ops] = _Ending(peak, live, ops, ready, (op, ending.order))
            left -= len(ending.ready)
            if left <= 0:
                break
        if not longer:
            return None
        beam = sorted(longer.values(), key=attrgetter("peak", "live"))
    order, rest = [], beam[0].order
    while rest:
        op, rest = rest
        order.append(op)
    return beam[0].peak, order


def _choices(steps: list[_Step], ending: _Ending, tries: int) -> list[tuple[int, int, int]]:
    """The peak and the live bytes with each op in front. One that raises neither is the choice."""
    choices = []
    for op in ending.ready[: -tries - 1 : -1]:
        _, _, reads, kept, passing = steps[op]
        during = ending.live
        for size, readers in reads:
            if not readers & ending.ops:
                during += size
        choice = max(ending.peak, during + passing), during - kept, op
        if choice[0] == ending.peak and choice[1] <= ending.live:
            return [choice]
        choices.append(choice)
    return choices
