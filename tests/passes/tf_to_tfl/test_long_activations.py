import math

import numpy as np
import pytest

from tests.harness import tensor
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf

X = tensor(None, 8)


def tanh_gelu(x, cubic=0.044715, cube=lambda x: tf.Pow(x, 3.0)):
    return x * 0.5 * (tf.Tanh((x + cube(x) * cubic) * math.sqrt(2 / math.pi)) + 1)


@pytest.mark.parametrize(
    "body",
    [
        lambda x: x * 0.5 * (tf.Erf(x / math.sqrt(2)) + 1),
        lambda x: x * (tf.Erf(x * math.sqrt(0.5)) * 0.5 + 0.5),
        lambda x: (x + x * tf.Erf(x / math.sqrt(2))) / 2,
        lambda x: x * 0.5 + x * 0.5 * tf.Erf(x / math.sqrt(2)),
        lambda x: x * 0.5 * tf.Erfc(-x * math.sqrt(0.5)),
        tanh_gelu,
        lambda x: tanh_gelu(x, cube=lambda x: tf.Square(x) * x),
    ],
)
def test_gelu(body):
    assert builtins(body, X) == "GELU"


@pytest.mark.parametrize(
    "body", [lambda x: x * tf.Relu6(x + 3) / 6, lambda x: tf.Relu6(x + 3) * 0.16667 * x]
)
def test_hard_swish(body):
    assert builtins(body, X) == "HARD_SWISH"


@pytest.mark.parametrize(
    "body",
    [
        lambda x: tanh_gelu(x, cubic=0.0447),
        lambda x: tanh_gelu(x, cube=tf.Square),
        lambda x: x * tf.Relu6(x + 2.9) / 6,
        lambda x: x * tf.Relu6(x + 3) * 0.167,
        lambda x: tf.Abs(x) * tf.Relu6(x + 3) / 6,
        lambda x: x * tf.Relu6(x + np.full((2, 1, 1), 3, np.float32)) / 6,
    ],
)
def test_near_misses_stay_arithmetic(body):
    assert not {"GELU", "HARD_SWISH"} & {*builtins(body, X).split()}


def test_erf_with_another_scale_is_no_gelu():
    assert "GELU" not in builtins(lambda x: x * 0.5 * (tf.Erf(x * 0.7) + 1), X)
