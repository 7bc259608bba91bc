"""Whether f16 can hold a constant."""

from collections.abc import Sequence

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Array, Dense
from tflower.ir.dense import derive
from tflower.ir.types import F16, F32
from tflower.passes.quantize.grids import NEGLIGIBLE, noise_share, pieces
from tflower.passes.quantize.layers import as_matrix, layer_of
from tflower.passes.quantize.weights import Kind, Reading

_LARGEST = float(np.finfo(np.float16).max)
_SMALLEST = 2.0**-18
"""Below this, rounding may take more than 1% of a value."""
_EVERY_WHOLE_NUMBER = 2048
_SAMPLED = 4093


def halved(constant: Dense) -> Dense:
    return derive("to f16", lambda x: x.astype(np.float16), [constant], F16, constant.shape)


def noise_of_halving(constant: Dense) -> float:
    some = constant.array().flat[:: constant.size // _SAMPLED + 1]
    some = some[np.isfinite(some)]
    return noise_share(some, some.astype(np.float16))


def loses_columns(matrix: Array) -> bool:
    return bool(np.maximum(matrix.max(0), -matrix.min(0)).min() < _SMALLEST)


def harm_of_halving(constant: Dense, readers: Sequence[Reading]) -> str | None:
    """In a row that is summed, small elements may be lost beside a large one. Others all count."""
    values, first = constant.array(), readers[0]
    are_weights = all(reader.kind is not Kind.OTHER for reader in readers)
    if are_weights:
        peaks = _peaks(as_matrix(values, first.axis))
    elif values.ndim > 1 and all(r.op.definition in (tfl.add, tfl.sub) for r in readers):
        peaks = _peaks(values.reshape(-1, values.shape[-1]))
    else:
        peaks = _peaks(values.reshape(-1, 1))
    largest = peaks.max()
    if largest > _LARGEST:
        return f"float16 cannot hold a value as large as {largest:.3g}"
    is_lost = (peaks > (NEGLIGIBLE * largest if are_weights else 0)) & (peaks < _SMALLEST)
    if are_weights and largest >= _SMALLEST and len(readers) == 1 and (layer := layer_of(first.op)):
        is_lost &= abs(layer.bias()) < _SMALLEST / np.finfo(np.float16).eps
    if is_lost.any():
        return f"float16 cannot hold a value as small as {peaks[is_lost].max():.3g}"
    if are_weights:
        return None
    is_compared = any(x.element is not F32 for reader in readers for x in reader.op.results)
    is_counted = largest > _EVERY_WHOLE_NUMBER and (values == np.rint(values)).all()
    if (is_compared or is_counted) and not np.array_equal(values.astype(np.float16), values, True):
        return "float16 would round values that have to be exact"
    return None


def _peaks(matrix: Array) -> Array:
    """Of the finite elements of each row. The others are held as they are."""
    peaks = np.empty(len(matrix), np.float32)
    for rows in pieces(matrix):
        sizes = np.abs(matrix[rows])
        peaks[rows] = sizes.max(1)
        if not np.isfinite(peaks[rows]).all():
            peaks[rows] = sizes.max(1, where=np.isfinite(sizes), initial=0)
    return peaks
