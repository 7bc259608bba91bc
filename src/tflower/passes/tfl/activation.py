"""Recognising activations, and fusing them into the op before."""

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Const, Dense, OpDef, Operation, Val, Value, one_of
from tflower.passes.constants import keeps_shape, scalar
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import Replacement, RuleSet

PLAIN = {"fused_activation_function": "NONE"}
"""In a pattern: the op applies no activation."""


def is_plain(op: Operation) -> bool:
    """The same test, for an op that a rule has found by itself."""
    return op.attrs.items() >= PLAIN.items()


def activated(op: Operation, x: Value) -> Value:
    """`x` after the activation that is fused into `op`."""
    activation = tfl.FUSIBLE.get(op.attrs["fused_activation_function"])
    return activation(x) if activation else x


rules = RuleSet(tfl.DIALECT)

_ACTIVATION = one_of(*tfl.FUSIBLE.values())
_FUSED_NAMES: dict[OpDef, str] = {definition: name for name, definition in tfl.FUSIBLE.items()}
_CLAMPS: dict[tuple[float | None, float | None], OpDef] = {
    (0, 6): tfl.relu6,
    (-1, 1): tfl.relu_n1_to_1,
}
_TAKES_ACTIVATION = one_of(
    tfl.conv_2d,
    tfl.depthwise_conv_2d,
    tfl.transpose_conv,
    tfl.conv_3d,
    tfl.conv_3d_transpose,
    tfl.fully_connected,
    tfl.average_pool_2d,
    tfl.max_pool_2d,
    tfl.add,
    tfl.sub,
    tfl.mul,
    tfl.div,
)


@rules(_ACTIVATION(_TAKES_ACTIVATION(**PLAIN).once().named("producer")))
def fuse_activation(op: Operation, producer: Operation) -> Replacement:
    if not LITERT.accepts(producer):
        return None
    name = _FUSED_NAMES[op.definition]
    return producer.rebuild(*producer.operands, fused_activation_function=name)


@rules(
    _ACTIVATION(
        one_of(tfl.reshape, tfl.transpose)(
            _TAKES_ACTIVATION(**PLAIN).once().named("producer"), Val.how
        )
        .once()
        .named("move")
    )
)
def activate_before_moving(
    op: Operation, producer: Operation, move: Operation, how: Value
) -> Replacement:
    return move.rebuild(op.rebuild(producer.result), how)


@rules(
    tfl.maximum(tfl.minimum(Val.inner, Const.high).once(), Const.low),
    tfl.minimum(tfl.maximum(Val.inner, Const.low).once(), Const.high),
)
def clamp_as_relu(inner: Value, low: Dense, high: Dense) -> Replacement:
    activation = _CLAMPS.get((scalar(low), scalar(high)))
    fits = keeps_shape(inner, low) and keeps_shape(inner, high)
    return activation(inner) if activation and fits else None


@rules(tfl.maximum(Val.inner, Const.low))
def maximum_as_relu(inner: Value, low: Dense) -> Replacement:
    return tfl.relu(inner) if scalar(low) == 0 and keeps_shape(inner, low) else None


@rules(tfl.minimum(tfl.relu(Val.inner).once(), Const.high))
def capped_relu_as_relu6(inner: Value, high: Dense) -> Replacement:
    return tfl.relu6(inner) if scalar(high) == 6 and keeps_shape(inner, high) else None


@rules(
    tfl.minimum(
        _TAKES_ACTIVATION(fused_activation_function="RELU").once().named("producer"), Const.high
    )
)
def cap_fused_relu(producer: Operation, high: Dense) -> Replacement:
    if scalar(high) != 6 or not keeps_shape(producer.result, high) or not LITERT.accepts(producer):
        return None
    return producer.rebuild(*producer.operands, fused_activation_function="RELU6")


@rules(tfl.maximum(Val.inner, tfl.mul(Val.inner, Const.slope, **PLAIN).once()))
def maximum_as_leaky_relu(inner: Value, slope: Dense) -> Replacement:
    alpha = scalar(slope)
    if alpha is None or not 0 < alpha < 1 or not keeps_shape(inner, slope):
        return None
    return tfl.leaky_relu(inner, alpha=alpha)


_NEGATIVE_PART = tfl.relu(tfl.neg(Val.inner).once()).once()


@rules(
    tfl.add(tfl.relu(Val.inner).once(), tfl.mul(_NEGATIVE_PART, Const.k, **PLAIN).once(), **PLAIN)
)
def use_prelu(inner: Value, k: Dense) -> Replacement:
    """relu(x) + k * relu(-x), as Keras has it. The slopes may not vary along the batch."""
    if not inner.rank or not keeps_shape(inner, k) or not np.isfinite(k.bound()):
        return None
    batch, *sizes = (1,) * (inner.rank - len(k.shape)) + k.shape
    return tfl.prelu(inner, k.scaled(np.array(-1)).reshape(sizes)) if batch == 1 and sizes else None
