"""Whether f16 can hold a constant."""

import numpy as np

from tflower.ir import Array, Dense
from tflower.ir.dense import derive
from tflower.ir.types import F16
from tflower.passes.quantize.grids import pieces

_LARGEST = float(np.finfo(np.float16).max)
_SMALLEST = 2.0**-18
"""Below this, rounding may take more than 1% of a value."""


def halved(constant: Dense) -> Dense:
    return derive("to f16", lambda x: x.astype(np.float16), [constant], F16, constant.shape)


def harm_of_halving(matrix: Array) -> str | None:
    """The elements of a row are summed, so small ones may be lost beside a large one."""
    for rows in pieces(matrix):
        sizes = np.abs(matrix[rows])
        if not sizes.max() <= _LARGEST:
            sizes[~np.isfinite(sizes)] = 1  # These are held as they are.
        peaks = sizes.max(1)
        if peaks.max() > _LARGEST:
            return f"float16 cannot hold a value as large as {peaks.max():.3g}"
        if (lost := peaks[(peaks > 0) & (peaks < _SMALLEST)]).size:
            return f"float16 cannot hold a value as small as {lost.max():.3g}"
    return None
