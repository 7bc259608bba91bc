"""Lowering Fourier transforms. The one builtin is for real signals, and powers of two."""

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import ranked_shape
from tflower.dialects.tfl.signal import rfft2d_takes
from tflower.ir import Operation, Value
from tflower.passes.tf.signal import TRANSFORMS, expanded
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


def _has_builtin(op: Operation) -> bool:
    return op.definition in (tf.RFFT, tf.RFFT2D) and rfft2d_takes(op.operands[1].ints())


@prepare(*TRANSFORMS)
def expand_transform(op: Operation) -> Replacement:
    return None if _has_builtin(op) else expanded(op)


@legalize(tf.RFFT)
def transform_as_one_row(op: Operation, x: Value, fft_length: Value) -> Replacement:
    lengths = fft_length.ints()
    if not (lengths and _has_builtin(op)):
        return None
    axis = len(ranked_shape(x)) - 1
    return tf.Squeeze(tfl.rfft2d(tf.ExpandDims(x, axis), [1, *lengths]), squeeze_dims=(axis,))


@legalize(tf.RFFT2D)
def lower_rfft2d(op: Operation, x: Value, fft_length: Value) -> Replacement:
    return tfl.rfft2d(x, fft_length) if _has_builtin(op) else None
