"""Questions that the optimising rules ask about constants."""

import numpy as np

from tflower.ir import Array, Dense, Shape, Value, dense
from tflower.ir.dense import SMALL
from tflower.ir.types import BOOL, F32, I32
from tflower.ir.views import View, view_of, without_reshapes
from tflower.kernels.checks import broadcast

_LARGEST = float(np.finfo(np.float32).max)
# Moving a factor beyond this could take the terms of a sum out of range.
_MOST_RESCALING = 2.0**40


def scalar(constant: Dense) -> float | None:
    """The number that every element of a float constant is."""
    value = constant.splat() if constant.element is F32 else None
    return None if value is None else float(value)


def only_number(constant: Dense) -> float | None:
    """The number that every element is, for a constant of floats, integers or booleans."""
    element = constant.element
    value = constant.splat() if element.is_float or element.is_integer or element is BOOL else None
    return None if value is None else float(value)


def keeps_shape(x: Value, other: Dense) -> bool:
    """Whether `x` provably has the shape of its broadcast with `other`."""
    return not other.shape or (x.shape is not None and broadcast(x.shape, other.shape) == x.shape)


def per_channel(constant: Dense, shape: Shape | None) -> Array | None:
    """A float constant as a vector along the last axis of `shape`, if it broadcasts as one."""
    if not shape or constant.element is not F32 or len(constant.shape) > len(shape):
        return None
    channels = shape[-1]
    last = constant.shape[-1] if constant.shape else 1
    if not isinstance(channels, int) or constant.size != last or last not in (1, channels):
        return None
    return np.broadcast_to(constant.array().reshape(last), channels)


def is_ordinary(magnitude: float) -> bool:
    return 1 / _MOST_RESCALING <= magnitude <= _MOST_RESCALING


def scales_safely(constant: Dense, factors: Array) -> bool:
    """Whether the factors are of ordinary size, and multiplying by them overflows no element."""
    largest = float(np.abs(factors).max(initial=0))
    if not is_ordinary(largest):
        return False
    return largest <= 1 or largest * constant.bound() <= _LARGEST


def times_vector(matrix: Dense, vector: Array) -> Array:
    """`matrix @ vector` of floats, in one read of what the matrix is made from."""
    source = without_reshapes(matrix)
    with np.errstate(all="ignore"):
        return _times_vector(view_of(source if source.shape == matrix.shape else matrix), vector)


def _times_vector(view: View, vector: Array) -> Array:
    """A factor for each column goes into the vector, and one for each row into the result."""
    values, by_row = view.values, np.ones(len(view.values), vector.dtype)
    for factors in view.factors:
        if not factors.strides[1]:
            by_row = by_row * factors[:, 0]
        elif not factors.strides[0]:
            vector = vector * factors[0]
        else:
            values = values * factors
    product: Array = (values @ vector) * by_row
    return product


def reciprocal(values: Array) -> Array | None:
    """1 / values, if each is a normal number: a subnormal one has lost precision."""
    with np.errstate(all="ignore"):
        inverse: Array = 1 / values
    normal = np.isfinite(inverse) & (np.abs(inverse) >= np.finfo(np.float32).tiny)
    return inverse if normal.all() else None


def is_small(constant: Dense) -> bool:
    return constant.size <= SMALL


def as_i32(indices: Value) -> Value | Dense | None:
    """None unless they are i32 already, or a constant that fits."""
    if indices.element is I32:
        return indices
    if indices.constant is None:
        return None
    if not is_small(indices.constant) and indices.constant.splat() is not None:
        return None  # It may claim any size.
    wide = indices.constant.array()
    narrow = wide.astype(np.int32)
    return dense(narrow) if (narrow == wide).all() else None
