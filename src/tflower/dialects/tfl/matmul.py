"""Matrix products."""

from typing import Any

from tflower.dialects.tfl.activation import FUSED, then_activation
from tflower.dialects.tfl.convolution import check_bias
from tflower.dialects.tfl.dialect import XNNPACK_RANK, BuiltinOp
from tflower.ir import UNKNOWN, Array, Inferred, InvalidOp, Semantics, Value
from tflower.ir.sizes import differ, product, show_shape
from tflower.kernels import matmul as k
from tflower.kernels.checks import equal_size, of_rank, require, same_element


def _infer_fully_connected(x: Value, weights: Value, bias: Value, keep_num_dims: bool) -> Inferred:
    """Without `keep_num_dims`, the input is first reshaped to rows as long as the weights'."""
    element = same_element(x, weights, bias)
    outputs, inputs = of_rank(weights, 2, "weights")
    require(inputs != 0, "its weights have no columns")
    check_bias(bias, outputs)
    if x.shape is None:
        return element, None if keep_num_dims else (UNKNOWN, outputs)
    if keep_num_dims:
        require(x.shape, "its input must not be a scalar")
        equal_size(x.shape[-1], inputs, "the last sizes of the input and the weights")
        return element, (*x.shape[:-1], outputs)
    rows = product(x.shape) // inputs
    if differ(rows * inputs, product(x.shape)):
        raise InvalidOp(f"cannot cut {show_shape(x.shape)} into rows of {inputs}")
    return element, (rows, outputs)


def _fully_connected(x: Array, weights: Array, bias: Array | None, keep_num_dims: bool) -> Any:
    result = (x if keep_num_dims else x.reshape(-1, weights.shape[1])) @ weights.T
    return result if bias is None else result + bias


fully_connected = BuiltinOp(
    "fully_connected",
    "x weights bias?",
    then_activation(Semantics(_infer_fully_connected, _fully_connected)),
    "f32",
    attributes={"keep_num_dims": False, **FUSED},
    options="FullyConnected",
    max_rank=XNNPACK_RANK,
    version=lambda op: 5 if op.attrs["keep_num_dims"] else 1,
)
batch_matmul = BuiltinOp(
    "batch_matmul",
    "x y",
    k.BATCH_MATMUL,
    "f32",
    attributes={"adj_x": False, "adj_y": False},
    options="BatchMatMul",
    max_rank=5,
)
