"""How much memory a region's activations take, for any order of its ops.

This follows tflite-micro, where no tensor shares another's memory, and an input's is free after its
last use. What the runtime keeps for good, such as variables and each op's data, is not counted.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from tflower.dialects import tfl
from tflower.ir import Operation, Region, Value

Order = Sequence[int]
"""Of ops, by their places in `Activations.ops`."""

_ALIGNMENT = 16
_USUAL_EXTENT = 32
"""Taken for a dynamic size, other than the batch, which is taken for 1."""
_MOST_OVERLAPS, _MOST_OVERLAPS_EACH = 100_000, 16
"""Pairs of buffers that live at once. Placing buffers takes time in proportion."""
_ACCUMULATING = {"tfl.transpose_conv", "tfl.mean", "tfl.sum"}


class Buffer(NamedTuple):
    """It lives from step `first` to step `last`. The inputs arrive in step 0, before any op."""

    size: int
    first: int
    last: int


def operators(region: Region) -> list[Operation]:
    """The ops without the constants and the terminator."""
    return [op for op in region if op is not region.last and not _is_stored(op)]


class Activations:
    """Tensors are numbers, which index `sizes`. `reads`, `writes` and `scratch` go with `ops`."""

    def __init__(self, region: Region) -> None:
        self.ops = operators(region)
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
        self.outputs = self._read(region.yielded)
        owner = region.owner
        if owner and owner.definition is tfl.while_ and region is owner.regions[1]:
            self.outputs += self.inputs[len(region.arguments) :]  # A loop carries its captures.

    def last_steps(self, order: Order) -> dict[int, int]:
        """For each tensor that is read, or is an output."""
        last = {tensor: step for step, op in enumerate(order, 1) for tensor in self.reads[op]}
        return last | dict.fromkeys(self.outputs, len(order))

    def buffers(self, order: Order) -> list[Buffer]:
        """In the order in which the runtime would list them."""
        last, sizes, steps = self.last_steps(order), self.sizes, list(enumerate(order, 1))
        made = [(tensor, 0) for tensor in self.inputs]
        made += [(tensor, step) for step, op in steps for tensor in self.writes[op]]
        buffers = [Buffer(sizes[t], step, last.get(t, step)) for t, step in made if sizes[t]]
        return buffers + [Buffer(self.scratch[op], s, s) for s, op in steps if self.scratch[op]]

    def course(self, order: Order | None = None) -> list[int]:
        """The bytes that are live while each op runs. By default, in the order that they have."""
        order = range(len(self.ops)) if order is None else order
        changes = [0] * (len(order) + 2)
        for size, first, last in self.buffers(order):
            changes[first] += size
            changes[last + 1] -= size
        return list(accumulate(changes))[1:-1]

    def arena(self, order: Order | None = None) -> int:
        """The bytes that the planner needs, with the gaps that it leaves.

        If so many tensors are live at once that planning would be slow, it is without the gaps.
        """
        order = range(len(self.ops)) if order is None else order
        buffers = self.buffers(order)
        overlaps = _overlaps(buffers)
        return max(self.course(order), default=0) if overlaps is None else _plan(buffers, overlaps)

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


def _overlaps(buffers: list[Buffer]) -> list[list[int]] | None:
    """For each buffer, the others that are live at some time with it. None if they are too many."""
    allowance = _MOST_OVERLAPS + _MOST_OVERLAPS_EACH * len(buffers)
    overlaps: list[list[int]] = [[] for _ in buffers]
    live: list[int] = []
    _, firsts, lasts = zip(*buffers, strict=True) if buffers else ((), (), ())
    for number in sorted(range(len(buffers)), key=firsts.__getitem__):
        live = [other for other in live if lasts[other] >= firsts[number]]
        allowance -= len(live)
        if allowance < 0:
            return None
        for other in live:
            overlaps[other].append(number)
        overlaps[number] += live
        live.append(number)
    return overlaps


def _plan(buffers: list[Buffer], overlaps: list[list[int]]) -> int:
    """The largest goes first, and of equals the last. Each gets the lowest gap that it fits."""
    sizes = [buffer.size for buffer in buffers]
    places = [(0, 0)] * len(buffers)
    for number in reversed(sorted(range(len(sizes)), key=sizes.__getitem__)):
        offset, size = 0, sizes[number]
        for start, end in sorted(map(places.__getitem__, overlaps[number])):
            if start - offset >= size:
                break
            if end > offset:
                offset = end
        places[number] = offset, offset + size
    return max((end for _, end in places), default=0)
