"""The gradients of elementwise functions and of a bias, in arithmetic."""

from collections.abc import Callable

from tflower.dialects import tf
from tflower.dialects.tf.layout import axes_beside_channels
from tflower.dialects.tf.sizes import ranked_shape
from tflower.ir import OpDef, Operation, Value
from tflower.kernels.activation import SELU_ALPHA, SELU_SCALE
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_Formula = Callable[[Value, Value], Value]


def _masked(dy: Value, passes: Value) -> Value:
    return dy * tf.Cast(passes, DstT=dy.element)


_OF_POWERS: dict[OpDef, _Formula] = {
    tf.SqrtGrad: lambda y, dy: tf.Xdivy(dy * 0.5, y),
    tf.RsqrtGrad: lambda y, dy: tf.MulNoNan(y * y * y * -0.5, dy),
    **dict.fromkeys((tf.ReciprocalGrad, tf.InvGrad), lambda y, dy: tf.MulNoNan(-y * y, dy)),
}
_OF_ACTIVATIONS: dict[OpDef, _Formula] = {
    tf.SigmoidGrad: lambda y, dy: dy * y * tf.Sub(1, y),
    tf.TanhGrad: lambda y, dy: dy * tf.Sub(1, y * y),
    tf.ReluGrad: lambda dy, x: _masked(dy, tf.Greater(x, 0)),
    tf.Relu6Grad: lambda dy, x: _masked(dy, tf.LogicalAnd(tf.Greater(x, 0), tf.Less(x, 6))),
    tf.EluGrad: lambda dy, y: tf.SelectV2(tf.Less(y, 0), (y + 1) * dy, dy),
    tf.SeluGrad: lambda dy, y: (
        dy * tf.SelectV2(tf.Less(y, 0), y + SELU_SCALE * SELU_ALPHA, SELU_SCALE)
    ),
    tf.SoftplusGrad: lambda dy, x: dy * tf.Sigmoid(x),
    tf.SoftsignGrad: lambda dy, x: dy / tf.Square(tf.Abs(x) + 1),
}


@rules(*_OF_POWERS)
def multiply_by_conjugate_slope(op: Operation, y: Value, dy: Value) -> Replacement:
    return _OF_POWERS[op.definition](tf.Conj(y), dy)


@rules(*_OF_ACTIVATIONS)
def expand_gradient_of_activation(op: Operation) -> Replacement:
    return _OF_ACTIVATIONS[op.definition](*op.operands)


@rules(tf.LeakyReluGrad)
def expand_leaky_relu_grad(dy: Value, x: Value, alpha: float) -> Replacement:
    return tf.SelectV2(tf.Greater(x, 0), dy, dy * alpha)


@rules(tf.BiasAddGrad)
def add_up_each_channel(dy: Value, data_format: str) -> Replacement:
    return tf.Sum(dy, list(axes_beside_channels(data_format, len(ranked_shape(dy)))))
