"""Where TensorFlow fails at run time, a kernel must not make up a value for folding to keep."""

import numpy as np
import pytest

from tests.harness import build, interpret, random
from tflower import Error
from tflower.dialects import tf


@pytest.mark.parametrize(
    ("body", "given", "reason"),
    [
        (lambda n: tf.FloorDiv(7, n), 0, "division by zero"),
        (lambda n: tf.FloorMod(7, n), 0, "division by zero"),
        (lambda n: tf.Div(-(2**31), n), -1, "overflow"),
        (lambda n: tf.Pow(2, n), -1, "negative"),
        (lambda n: tf.Gather(random(3), n), -1, "negative index"),
        (lambda n: tf.Gather(random(3), n), 3, "out of bounds"),
        (lambda n: tf.GatherNd(random(3), n), [-1], "negative index"),
        (lambda n: tf.Slice(random(3), n, [2]), [2], "cannot take 2 elements"),
        (lambda n: tf.SplitV(random(3), n, 0, num_split=2), [1, 1], "do not add up"),
        (lambda n: tf.Range(0, 3, n), 0, "step that is not 0"),
    ],
)
def test_kernel_fails(body, given, reason):
    operand = np.asarray(given, np.int32)
    with pytest.raises(Error, match=reason):
        interpret(build(body, operand), operand)
