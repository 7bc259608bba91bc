import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf, tfl
from tflower.pipelines import TO_TFLITE, for_integers


def depthwise(height, width, channels=8, multiplier=1, stride=1, gap=1, padding="SAME"):
    weights, bias = random(height, width, channels, multiplier), random(channels * multiplier)
    window = {"strides": (1, stride, stride, 1), "dilations": (1, gap, gap, 1), "padding": padding}
    return lambda x: tf.Relu(tf.DepthwiseConv2dNative(x, weights, **window) + bias)


def windows_of(converted):
    graph = converted.model.subgraphs[0]
    ops = zip(graph.operators, converted.ops, strict=True)
    filters = [graph.tensors[op.inputs[1]] for op, name in ops if name == "DEPTHWISE_CONV_2D"]
    return [int(np.prod(weights.shape[1:3])) for weights in filters]


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize(("stride", "gap"), [(1, 1), (1, 2), (2, 1)])
@pytest.mark.parametrize("size", [(7, 7), (1, 31), (1, 32), (6, 6), (9, 4), (2, 13), (13, 13)])
def test_a_wide_window_is_split_and_loses_no_tap(size, stride, gap, padding):
    body = depthwise(*size, stride=stride, gap=gap, padding=padding)
    calls = [[random(1, *(n * gap + extra for n in size), 8)] for extra in (0, 3)]
    windows = windows_of(check_conversion(body, tensor(1, None, None, 8), calls=calls))
    assert sum(windows) == size[0] * size[1]
    assert max(windows) <= 25 or (stride, padding) == (2, "SAME")


def test_seven_by_seven_takes_three_windows_and_no_other_copy():
    converted = check_conversion(depthwise(7, 7), tensor(1, 4, 5, 8))
    assert sorted(converted.ops) == ["ADD"] * 2 + ["DEPTHWISE_CONV_2D"] * 3


@pytest.mark.parametrize(
    ("size", "channels", "multiplier"), [(5, 8, 1), (7, 3, 1), (7, 8, 2), (7, 4, 2)]
)
def test_other_windows_stay_whole(size, channels, multiplier):
    body = depthwise(size, size, channels, multiplier)
    assert check_conversion(body, tensor(1, 6, 6, channels)).ops == ["DEPTHWISE_CONV_2D"]


def test_a_window_stays_whole_for_integers():
    converted = check_conversion(
        depthwise(7, 7), tensor(1, 4, 5, 8), passes=for_integers(TO_TFLITE)
    )
    assert converted.ops == ["DEPTHWISE_CONV_2D"]


def test_a_bias_from_the_run_is_added_once():
    def body(x, bias):
        return tfl.depthwise_conv_2d(
            x, random(1, 7, 7, 8), bias, padding="SAME", depth_multiplier=1
        )

    converted = check_conversion(body, tensor(1, 5, 5, 8), tensor(8), dialect=tfl.DIALECT)
    assert len(windows_of(converted)) == 3
