"""How much memory a region's activations take, for any order of its ops.

This follows tflite-micro, where no tensor shares another's memory, and an input's is free after its
last use. What the runtime keeps for good, such as variables and each op's data, is not counted.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from tflower.dialects import tfl
from tflower.dialects.tfl.dialect import REVERSED_TENSORS
from tflower.ir import Operation, Region, Value

Order = Sequence[int]
"""Of ops, by their places in `Activations.ops`."""
Needs = list[list[int]]
"""For each op, the earlier ones that it must follow."""

_ALIGNMENT = 16
_USUAL_EXTENT = 32
"""Taken for a dynamic size, other than the batch, which is taken for 1."""
_MOST_OVERLAPS, _MOST_OVERLAPS_EACH = 100_000, 16
"""Pairs of buffers that live at once. Placing buffers takes time in proportion."""
_ACCUMULATING = {"tfl.transpose_conv", "tfl.mean", "tfl.sum"}


class Schedule(NamedTuple):
    order: Order
    is_reversed: bool
    """Whether the ops' results are numbered from the last, which decides the planner's ties."""


class Activations:
    """`ops` lacks the constants and the terminator, and `reads`, `writes` and `scratch` go with it.
    Tensors are numbers, which index `sizes`.
    """

    def __init__(self, region: Region) -> None:
        owner = region.owner
        self.ops = [op for op in region if op is not region.last and not _is_stored(op)]
        self.given: Order = range(len(self.ops))
        self.is_reversed = bool(owner and owner.extra.get(REVERSED_TENSORS))
        self.sizes: list[int] = []
        self.inputs: list[int] = []
        self._numbers: dict[Value, int] = {}
        self._extents: dict[int, int] = {}
        self._read(region.arguments)
        self.reads: list[list[int]] = []
        self.writes: list[list[int]] = []
        for op in self.ops:
            self.reads.append(self._read(op.inputs() if op.regions else op.operands))
            self.writes.append([self._add(result) for result in op.results])
        self.scratch = [_aligned(self._scratch(op)) for op in self.ops]
        self.outputs = self._read(region.yielded if region.last else ())
        if owner and owner.definition is tfl.while_ and region is owner.regions[1]:
            self.outputs += self.inputs[len(region.arguments) :]  # A loop carries its captures.

    def last_steps(self, order: Order) -> dict[int, int]:
        """For each tensor that is read, or is an output. Inputs arrive in step 0, before any op."""
        last = {tensor: step for step, op in enumerate(order, 1) for tensor in self.reads[op]}
        return last | dict.fromkeys(self.outputs, len(order))

    def course(self, order: Order | None = None) -> list[int]:
        """The bytes that are live while each op runs. By default, in the order that they have."""
        changes = [0] * (len(self.ops) + 2)
        for size, first, last in zip(*self._buffers(order or self.given), strict=True):
            changes[first] += size
            changes[last + 1] -= size
        return list(accumulate(changes))[1:-1]

    def arena(self, schedule: Schedule | None = None) -> int:
        """The bytes that the planner needs, with the gaps that it leaves.

        If so many tensors are live at once that planning would be slow, it is without the gaps.
        """
        order, is_reversed = schedule or (self.given, self.is_reversed)
        sizes, firsts, lasts = self._buffers(order, is_reversed)
        overlaps = _overlaps(firsts, lasts)
        return max(self.course(order), default=0) if overlaps is None else _plan(sizes, overlaps)

    def _buffers(
        self, order: Order, is_reversed: bool = False
    ) -> tuple[list[int], list[int], list[int]]:
        """Their sizes, first steps and last steps, as the runtime would list them."""
        steps = list(enumerate(order, 1))
        results = [(tensor, step) for step, op in steps for tensor in self.writes[op]]
        made = dict.fromkeys(self.inputs, 0) | dict(results[::-1] if is_reversed else results)
        scratch = {step: self.scratch[op] for step, op in steps if self.scratch[op]}
        return (
            [*map(self.sizes.__getitem__, made), *scratch.values()],
            [*made.values(), *scratch],
            [*(made | self.last_steps(order)).values(), *scratch],
        )

    def bytes_of(self, tensors: list[int]) -> int:
        return sum(map(self.sizes.__getitem__, tensors))

    def _read(self, values: Iterable[Value]) -> list[int]:
        """A value that has no number yet comes from outside."""
        tensors = {}
        for value in values:
            if value in self._numbers:
                tensors[value] = self._numbers[value]
            elif not (value.op and _is_stored(value.op)):
                tensors[value] = self._add(value)
                self.inputs.append(tensors[value])
        return list(tensors.values())

    def _add(self, value: Value) -> int:
        is_variable = value.op and value.op.definition.semantics.is_mutable
        size = 0 if is_variable else self._count(value) * value.element.dtype.itemsize
        self._numbers[value] = len(self.sizes)
        self.sizes.append(_aligned(size))
        return self._numbers[value]

    def _count(self, value: Value) -> int:
        if value.shape is None:
            return _USUAL_EXTENT
        count = 1
        for axis, size in enumerate(value.shape):
            if isinstance(size, int):
                count *= size
                continue
            count *= size.scale
            for symbol in size.symbols:
                count *= self._extents.setdefault(symbol, _USUAL_EXTENT if axis else 1)
        return count

    def _scratch(self, op: Operation) -> int:
        """What the op needs only while it runs, where that grows with its tensors."""
        if op.regions:
            return max(Activations(region).arena() for region in op.regions)
        if op.definition.name in _ACCUMULATING and not op.result.element.is_float:
            is_wide = op.definition is tfl.transpose_conv and op.result.element.dtype.itemsize > 1
            return self._count(op.result) * (8 if is_wide else 4)
        return 0


def _is_stored(op: Operation) -> bool:
    """Whether it only stands for what is in the file."""
    runs = isinstance(op.definition, tfl.BuiltinOp) or op.definition.is_stateful
    return not (op.operands or op.regions or runs)


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def _overlaps(firsts: list[int], lasts: list[int]) -> list[list[int]] | None:
    """For each buffer, the others that are live at some time with it. None if they are too many."""
    allowance = _MOST_OVERLAPS + _MOST_OVERLAPS_EACH * len(firsts)
    overlaps: list[list[int]] = [[] for _ in firsts]
    live: list[int] = []
    for buffer in sorted(range(len(firsts)), key=firsts.__getitem__):
        live = [other for other in live if lasts[other] >= firsts[buffer]]
        allowance -= len(live)
        if allowance < 0:
            return None
        for other in live:
            overlaps[other].append(buffer)
        overlaps[buffer] += live
        live.append(buffer)
    return overlaps


def _plan(sizes: list[int], overlaps: list[list[int]]) -> int:
    """The largest goes first, and of equals the last. Each gets the lowest gap that it fits."""
    places = [(0, 0)] * len(sizes)
    for buffer in sorted(range(len(sizes)), key=sizes.__getitem__)[::-1]:
        offset, size = 0, sizes[buffer]
        for start, end in sorted(map(places.__getitem__, overlaps[buffer])):
            if start - offset >= size:
                break
            if end > offset:
                offset = end
        places[buffer] = offset, offset + size
    return max((end for _, end in places), default=0)
