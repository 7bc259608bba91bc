"""Ops that replace or change a slice or some rows of a tensor."""

from tflower.dialects.tf.dialect import declare
from tflower.kernels import scatter
from tflower.kernels import updating as k
from tflower.kernels.slicing import MASKS

InplaceAdd = declare("InplaceAdd", "x rows updates", k.on_wrapped_rows(scatter.TENSOR_SCATTER_ADD))
InplaceSub = declare("InplaceSub", "x rows updates", k.on_wrapped_rows(scatter.TENSOR_SCATTER_SUB))
InplaceUpdate = declare(
    "InplaceUpdate", "x rows updates", k.on_wrapped_rows(scatter.TENSOR_SCATTER_UPDATE)
)
TensorStridedSliceUpdate = declare(
    "TensorStridedSliceUpdate", "x begin end strides update", k.STRIDED_SLICE_UPDATE, "", **MASKS
)
