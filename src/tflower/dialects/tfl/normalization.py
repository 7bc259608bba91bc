"""Normalisation along the channels."""

from tflower.dialects.tfl.activation import FUSED, then_activation
from tflower.dialects.tfl.dialect import BuiltinOp
from tflower.dialects.tfl.schemes import MOST_PRODUCTS, Scheme
from tflower.ir import Operation, Semantics
from tflower.kernels import normalization as k
from tflower.kernels.checks import FLOATS, only_for
from tflower.kernels.elementwise import infer_like_input

LEAST_NORM = 1e-6
"""What L2_NORMALIZATION divides by in place of a smaller norm."""


def _l2_rejection(op: Operation) -> str | None:
    if op.attrs["fused_activation_function"] != "NONE":
        return "takes no activation"
    return "does not take a scalar" if op.operands[0].rank == 0 else None


def _squares_limit(op: Operation) -> str | None:
    count = (op.result.shape or (1,))[-1]
    overflows = isinstance(count, int) and count > MOST_PRODUCTS
    return f"could overflow in a sum of more than {MOST_PRODUCTS} squares" if overflows else None


_L2_NORMALIZE = Semantics(infer_like_input, lambda x: k.l2_normalize(x, LEAST_NORM))

l2_normalization = BuiltinOp(
    "l2_normalization",
    "x",
    then_activation(only_for(FLOATS, _L2_NORMALIZE)),
    "f32",
    also="qui8 qi8:2",
    attributes=FUSED,
    options="L2Norm",
    like_result="x",
    max_rank=4,
    rejects=_l2_rejection,
    quantized=Scheme(widths=(8,), fixed={8: (1 / 128, 0)}, limit=_squares_limit),
)
local_response_normalization = BuiltinOp(
    "local_response_normalization",
    "x",
    only_for(FLOATS, Semantics(k.infer_local_response, k.local_response)),
    "f32",
    attributes={"radius": int, "bias": float, "alpha": float, "beta": float},
    options="LocalResponseNormalization",
    like_result="x",
)
