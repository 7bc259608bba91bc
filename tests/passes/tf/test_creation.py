import pytest

from tests.harness import build, ops_of, tensor
from tflower.dialects import tf
from tflower.ir.types import F32
from tflower.rewrite import run_passes


def by_floor(x, noise, rate):
    return x / (1 - rate) * tf.Floor(noise + (1 - rate))


def by_comparison(x, noise, rate):
    return x / (1 - rate) * tf.Cast(tf.GreaterEqual(noise, rate), DstT=F32)


@pytest.mark.parametrize("dropout", [by_floor, by_comparison])
@pytest.mark.parametrize("rate", [0.0, 0.25])
def test_dropout_goes_only_if_it_keeps_everything(dropout, rate):
    module = build(
        lambda x: dropout(x, tf.RandomUniform(tf.Shape(x), dtype=F32), rate), tensor(4, 3)
    )
    run_passes(module, ["tf-canonicalize"])
    assert "RandomUniform" in ops_of(module) if rate else ops_of(module) == []
