"""Making up inputs that a model accepts.

The reference interpreter tries them. Where an op fails, or gives NaN or nothing, the inputs that
it depends on are changed until the run gets further.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, zip_longest
from typing import NamedTuple

import numpy as np

from tflower.analysis import draws
from tflower.analysis.calls import Call, function_for
from tflower.analysis.probing import Obstacle, Probe
from tflower.analysis.uses import (
    index_bound,
    inputs_behind,
    is_mask,
    keys_for,
    sizes_to_transpose_to,
)
from tflower.errors import Error
from tflower.ir import Array, Module, TensorType
from tflower.runtimes.entry import Entry

_FEWEST_TURNS = 2
_CHEAP = 1e7
"""The work up to which a model gets more turns."""
_FIRST_SIZES, _OTHER_SIZES = (3, 1), (8, 4)
"""By turns. Later axes are a little longer, so that no two are mistaken for each other."""
_LADDER = (16, 32, 64, 96, 128, 224, 256, 512, 1024, 4096, 16000, 2, 4, 6, 12, 1)
_MOST_ELEMENTS = 1 << 22
_MOST_FORGIVEN = 3
_OVERTIME = 6


class _Effort(NamedTuple):
    """On one obstacle: between so many tries, for as long as the work allows."""

    fewest: int
    most: int
    work: float


_ON_FAILURE, _ON_ODDITY = _Effort(60, 4000, 5e8), _Effort(12, 200, 5e7)


class _Plan(NamedTuple):
    shape: draws.Shape
    draw: draws.Draw


def made_up_calls(module: Module, entries: Iterable[Entry], earlier: Sequence[Call]) -> list[Call]:
    """A few for each entry, to follow the `earlier` ones. The module's calls must be inlined."""
    probe = Probe(module)
    for call in earlier:
        probe.attempt(call, is_strict=False)
    inventors = [_Inventor(probe, entry) for entry in entries]
    calls: list[Call] = []
    for turn in range(draws.TURNS):
        if turn < _FEWEST_TURNS or probe.work_done < _CHEAP:
            calls += filter(None, (inventor.next_call(turn) for inventor in inventors))
    return calls


class _Inventor:
    def __init__(self, probe: Probe, entry: Entry) -> None:
        self._probe, self._key = probe, entry.key
        # Where the rank is not known, a vector is tried.
        self._types = [
            t._replace(shape=(None,)) if t.shape is None else t for t in entry.inputs.values()
        ]
        self._arguments = function_for(probe.module, entry.key).regions[0].arguments
        self._random = np.random.default_rng(0)
        self._history: list[Sequence[_Plan]] = []

    def next_call(self, turn: int) -> Call | None:
        """The probe is left with the state after it. None if the model takes no more calls."""
        plans: Sequence[_Plan] = list(self._usual_plans(turn))
        if turn >= _FEWEST_TURNS:  # XLA would compile for each new shape.
            shapes = (plan.shape for plan in self._history[turn % 2 % len(self._history)])
            plans = [plan._replace(shape=shape) for plan, shape in zip(plans, shapes, strict=True)]
        try:
            plans = self._repaired(plans, turn)
        except Error:
            if not self._history:
                raise
            plans = self._history[-1]
            if self._probe.attempt(self._call(plans, turn), is_strict=False):
                return None
        self._history.append(plans)
        return self._call(plans, turn)

    def _usual_plans(self, turn: int) -> Iterator[_Plan]:
        for tensor, argument in zip(self._types, self._arguments, strict=True):
            declared = enumerate(tensor.shape or ())
            shape = tuple(_usual_size(axis, turn) if n is None else n for axis, n in declared)
            draw = draws.usual(tensor.element, turn)
            if keys := keys_for(argument, self._probe.module):
                draw = draws.mostly_among(keys, draw)
            elif bound := index_bound(argument):
                draw = draws.ids(bound, is_padded=not turn % 2)
            elif is_mask(argument) and turn != 1:
                draw = draws.mask
            yield _Plan(shape, draw)

    def _call(self, plans: Sequence[_Plan], turn: int) -> Call:
        arrays = [
            draws.drawn(
                draw, np.random.default_rng([turn, place]), shape, self._types[place].element
            )
            for place, (shape, draw) in enumerate(plans)
        ]
        return Call(self._key, arrays, is_made_up=True)

    def _repaired(self, plans: Sequence[_Plan], turn: int) -> Sequence[_Plan]:
        probe = self._probe
        while obstacle := probe.attempt(self._call(plans, turn), self._is_strict()):
            if better := self._way_past(obstacle, plans, turn):
                plans, is_done = better
                if is_done:
                    break
            elif obstacle.problem:
                raise Error(
                    f"no inputs could be made up that the model accepts ({obstacle.problem}); "
                    "give some in a .npz file"
                )
            else:
                probe.forgiven.add(obstacle.op)
        return plans

    def _is_strict(self) -> bool:
        return len(self._probe.forgiven) < _MOST_FORGIVEN

    def _way_past(
        self, obstacle: Obstacle, plans: Sequence[_Plan], turn: int
    ) -> tuple[Sequence[_Plan], bool] | None:
        """Plans that get further, and whether they get to the end."""
        effort, start = _ON_FAILURE if obstacle.problem else _ON_ODDITY, self._probe.work
        for tries, changes in enumerate(self._changes(obstacle, plans)):
            work = self._probe.work - start
            is_spent = work > effort.work * (1 if tries >= effort.fewest else _OVERTIME)
            if is_spent or tries >= effort.most:
                break
            changed = [changes.get(place, plan) for place, plan in enumerate(plans)]
            if any(math.prod(plan.shape) > _MOST_ELEMENTS for plan in changes.values()):
                continue
            met = self._probe.attempt(self._call(changed, turn), self._is_strict())
            if not met or met.progress > obstacle.progress:
                return changed, not met
        return None

    def _changes(self, obstacle: Obstacle, plans: Sequence[_Plan]) -> Iterator[Mapping[int, _Plan]]:
        """First one thing at a time, and then several at random."""
        places = inputs_behind(obstacle.op, self._arguments)
        numbers = list(dict.fromkeys(_numbers_in(obstacle.operands)))
        shapes = dict.fromkeys([*(x.shape for x in obstacle.operands), *(p.shape for p in plans)])
        used = {size for earlier in self._history for plan in earlier for size in plan.shape}
        ladder = [size for size in _LADDER if size not in used]
        sizes = list(dict.fromkeys(filter(None, chain(*zip_longest(numbers, ladder)))))
        dynamic = [
            place
            for place in places
            if None in (self._types[place].shape or ()) and obstacle.may_be_of_sizes
        ]
        choices = {
            place: draws.others(
                self._types[place].element, math.prod(plans[place].shape), numbers, shapes
            )
            for place in places
        }
        if wanted := sizes_to_transpose_to(obstacle.op, obstacle.operands):
            for place in places:
                if plans[place].shape == (len(wanted),):
                    yield {place: plans[place]._replace(draw=draws.constant(wanted))}
        resized = (
            {place: self._resized(place, plans[place], size, first) for place in dynamic}
            for size in sizes * bool(dynamic)
            for first in (1, 0)
        )
        redrawn = (
            {place: plans[place]._replace(draw=draw)}
            for row in zip_longest(*choices.values())
            for place, draw in zip(choices, row, strict=True)
            if draw
        )
        yield from filter(None, chain.from_iterable(zip_longest(resized, redrawn)))
        for _ in count() if dynamic or any(choices.values()) else ():
            yield {
                place: self._at_random(
                    place,
                    plans[place],
                    sizes * (place in dynamic),
                    choices[place],
                )
                for place in places
            }

    def _resized(self, place: int, plan: _Plan, size: int, first_axis: int) -> _Plan:
        declared = enumerate(self._types[place].shape or ())
        shape = (
            size if n is None and axis >= first_axis else plan.shape[axis] for axis, n in declared
        )
        return plan._replace(shape=tuple(shape))

    def _at_random(
        self, place: int, plan: _Plan, sizes: Sequence[int], choices: Sequence[draws.Draw]
    ) -> _Plan:
        random, tensor = self._random, self._types[place]
        shape = tuple(
            sizes[min(random.geometric(0.25), len(sizes)) - 1]
            if sizes and _may_vary(tensor, axis, random)
            else size
            for axis, size in enumerate(plan.shape)
        )
        is_redrawn = choices and random.random() < (0.8 if tensor.element.is_integer else 0.3)
        return _Plan(
            shape, choices[int(random.integers(len(choices)))] if is_redrawn else plan.draw
        )


def _usual_size(axis: int, turn: int) -> int:
    return _OTHER_SIZES[turn % 2] + axis if axis else _FIRST_SIZES[turn % 2]


def _may_vary(tensor: TensorType, axis: int, random: np.random.Generator) -> bool:
    return (tensor.shape or ())[axis] is None and random.random() < 0.5


def _numbers_in(operands: Sequence[Array]) -> Iterator[int]:
    """The sizes and small integers that an op was given."""
    for array in operands:
        yield from array.shape
    for array in operands:
        if array.dtype.kind in "iu" and array.size <= 8:
            yield from (n for n in array.ravel().tolist() if 0 < n < _MOST_ELEMENTS)
        yield from (array.size, array.ndim)
