"""The samples that are kept from a stream, to try quantized models on."""

from collections import Counter, defaultdict
from random import Random
from typing import NamedTuple

from tflower.quantization.bench import Outputs
from tflower.quantization.samples import Call

_HELD_OUT_EVERY = 4
_MOST_BYTES = 1 << 28


class Kept(NamedTuple):
    call: Call
    expected: Outputs
    is_held_out: bool


class Keeper:
    """Data is often sorted by class, so each sample of a signature has the same chance.

    A model with state must see its calls in order, so for that they are the first ones.
    """

    def __init__(self, most_held_out: int, has_state: bool) -> None:
        self.kept: list[Kept] = []
        self._most = _HELD_OUT_EVERY * most_held_out
        self._has_state = has_state
        self._room = _MOST_BYTES
        self._counts: Counter[int] = Counter()
        self._places: dict[int, list[int]] = defaultdict(list)
        self._random = Random(0)

    @property
    def offered(self) -> int:
        return self._counts.total()

    def offer(self, call: Call, expected: Outputs) -> bool:
        """Whether it is held out."""
        self._counts[call.callee] += 1
        count, places = self._counts[call.callee], self._places[call.callee]
        has_room = self._room > 0 and len(self.kept) < self._most
        if has_room or not (places or self._has_state):
            places.append(len(self.kept))
            self.kept.append(Kept(call, expected, count % _HELD_OUT_EVERY == 0))
            self._room -= sum(array.nbytes for array in (*call.arrays, *expected))
            return self.kept[-1].is_held_out
        if self._has_state or (lot := self._random.randrange(count)) >= len(places):
            return False
        is_held_out = self.kept[places[lot]].is_held_out
        self.kept[places[lot]] = Kept(call, expected, is_held_out)
        return is_held_out
