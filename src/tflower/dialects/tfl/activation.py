"""Activation functions, alone and fused into other ops."""

from typing import Any

from tflower.dialects.tfl.dialect import XNNPACK_RANK, BuiltinOp
from tflower.ir import Operation, Semantics
from tflower.kernels import activation as k
from tflower.kernels.checks import one_of_choices

elu = BuiltinOp("elu", "x", k.ELU, "f32")
gelu = BuiltinOp("gelu", "x", k.GELU, "f32", attributes={"approximate": False}, options="Gelu")
hard_swish = BuiltinOp("hard_swish", "x", k.HARD_SWISH, "f32")
leaky_relu = BuiltinOp(
    "leaky_relu", "x", k.LEAKY_RELU, "f32", attributes={"alpha": float}, options="LeakyRelu"
)
log_softmax = BuiltinOp("log_softmax", "x", k.LOG_SOFTMAX, "f32")
logistic = BuiltinOp("logistic", "x", k.SIGMOID, "f32")
relu = BuiltinOp("relu", "x", k.RELU, "f32")
relu6 = BuiltinOp("relu6", "x", k.RELU6, "f32")
relu_n1_to_1 = BuiltinOp("relu_n1_to_1", "x", k.RELU_N1_TO_1, "f32")
softmax = BuiltinOp(
    "softmax",
    "x",
    k.SOFTMAX,
    "f32",
    attributes={"beta": 1.0},
    options="Softmax",
    max_rank=XNNPACK_RANK,
)
tanh = BuiltinOp("tanh", "x", k.TANH, "f32")

FUSIBLE = {"RELU": relu, "RELU6": relu6, "RELU_N1_TO_1": relu_n1_to_1}
FUSED = {"fused_activation_function": "NONE"}


def then_activation(semantics: Semantics) -> Semantics:
    """The same op, with a `fused_activation_function` attribute that applies to its result."""
    infer, compute = semantics.infer, semantics.kernel
    assert infer and compute

    def infer_fused(*operands: Any, fused_activation_function: str, **attrs: Any) -> Any:
        return infer(*operands, **attrs)

    def kernel(*operands: Any, fused_activation_function: str, **attrs: Any) -> Any:
        result = compute(*operands, **attrs)
        if fused_activation_function == "NONE":
            return result
        activation = FUSIBLE[fused_activation_function].semantics.kernel
        assert activation
        return activation(result)

    def verify(op: Operation) -> None:
        one_of_choices(op.attrs["fused_activation_function"], ["NONE", *FUSIBLE], "activation")

    return semantics._replace(infer=infer_fused, kernel=kernel, verify=verify, size_operands=None)
