"""Recognising the scale that `tf.image.resize` computes from the sizes of its images."""

from tflower.dialects import tf
from tflower.ir import Operation, Val, Value
from tflower.kernels import resizing as k
from tflower.passes.tf.toolkit import TF_OPS
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


def _holds_as_floats(floats: Value, sizes: Value) -> bool:
    if floats.constant is not None:
        known = sizes.ints()  # Two equal sizes have become one scalar by now.
        return known is not None and bool((floats.constant.array() == known).all())
    cast = floats.defined_by(tf.Cast)
    return cast is not None and cast.operands[0] is sizes


@rules(tf.ScaleAndTranslate(Val.x, Val.size, tf.RealDiv(Val.new, tf.Cast(Val.old)), Val.shift))
def scale_by_ratio_of_sizes(
    op: Operation, x: Value, size: Value, new: Value, old: Value
) -> Replacement:
    """No shape then depends on floats, which shape refinement does not fold."""
    if x.shape is None or old.entries() != list(x.shape[1:3]) or not _holds_as_floats(new, size):
        return None
    resized: Value = k.scale_and_translate(
        TF_OPS, x, size, op.operands[2], op.operands[3], **op.attrs, scale_is_ratio=True
    )
    return resized
