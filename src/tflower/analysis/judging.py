"""Whether an output differs from what it should be by more than rounding."""

import enum
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tflower.errors import shortened
from tflower.ir import Array, TensorType
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible
from tflower.quantization.distances import relative_error
from tflower.runtimes.inputs import kind_of

_PLAIN = {"float32": 1e-5, "float64": 1e-10, "float16": 5e-4, "bfloat16": 4e-3}
_PLAIN |= {"complex64": _PLAIN["float32"], "complex128": _PLAIN["float64"]}
"""As a share of an output's usual size, the error that needs no explanation."""
_MARGIN = 4
"""On the furthest that noise has moved an element."""
_STRAGGLERS = 0.25
_NOTICEABLE = 1e-2


class Verdict(enum.IntEnum):
    """Of several calls, the greatest is reported."""

    VACUOUS = enum.auto()
    AGREES = enum.auto()
    DOUBTFUL = enum.auto()
    NOT_COMPARED = enum.auto()
    DIFFERS = enum.auto()
    UNLIKE = enum.auto()


class Finding(NamedTuple):
    """`error` is relative RMS or, for other types than floats, the share that differ."""

    verdict: Verdict
    error: float = 0.0
    remark: str = ""

    @property
    def is_fault(self) -> bool:
        return self.verdict >= Verdict.DIFFERS

    @property
    def has_error(self) -> bool:
        return self.verdict in (Verdict.AGREES, Verdict.DOUBTFUL, Verdict.DIFFERS)

    def __str__(self) -> str:
        return "; ".join(filter(None, [f"error {self.error:.2g}" * self.has_error, self.remark]))


_UNSTEADY = Finding(Verdict.NOT_COMPARED, remark="not compared, since rounding decides its shape")
_VACUOUS = Finding(Verdict.VACUOUS, remark="it has no elements, or only NaN")


def judge(expected: Array, got: Array, variants: Iterable[tuple[Array, Array]]) -> Finding:
    """`variants` pair the output without noise and with. They are taken only as needed."""
    expected, got = _comparable(expected), _comparable(got)
    if fault := _unlike_in_type(expected, got):
        return fault
    if expected.shape != got.shape:
        if any(clean.shape != noisy.shape for clean, noisy in variants):
            return _UNSTEADY
        return _unlike("shape", list(got.shape), list(expected.shape))
    distances, allowed = _distances(expected, got), _plain_tolerance(expected)
    error = error_of([(expected, got)]) if distances.any() else 0.0
    is_off = distances > allowed
    if not is_off.any():
        is_vacuous = not got.size or (is_float(got) and np.isnan(_widened(got)).all())
        return _VACUOUS if is_vacuous else Finding(Verdict.AGREES, error)
    if is_float(got) and np.isinf(distances).any():
        error = math.inf
    has_kept_shape, at_first, furthest = set(), np.count_nonzero(is_off), 0.0
    for clean, noisy in variants:
        has_kept_shape.add(clean.shape == noisy.shape)
        if clean.shape == noisy.shape == got.shape:
            moved = _distances(_comparable(clean), _comparable(noisy))
            is_off &= distances > allowed + _MARGIN * moved
            furthest = max(furthest, moved.max())
        if not is_off.any():
            return _explained(distances, error, is_float(got))
    # Where rounding decides much of an output, a few runs cannot show every element moving.
    if np.count_nonzero(is_off) <= _STRAGGLERS * at_first and distances[is_off].max() <= furthest:
        return _explained(distances, error, is_float(got))
    if has_kept_shape == {False}:
        return _UNSTEADY
    return Finding(Verdict.DIFFERS, error, _worst(expected, got, np.where(is_off, distances, 0)))


def error_of(pairs: Iterable[tuple[Array, Array]]) -> float:
    """Of one output over several calls, each with what is expected and what was got."""
    return relative_error([(_widened(_comparable(a)), _widened(_comparable(b))) for a, b in pairs])


def _unlike_in_type(expected: Array, got: Array) -> Finding | None:
    wanted, found = (_comparable(x).dtype.name.replace("object", "string") for x in (expected, got))
    return None if wanted == found else _unlike("type", found, wanted)


def unlike_in_form(expected: Array, got: Array, declared: TensorType) -> Finding | None:
    """In type, or in a size that the model fixes."""
    if not compatible(got.shape, shape_of_type(declared)):
        return _unlike("shape", list(got.shape), list(expected.shape))
    return _unlike_in_type(expected, got)


def is_plainly_close(expected: Array, got: Array) -> bool:
    return not judge(expected, got, ()).is_fault


def is_float(array: Array) -> bool:
    return kind_of(array.dtype) in "fc"


def _comparable(array: Array) -> Array:
    """LiteRT gives strings in a type of fixed width."""
    return array.astype(object) if array.dtype.kind == "S" else array


def _widened(array: Array) -> Array:
    return array.astype(complex if array.dtype.kind == "c" else float) if is_float(array) else array


def _distances(expected: Array, got: Array) -> Array:
    """Of elements that are no floats, or that are not finite, it is 0 or infinite."""
    if not is_float(expected):
        return np.where(expected == got, 0, np.inf)
    a, b = _widened(expected), _widened(got)
    same = (a == b) | (np.isnan(a) & np.isnan(b))
    if expected.dtype.kind == "f":  # LiteRT's own kernels clamp infinity.
        same |= np.isinf(a) & (b == np.copysign(np.finfo(expected.dtype).max, a))
    with np.errstate(all="ignore"):
        distances = np.abs(a - b)
    return np.where(same, 0, np.where(np.isfinite(distances), distances, np.inf))


def _plain_tolerance(expected: Array) -> Any:
    if expected.dtype.name not in _PLAIN:
        return 0
    sizes = np.abs(_widened(expected))
    sizes = np.where(np.isfinite(sizes), sizes, 0)
    # Sums round at the size of their terms. The median keeps one huge value from hiding errors.
    usual = min(sizes.max(), 10 * np.median(sizes[sizes > 0])) if sizes.any() else 0
    flushed = np.finfo(expected.dtype if expected.dtype.kind in "fc" else np.float32).tiny
    return _PLAIN[expected.dtype.name] * (usual + 4 * sizes) + float(flushed)


def _unlike(what: str, found: object, wanted: object) -> Finding:
    return Finding(Verdict.UNLIKE, remark=f"its {what} is {found}, not {wanted}")


def _explained(distances: Array, error: float, is_continuous: bool) -> Finding:
    verdict = Verdict.DOUBTFUL if error > _NOTICEABLE else Verdict.AGREES
    if not is_continuous:
        count = f"{np.count_nonzero(distances):,} of {distances.size:,}"
        return Finding(verdict, error, f"{count} differ, where rounding decides")
    if verdict is Verdict.DOUBTFUL:
        return Finding(
            verdict, error, "rounding alone moves it that far here, so a fault could hide"
        )
    return Finding(verdict, error, "rounding, which the model magnifies")


def _worst(expected: Array, got: Array, distances: Array) -> str:
    index = np.unravel_index(distances.argmax(), distances.shape)
    place = f"at {list(map(int, index))} " * bool(index)
    found, wanted = (shortened(str(array[index])) for array in (got, expected))
    count = f"{np.count_nonzero(distances):,} of {distances.size:,}"
    return f"{count} differ beyond rounding; {place}it is {found}, not {wanted}"
