"""Building a cast only where one is needed."""

from tflower.dialects import tf
from tflower.ir import ElementType, Value


def cast_to(x: Value, element: ElementType) -> Value:
    return x if x.element is element else tf.Cast(x, DstT=element)
