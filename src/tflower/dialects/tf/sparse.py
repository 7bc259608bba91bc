"""Ops on a sparse tensor, which is a matrix of indices, their values, and its dense shape."""

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import declare_numeric
from tflower.kernels import sparse as k
from tflower.kernels.constant_shapes import exact_for_constants

SparseFillEmptyRows = declare(
    "SparseFillEmptyRows",
    "positions values shape default",
    exact_for_constants(k.SPARSE_FILL_EMPTY_ROWS),
    "output_indices output_values empty_row_indicator reverse_index_map",
)
SparseReshape = declare(
    "SparseReshape", "positions shape target", k.SPARSE_RESHAPE, "output_indices output_shape"
)
SparseTensorDenseMatMul = declare_numeric(
    "SparseTensorDenseMatMul",
    "positions values shape x",
    k.SPARSE_TENSOR_DENSE_MAT_MUL,
    adjoint_a=False,
    adjoint_b=False,
)
