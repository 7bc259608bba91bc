import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf

WINDOW = {"strides": (1, 1, 1, 1), "padding": "SAME"}


def normalised(x):
    channels = x.shape[-1]
    return tf.Relu(x * random(channels) + random(channels))


def test_a_batch_norm_before_a_convolution_is_one_op():
    converted = check_conversion(
        lambda x: tf.Conv2D(normalised(x), random(1, 1, 32, 4), **WINDOW), tensor(None, 6, 6, 32)
    )
    assert converted.ops == ["DEPTHWISE_CONV_2D", "CONV_2D"]


def test_a_batch_norm_before_anything_else_stays():
    assert check_conversion(normalised, tensor(4, 6, 6, 32)).ops == ["MUL", "ADD"]


@pytest.mark.parametrize("apply", [tf.AddV2, tf.Sub, tf.Mul, tf.RealDiv])
@pytest.mark.parametrize(
    ("shape", "run"),
    [((1, 20, 20, 3), 60), ((None, 20, 20, 3), 60), ((1, 4, 4, 3), 3), ((9, 40, None, 3), 3)],
)
def test_a_constant_for_each_colour_spans_a_row(apply, shape, run):
    converted = check_conversion(lambda x: apply(x, random(3, low=1, high=2)), tensor(*shape))
    graph = converted.model.subgraphs[0]
    (op,) = graph.operators
    assert graph.tensors[op.inputs[1]].shape.prod() == run
