import numpy as np

from tests.harness.xla import exported
from tflower.dialects import tf


def test_where_converts_if_its_count_is_declared():
    def body(condition):
        found = tf.Where(condition)
        found.refine((3, 2))
        return found

    assert "sort" in exported(body, np.array([[False, True, False], [True, False, True]]))
