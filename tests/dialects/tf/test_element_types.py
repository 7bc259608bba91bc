"""Types that TensorFlow's ops do not take, and that a lowering would stumble over."""

import numpy as np
import pytest

from tflower.dialects import tf
from tflower.ir import InvalidOp, Value
from tflower.ir.types import C64, F32, I32, STRING, VARIANT

VECTOR, ROWS, BOXES = Value(F32, (3,)), Value(F32, (1, 3)), Value(F32, (3, 4))
ITEMS = Value(VARIANT, ())
WINDOW = {"rates": (1,) * 4, "strides": (1,) * 4, "padding": "SAME"}


@pytest.mark.parametrize(
    "definition, operands, attrs, message",
    [
        (tf.Shape, [VECTOR], {"out_type": STRING}, "out_type must be of integers"),
        (tf.ShapeN, [VECTOR], {"out_type": STRING}, "out_type must be of integers"),
        (tf.Size, [VECTOR], {"out_type": C64}, "out_type must be of integers"),
        (tf.ListDiff, [VECTOR, VECTOR], {"out_idx": STRING}, "out_idx must be of integers"),
        (tf.LowerBound, [ROWS, ROWS], {"out_type": F32}, "out_type must be of integers"),
        (tf.TensorListSplit, [VECTOR, -1, Value(C64, (2,))], {}, "lengths must be of integers"),
        (tf.TensorListSetItem, [ITEMS, 0.5, VECTOR], {}, "index must be of integers"),
        (tf.NonMaxSuppression, [BOXES, Value(I32, (3,)), 2], {}, "scores must be of floats"),
        (tf.NonMaxSuppressionV2, [BOXES, VECTOR, 2, Value(C64, ())], {}, "threshold must be of"),
        (tf.Dilation2D, [Value(C64, (1,) * 4), Value(C64, (1,) * 3)], WINDOW, "not defined for"),
        (tf.Cast, [Value(STRING, ())], {"DstT": F32}, "cannot cast"),
        (tf.SparseToDense, [[0], Value(I32, ()), 1, 0], {}, "shape must have rank 1"),
        (tf.Sum, [VECTOR, np.zeros(2000, np.int32)], {}, "over 1,024 axes"),
    ],
)
def test_the_verifier_refuses(definition, operands, attrs, message):
    op = definition.build(operands, attrs)
    with pytest.raises(InvalidOp, match=message):
        definition.semantics.verify(op)
