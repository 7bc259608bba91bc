import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins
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
