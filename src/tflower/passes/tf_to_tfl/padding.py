"""Lowering ops that add a border."""

from tflower.dialects import tf, tfl
from tflower.ir import Const, Dense, Val, Value
from tflower.passes.tf.elementwise import is_splat_of
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


@prepare(tf.PadV2(Val.x, Val.paddings, Const.border))
def pad_with_zero_as_pad(x: Value, paddings: Value, border: Dense) -> Replacement:
    return tf.Pad(x, paddings) if is_splat_of(border, 0) else None


lower_directly(legalize, {tf.Pad: tfl.pad, tf.PadV2: tfl.padv2, tf.MirrorPad: tfl.mirror_pad})
