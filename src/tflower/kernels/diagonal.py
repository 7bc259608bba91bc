"""Ops that read or write the diagonals of matrices."""

import numpy as np

from tflower.ir import Array, Inferred, Semantics, Value
from tflower.kernels.checks import (
    as_shape,
    same_element,
)
from tflower.kernels.scatter import at_least_rank


def _infer_matrix_diag(diagonal: Value) -> Inferred:
    at_least_rank(diagonal, 1, "input")
    shape = diagonal.shape
    return diagonal.element, None if shape is None else as_shape((*shape, shape[-1]))


def _matrix_diag(diagonal: Array) -> Array:
    zeros = np.zeros((*diagonal.shape, diagonal.shape[-1]), diagonal.dtype)
    return _matrix_set_diag(zeros, diagonal)


def _infer_matrix_set_diag(x: Value, diagonal: Value) -> Inferred:
    at_least_rank(x, 2, "input")
    return same_element(x, diagonal), x.shape


def _matrix_set_diag(x: Array, diagonal: Array) -> Array:
    result, places = x.copy(), np.arange(min(x.shape[-2:]))
    result[..., places, places] = diagonal.reshape(*x.shape[:-2], len(places))
    return result


MATRIX_DIAG = Semantics(_infer_matrix_diag, _matrix_diag)
MATRIX_SET_DIAG = Semantics(_infer_matrix_set_diag, _matrix_set_diag)
