"""The `tfl` dialect itself, and what an op declares of its LiteRT builtin."""

from collections.abc import Callable, Mapping
from typing import Any

from tflower.dialects import arith
from tflower.ir import Dialect, OpDef, Operation, Semantics, Value
from tflower.ir.sizes import show_shape
from tflower.ir.types import ABSENT, I32, I64
from tflower.kernels.checks import RANK_ADVICE

DIALECT = Dialect("tfl", integer_attributes=I32)
DIALECT.constant = arith.constant
no_value = DIALECT.absent = DIALECT.declare(
    "no_value", "", Semantics(lambda: (ABSENT, ()), lambda: None)
)

ANY_TYPE = "i1 f16 bf16 f32 f64 i8 i16 i32 i64 ui8 ui16 ui32 ui64 complex<f32>"
"""For kernels that only copy bytes."""

XNNPACK_RANK = 6
"""For the ops that XNNPACK takes on at higher ranks too, only to fail."""

_LARGEST_SIZE = 2**31 - 1


class BuiltinOp(OpDef):
    """An op that LiteRT has a kernel for.

    `types` lists the element types that the kernel takes for the operand named `data` (by default
    the first), each with the op version that it needs if that is above 1: `"f32 i64:4"`.
    `version` gives any further minimum. `options` names the schema's table for the attributes.
    Operands named in `i32` must be i32, and those in `i32_or_i64` one of the two.
    `limit` tells what else the kernel would reject.
    """

    def __init__(
        self,
        name: str,
        operands: str,
        semantics: Semantics,
        types: str,
        *,
        attributes: Mapping[str, Any] | None = None,
        options: str | None = None,
        data: str | None = None,
        i32: str = "",
        i32_or_i64: str = "",
        max_rank: int = 8,
        max_broadcast_rank: int | None = None,
        version: Callable[[Operation], int] | None = None,
        limit: Callable[[Operation], str | None] | None = None,
    ) -> None:
        super().__init__(DIALECT, name, operands, semantics, attributes or {})
        DIALECT.ops[name] = self
        self.code = name.upper()
        self.options = options
        self.data_index = self.operand_names.index(data) if data else 0
        entries = (entry.partition(":") for entry in types.split())
        self.versions = {element: int(needed or 1) for element, _, needed in entries}
        self.index_types = {
            self.operand_names.index(operand): allowed
            for names, allowed in ((i32, (I32,)), (i32_or_i64, (I32, I64)))
            for operand in names.split()
        }
        self.max_rank = max_rank
        self.max_broadcast_rank = max_broadcast_rank
        self._version = version
        self._limit = limit

    def version(self, op: Operation) -> int:
        """The lowest op version whose kernel can run `op`."""
        by_type = self.versions[self._data(op).element.name] if op.operands else 1
        return max(by_type, self._version(op)) if self._version else by_type

    def objection(self, op: Operation) -> str | None:
        """Why LiteRT could not run `op`, if it could not."""
        problem = self._problem(op) if op.operands else None
        return problem and f"LiteRT's {self.code} {problem}"

    def _data(self, op: Operation) -> Value:
        return op.operands[self.data_index]

    def _problem(self, op: Operation) -> str | None:
        data = self._data(op)
        if data.element.name not in self.versions:
            return f"does not take {data.element}"
        for index, allowed in self.index_types.items():
            if op.operands[index].element not in allowed:
                return f"does not take {op.operands[index].element} {self.operand_names[index]}"
        needs_rank = len(op.operands) > 1 or not self.semantics.elementwise
        if needs_rank and any(operand.shape is None for operand in op.operands):
            return f"needs inputs of known rank; {RANK_ADVICE}"
        for value in op.operands + op.results:
            if len(value.shape or ()) > self.max_rank:
                return f"does not take a rank above {self.max_rank}"
            if any(isinstance(size, int) and size > _LARGEST_SIZE for size in value.shape or ()):
                return f"cannot hold the shape {show_shape(value.shape)}"
        if data.shape and 0 in data.shape and self.data_index not in self.index_types:
            return "does not take an empty input"
        if self.max_broadcast_rank is not None and broadcasts_above(op, self.max_broadcast_rank):
            return f"does not broadcast above rank {self.max_broadcast_rank}"
        return self._limit(op) if self._limit else None


def broadcasts_above(op: Operation, rank: int) -> bool:
    shapes = {operand.shape for operand in op.operands}
    return len(shapes) > 1 and max(len(shape or ()) for shape in shapes) > rank


def above_rank(versions: Mapping[int, int]) -> Callable[[Operation], int]:
    """A version rule on the first operand: `{4: 2}` asks for version 2 above rank 4."""
    return lambda op: max(
        version if (op.operands[0].rank or 0) > rank else 1 for rank, version in versions.items()
    )
