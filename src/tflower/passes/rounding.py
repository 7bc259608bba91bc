"""Finding floats that are made whole numbers. There the last bit counts: floor(41 / 41) is 1."""

from collections.abc import Container
from typing import NamedTuple

from tflower.ir import OpDef, Operation, Value

_MOST_OPS = 64


class Rounding(NamedTuple):
    """A dialect's ops that round, and its layers, whose sums lose the last bit anyway."""

    ops: Container[OpDef]
    layers: Container[OpDef]

    def follows(self, value: Value) -> bool:
        """It looks only so far, so that asking of every value takes linear time."""
        readers, seen = list(value.users), set[Operation]()
        while readers and len(seen) < _MOST_OPS:
            op = readers.pop()
            if op.definition in self.ops or _truncates(op):
                return True
            if op not in seen and op.definition not in self.layers:
                seen.add(op)
                readers += [user for x in _fed_by(op) if x.element.is_float for user in x.users]
        return False


def _truncates(op: Operation) -> bool:
    return op.definition.semantics.elementwise and op.result.element.is_integer


def _fed_by(op: Operation) -> list[Value]:
    if op.definition.semantics.is_terminator and op.parent and op.parent.owner:
        op = op.parent.owner
        if not op.results:
            return []
    return [*op.results, *(argument for region in op.regions for argument in region.arguments)]
