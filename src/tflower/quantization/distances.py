"""How far one model's outputs are from another's."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from tflower.ir import Array
from tflower.quantization.bench import Outputs
from tflower.quantization.samples import Call

Errors = dict[tuple[int, int], float]
"""By the number of the entry and of its output."""


def errors_of(calls: Sequence[Call], expected: Sequence[Outputs], got: Sequence[Outputs]) -> Errors:
    """For floats, the norm of the differences over that of the expected values. For any other
    type, the share of the elements that differ."""
    sums: dict[tuple[int, int], Array] = defaultdict(lambda: np.zeros(2))
    roots = {}
    for call, wanted, found in zip(calls, expected, got, strict=True):
        for place, (reference, array) in enumerate(zip(wanted, found, strict=True)):
            roots[call.callee, place] = 0.5 if reference.dtype.kind in "fc" else 1
            sums[call.callee, place] += _difference_and_size(reference, array)
    return {
        key: (difference / size if size else float(difference > 0)) ** roots[key]
        for key, (difference, size) in ((key, pair.tolist()) for key, pair in sums.items())
    }


def relative_error(pairs: Sequence[tuple[Array, Array]]) -> float:
    """As `errors_of`, for one output. Each pair has what is expected, and what was got."""
    expected, got = ([[pair[side]] for pair in pairs] for side in (0, 1))
    return errors_of([Call(0, [])] * len(pairs), expected, got)[0, 0]


def greatest(several: Iterable[Errors]) -> Errors:
    found: Errors = {}
    for errors in several:
        found |= {key: max(error, found.get(key, 0)) for key, error in errors.items()}
    return found


def worst(errors: Errors) -> float:
    return max(errors.values(), default=0.0)


def overall(errors: Errors) -> float:
    """Unlike the worst, it still tells models apart where one output is lost in both."""
    return math.hypot(*errors.values())


def _difference_and_size(expected: Array, got: Array) -> tuple[float, float]:
    """An output of another shape is wrong throughout."""
    if expected.dtype.kind not in "fc":
        count = max(expected.size, got.size)
        return (int(np.sum(expected != got)) if expected.shape == got.shape else count), count
    is_finite = np.isfinite(expected)
    reference = expected[is_finite].astype(np.result_type(expected, float))
    size = np.vdot(reference, reference).real
    if expected.shape != got.shape:
        return size or 1.0, size
    differences = got[is_finite] - reference
    difference = np.vdot(differences, differences).real
    return math.inf if math.isnan(difference) else difference, size
