import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf
from tflower.dialects.tf.sizes import sizes_of, vector_of

OUTPUTS = 64


def transposed(window, strides, padding, shorter=0):
    weights, bias = random(*window, OUTPUTS, 3), random(OUTPUTS)

    def body(x):
        batch, *sizes, _ = sizes_of(x)
        beyond = [
            max(k - s, 0) * (padding == "VALID") for k, s in zip(window, strides, strict=True)
        ]
        grown = [n * s + more - shorter for n, s, more in zip(sizes, strides, beyond, strict=True)]
        y = tf.Conv2DBackpropInput(
            vector_of([batch, *grown, OUTPUTS]),
            weights,
            x,
            strides=(1, *strides, 1),
            padding=padding,
        )
        return tf.Relu(y + bias)

    return body


@pytest.mark.parametrize(
    ("window", "strides", "padding", "convolutions"),
    [
        ((2, 2), (2, 2), "SAME", 1),
        ((2, 2), (2, 2), "VALID", 1),
        ((4, 4), (2, 2), "SAME", 1),
        ((4, 6), (2, 2), "VALID", 1),
        ((9, 3), (3, 3), "SAME", 1),
        ((1, 8), (1, 4), "SAME", 1),
        ((3, 4), (1, 2), "VALID", 1),
        ((3, 3), (2, 2), "SAME", 4),
        ((5, 5), (2, 2), "SAME", 4),
        ((2, 7), (2, 2), "SAME", 4),
        ((4, 3), (2, 2), "SAME", 4),
        ((3, 3), (2, 2), "VALID", 0),
        ((1, 3), (2, 2), "SAME", 0),
        ((6, 6), (3, 3), "SAME", 0),
        ((2, 2), (2, 1), "SAME", 0),
        ((3, 3), (1, 1), "SAME", 0),
    ],
)
def test_windows(window, strides, padding, convolutions):
    ops = check_conversion(transposed(window, strides, padding), tensor(2, 6, 7, 3)).ops
    assert (ops.count("CONV_2D"), "TRANSPOSE_CONV" in ops) == (convolutions, not convolutions)


@pytest.mark.parametrize("window", [2, 3, 4])
def test_dynamic_sizes_need_no_arithmetic(window):
    calls = [[random(*shape, 3)] for shape in ((1, 1, 1), (2, 4, 5))]
    body = transposed((window, window), (2, 2), "SAME")
    ops = check_conversion(body, tensor(None, None, None, 3), calls=calls).ops
    assert not {"SHAPE", "TRANSPOSE_CONV"} & set(ops)


@pytest.mark.parametrize("window", [2, 3, 4])
def test_an_output_of_odd_size_stays(window):
    body = transposed((window, window), (2, 2), "SAME", shorter=1)
    assert check_conversion(body, tensor(1, 6, 7, 3)).ops == ["TRANSPOSE_CONV"]


def test_a_small_one_stays():
    body = transposed((2, 2), (2, 2), "SAME")
    assert check_conversion(body, tensor(1, 2, 2, 3)).ops == ["TRANSPOSE_CONV"]


def test_nan_reaches_no_further():
    image = random(1, 6, 7, 3)
    image[0, 2, 3] = np.nan

    def body(x):
        window = {"strides": (1, 2, 2, 1), "padding": "SAME"}
        return tf.Conv2DBackpropInput([1, 12, 14, OUTPUTS], random(3, 3, OUTPUTS, 3), x, **window)

    for interpreter in check_conversion(body, tensor(1, 6, 7, 3)).interpreters:
        result = interpreter.get_signature_runner()(in0=image)["out0"]
        assert (~(np.abs(result[0, :, :, 0]) < 1e30)).sum() == 9
