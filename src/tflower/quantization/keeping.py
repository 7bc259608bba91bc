"""The samples that are kept from a stream, to try quantized models on."""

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
    """Each signature has an equal share. Data is often sorted by class, so each of its samples has
    the same chance. But calls make sense only in order if the model has state: it gets the first.
    """

    def __init__(self, most_held_out: int, signatures: int, has_state: bool) -> None:
        self.kept: list[Kept] = []
        self._most = _HELD_OUT_EVERY * -(-most_held_out // signatures)
        self._has_state = has_state
        self._rooms = [_MOST_BYTES // signatures] * signatures
        self._counts = [0] * signatures
        self._places: list[list[int]] = [[] for _ in range(signatures)]
        self._random = Random(0)

    @property
    def offered(self) -> int:
        return sum(self._counts)

    def offer(self, call: Call, expected: Outputs) -> bool:
        """Whether it is held out."""
        self._counts[call.callee] += 1
        count, places = self._counts[call.callee], self._places[call.callee]
        if self._rooms[call.callee] > 0 and len(places) < self._most:
            places.append(len(self.kept))
            self.kept.append(Kept(call, expected, count % _HELD_OUT_EVERY == 0))
            self._rooms[call.callee] -= sum(array.nbytes for array in (*call.arrays, *expected))
            return self.kept[-1].is_held_out
        if self._has_state or (lot := self._random.randrange(count)) >= len(places):
            return False
        is_held_out = self.kept[places[lot]].is_held_out
        self.kept[places[lot]] = Kept(call, expected, is_held_out)
        return is_held_out
