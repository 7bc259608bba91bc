"""Bringing fake quantization next to the op that uses the quantized values."""

from tflower.dialects import tf
from tflower.ir import Operation, Val, Value, one_of
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

_FAKE_QUANT = tf.FakeQuantWithMinMaxVars(Val.source, Val.low, Val.high).named("fake")


@prepare(one_of(tf.Transpose, tf.Reshape)(_FAKE_QUANT, Val.how))
def rearrange_before_fake_quant(
    op: Operation, fake: Operation, source: Value, low: Value, high: Value, how: Value
) -> Replacement:
    """A weight is then rearranged at conversion time. Ranges per channel tie an op to its axis."""
    moved = op.rebuild(source, how)
    moved.refine(op.result.shape)
    result = fake.rebuild(moved, low, high)
    assert result.op
    result.op.location, result.op.extra = fake.location, fake.extra
    return result
