import numpy as np
import pytest

from tests.harness import body_of, build, rewritten, tensor
from tflower.dialects import tf
from tflower.rewrite import run_passes


@pytest.mark.parametrize(
    ("axes", "left"), [(np.int32([]), []), ([1], ["Reshape"]), ([0, 1], ["Mean"]), (-1, ["Mean"])]
)
def test_a_reduction_of_one_element_goes(axes, left):
    assert rewritten("tf-canonicalize", lambda x: tf.Mean(x, axes), tensor(None, 1, 3)) == left


def test_axes_are_listed_once_and_in_order():
    module = build(lambda x: tf.Max(x, np.int64([-1, 0, 2])), tensor(2, 3, 4))
    run_passes(module, ["tf-canonicalize"])
    assert body_of(module).yielded[0].op.operands[1].ints() == (0, 2)
