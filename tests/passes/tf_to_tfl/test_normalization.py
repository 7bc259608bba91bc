import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tests.harness.quantizing import quantized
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


def test_inference_gives_back_the_statistics_that_it_took():
    def body(x):
        y, mean, variance, *_ = normalized(x, is_training=False)
        return y * mean + variance

    assert builtins(body, IMAGE).split()[0] == "MUL"


def test_the_last_reserve_space_is_refused():
    assert "last reserve space is used" in refusal(lambda x: normalized(x)[5], IMAGE)


@pytest.mark.parametrize("attrs", [{"depth_radius": 1, "alpha": 1e-4}, {"depth_radius": 2}])
def test_local_response(attrs):
    assert builtins(lambda x: tf.LRN(x, **attrs), IMAGE) == "LOCAL_RESPONSE_NORMALIZATION"


@pytest.mark.parametrize("shape", [(1, 1, 1, 6), (None,) * 4])
@pytest.mark.parametrize("beta", [0.5, 0.75, 1.0])
def test_one_large_channel_leaves_the_local_response_of_others_alone(shape, beta):
    image = np.float32([[[[30001, 0.3, 0.7, 0.2, 0.9, 0.4]]]])
    check_conversion(
        lambda x: tf.LRN(x, depth_radius=1, beta=beta), tensor(*shape), calls=[[image]]
    )


def test_a_local_response_is_not_taken_apart_for_integers():
    result = quantized(tf.LRN, tensor(1, 2, 2, 20), samples=[[random(1, 2, 2, 20)]])
    assert [layer.kind for layer in result.report.layers] == ["LOCAL_RESPONSE_NORMALIZATION"]
