import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf

WINDOW = {"ksize": (1, 2, 3, 1), "strides": (1, 2, 1, 1), "padding": "SAME"}
FIRST = {"ksize": (1, 1, 2, 3), "strides": (1, 1, 2, 1), "data_format": "NCHW"}
IMAGE = tensor(None, 5, 4, 3)


@pytest.mark.parametrize(
    ("op", "builtin"), [(tf.MaxPool, "MAX_POOL_2D"), (tf.AvgPool, "AVERAGE_POOL_2D")]
)
def test_pooling(op, builtin):
    assert builtins(lambda x: op(x, **WINDOW), IMAGE) == builtin
    assert builtins(lambda x: op(x, **WINDOW | FIRST), IMAGE) == f"TRANSPOSE {builtin} TRANSPOSE"


def test_explicit_padding_never_wins_the_maximum():
    attrs = WINDOW | {"padding": "EXPLICIT", "explicit_paddings": (0, 0, 1, 0, 2, 1, 0, 0)}
    negative = random(1, 5, 4, 2, low=-9, high=-1)
    assert builtins(lambda x: tf.MaxPool(x, **attrs), negative) == "PADV2 MAX_POOL_2D"


def test_a_volume_is_pooled_only_along_the_axes_that_need_it():
    window = {"ksize": (1, 1, 2, 2, 1), "strides": (1, 1, 2, 2, 1), "padding": "SAME"}
    ops = builtins(lambda x: tf.MaxPool3D(x, **window), tensor(None, 2, 3, 4, 2))
    assert ops == "RESHAPE MAX_POOL_2D RESHAPE"


def test_a_window_whose_positions_could_overflow_is_refused():
    window = {"ksize": (1, 2**40, 1, 1), "strides": (1,) * 4, "padding": "SAME"}
    reason = refusal(lambda x: tf.MaxPoolWithArgmax(x, **window), IMAGE)
    assert "its window is too large" in reason


@pytest.mark.parametrize(("height", "pools"), [(5, 2), (None, 2), (9, 1)])
def test_an_average_over_more_than_the_height_is_right_on_xnnpack(height, pools):
    window = {"ksize": (1, 7, 3, 1), "strides": (1, 2, 2, 1), "padding": "SAME"}
    call = [random(2, height or 5, 4, 3)]
    ops = builtins(lambda x: tf.AvgPool(x, **window), tensor(2, height, 4, 3), calls=[call])
    assert ops.count("AVERAGE_POOL_2D") == pools
