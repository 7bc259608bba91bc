"""What convolution, pooling and image ops need on the way to any back end."""

from tflower.dialects.tf.layout import window_of
from tflower.ir import InvalidOp, Operation
from tflower.kernels.windows import Window
from tflower.passes.tf.data_format import in_format
from tflower.rewrite import Replacement, Unsupported


def run_in_nhwc(op: Operation) -> Replacement:
    """The same op in NHWC, between two transposes."""
    return in_format("NHWC", op)


def window_for(op: Operation) -> Window:
    try:
        return window_of(**op.attrs)
    except InvalidOp as problem:
        raise Unsupported(str(problem)) from None
