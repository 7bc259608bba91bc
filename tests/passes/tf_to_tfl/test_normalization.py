import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf

IMAGE = tensor(None, 3, 2, 3)


def normalized(x, op=tf.FusedBatchNormV3, **attrs):
    vectors = random(3), random(3), random(3), random(3, low=0.1, high=2)
    return op.build([x, *vectors], attrs).results


@pytest.mark.parametrize("op", [tf.FusedBatchNorm, tf.FusedBatchNormV2, tf.FusedBatchNormV3])
@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_inference(op, layout):
    ops = builtins(lambda x: normalized(x, op, is_training=False, data_format=layout)[0], IMAGE)
    assert ops == "MUL ADD"


def test_training_takes_statistics_from_the_input():
    assert builtins(lambda x: normalized(x)[0], IMAGE).split().count("MEAN") == 2


def test_statistics_as_outputs_are_refused():
    assert "batch statistics are used" in refusal(lambda x: normalized(x)[:2], IMAGE)


def test_local_response():
    assert builtins(lambda x: tf.LRN(x, depth_radius=1), IMAGE) == "LOCAL_RESPONSE_NORMALIZATION"
