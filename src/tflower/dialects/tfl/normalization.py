"""Local response normalisation."""

from tflower.dialects.tfl.dialect import BuiltinOp
from tflower.ir import Semantics
from tflower.kernels import normalization as k

local_response_normalization = BuiltinOp(
    "local_response_normalization",
    "x",
    Semantics(k.infer_local_response, k.local_response),
    "f32",
    attributes={"radius": int, "bias": float, "alpha": float, "beta": float},
    options="LocalResponseNormalization",
)
