"""The bytes of the tensors that are live while each op runs, with no size guessed."""

import math
from collections.abc import Iterator

from tflower.inspection.figures import DYNAMIC, UNTYPED_RESULTS, Figure
from tflower.ir import Operation, Region, Value, is_static
from tflower.ir.attributes import symbols_of
from tflower.ir.types import ABSENT, UNTYPED, Kind
from tflower.kernels.control_flow import loop_body
from tflower.passes.tfl.memory import Activations

_COPIES = "a runtime may copy values for control flow"


class Memory(Activations):
    """What is not known counts for nothing, and leaves a `doubt`."""

    def __init__(self, region: Region, is_nested: bool = False) -> None:
        self.doubt = ""
        # A nested region's inputs and results are counted at its op.
        shared = (*region.arguments, *region.captures(), *region.yielded) if is_nested else ()
        self._shared = set(shared)
        self._inner: dict[Operation, list[Memory]] = {}
        super().__init__(region)

    def steps(self) -> Iterator[tuple[Operation, int]]:
        """Each op, and after a loop or a branch those inside it, once."""
        for op, size, scratch in zip(self.ops, self.course(), self.scratch, strict=True):
            held = size - scratch if op in self._inner else size
            yield op, held
            for inner in self._inner.get(op, ()):
                yield from ((nested, held + more) for nested, more in inner.steps())

    def peak(self) -> Figure:
        return Figure(max(self.course(), default=self.bytes_of(self.inputs)), self.doubt)

    def _count(self, value: Value) -> int:
        element = value.element
        if value in self._shared or _is_passed_through(value):
            return 0
        if element is ABSENT or element.kind is Kind.RESOURCE:
            return 0
        if is_static(value.shape) and (element.is_number or element.kind is Kind.QUANTIZED):
            return math.prod(value.shape)
        self.doubt = UNTYPED_RESULTS if element is UNTYPED else self.doubt or DYNAMIC
        return 0

    def _scratch(self, op: Operation) -> int:
        is_reduction = bool(op.regions and op.regions[0].arguments) and not loop_body(op)
        if not op.regions or is_reduction:
            if symbols_of(op) and op.operands:
                self.doubt = self.doubt or _COPIES
            return 0 if is_reduction else super()._scratch(op)
        self._inner[op] = [Memory(region, is_nested=True) for region in op.regions if region.last]
        self.doubt = self.doubt or _COPIES
        return max((inner.peak().value for inner in self._inner[op]), default=0)


def _is_passed_through(value: Value) -> bool:
    """A file's loop takes and gives back all that its body uses, the weights too."""
    if not (value.op and (body := loop_body(value.op))):
        return False
    place = value.op.results.index(value)
    return body.yielded[place] is body.arguments[place]
