"""What the declarations of ops that move, pick or reduce elements have in common."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tflower.dialects.tfl.dialect import ANY_TYPE, BuiltinOp, Check, first_problem, stored_as
from tflower.ir import ElementType, InvalidOp, Operation, Semantics, Value
from tflower.ir.types import I32, Kind, QuantizedType
from tflower.kernels.checks import of_rank, require

FLOAT8 = "f8E4M3FN f8E5M2"
WHOLE_BYTES = f"{ANY_TYPE} {FLOAT8}"
"""For kernels that look only at the width of an element."""

ANY_RANK = 16
"""As `max_rank`, for a kernel that has no bound: the highest that is tested."""

Verifier = Callable[[Operation], None]


def float8(version: int) -> str:
    return " ".join(f"{name}:{version}" for name in FLOAT8.split())


class DataOp(BuiltinOp):
    """A builtin whose kernel goes by storage types, so that it takes `qi8` wherever it takes `i8`.

    `checks` are further verifiers, and `loose` sets the semantics' `loose_shape`. `also_indices`
    names operands that the kernel takes in another type too, if they all have it; what we write
    keeps to `i32`, `i32_or_i64` and `uncast`. With `results_alike`, `like_result` holds for every
    result.
    """

    def __init__(
        self,
        name: str,
        operands: str,
        semantics: Semantics,
        types: str,
        *,
        also: str = "",
        also_indices: tuple[str, ElementType] = ("", I32),
        checks: Sequence[Verifier] = (),
        loose: bool = False,
        results_alike: bool = False,
        rejects: Check | None = None,
        **rest: Any,
    ) -> None:
        verifiers = [semantics.verify, *checks] if semantics.verify else checks

        def verify(op: Operation) -> None:
            for verifier in verifiers:
                verifier(op)

        integers = [entry for entry in f"{also} {types}".split() if entry.startswith(("i", "ui"))]
        also = " ".join([also, *(f"q{entry}" for entry in integers)])
        semantics = semantics._replace(verify=verify, loose_shape=loose)
        names, self._other_index_type = also_indices
        rejects = first_problem(self._index_problem, rejects) if rejects else self._index_problem
        super().__init__(
            name, operands, semantics, types, also=also, any_integer=names, rejects=rejects, **rest
        )
        self._results_alike = results_alike
        self._other_indices = list(map(self.operand_names.index, names.split()))

    def _index_problem(self, op: Operation) -> str | None:
        elements = {index: op.operands[index].element for index in self._other_indices}
        if set(elements.values()) <= {self._other_index_type}:
            return None
        for index, element in elements.items():
            if element not in self.index_types[index]:
                mixed = " beside another type" if element is self._other_index_type else ""
                return f"does not take {element} {self.operand_names[index]}{mixed}"
        return None

    def _verify_elements(self, op: Operation) -> None:
        operands = self.named_operands(op.operands) if self.like_result else {}
        results = op.results if self._results_alike else op.results[:1]
        for name in self.like_result:
            named: Value | list[Value] = operands[name]
            for value in named if isinstance(named, list) else [named]:
                for result in results:
                    if stored_as(value) != stored_as(result):
                        ours = f"its {name} is of {value.element}"
                        raise InvalidOp(f"{ours}, but its result of {result.element}")


def ranks(**wanted: int) -> Verifier:
    """Each of the named operands has the given rank."""

    def verify(op: Operation) -> None:
        operands = op.definition.named_operands(op.operands)
        for name, rank in wanted.items():
            of_rank(operands[name], rank, name)

    return verify


def takes_numbers(op: Operation) -> None:
    """For an op that computes with its elements, where others only move them."""
    for value in op.operands:
        require(value.element.kind is not Kind.STRING, f"takes numbers, not {value.type}")


def scales_differ(values: Sequence[Value]) -> bool:
    """Whether two are quantized per tensor in different ways. A file holds scales as f32."""
    found = [v.element.quantization for v in values if isinstance(v.element, QuantizedType)]
    with np.errstate(all="ignore"):
        return len({(np.float32(q.scales[0]), q.zero_points) for q in found if not q.blocks}) > 1


def rescaling(values: Sequence[Value]) -> str | None:
    """As `rejects`, for a kernel that copies elements between these."""
    return "cannot change the scale or the zero point" if scales_differ(values) else None


def giving(*elements: ElementType, index: int = 0) -> Check:
    """As `rejects`: the result at `index` has one of these types."""

    def check(op: Operation) -> str | None:
        element = op.results[index].element
        return None if element in elements else f"does not give {element}"

    return check
