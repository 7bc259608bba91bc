"""Models for an older runtime: they use only what it has, and give the same values on LiteRT."""

import numpy as np
import pytest

from tests.harness import build, check_conversion, random, tensor
from tests.harness.running import LiteRT, interpret, to_bytes
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf, tfl
from tflower.dialects.tfl.activation import relu_0_to_1
from tflower.dialects.tfl.runtime import targeting
from tflower.ir import types as t
from tflower.rewrite import run_passes

FIT = ["tfl-fit-runtime", "tfl-runtime-verify"]
IMAGE = (2, 4, 4, 4)


def fitted(release, body, *inputs):
    with targeting(release):
        return " ".join(check_conversion(body, *inputs, passes=FIT, dialect=tfl.DIALECT).ops)


def dense_layer(x):
    return tfl.fully_connected(x, random(5, 4), None, keep_num_dims=True)


def grouped(x):
    attrs = {"padding": "SAME", "fused_activation_function": "RELU"}
    return tfl.conv_2d(x, random(6, 2, 2, 2), random(6), **attrs)


def transposed(x):
    attrs = {"padding": "SAME", "fused_activation_function": "RELU6"}
    return tfl.transpose_conv(IMAGE, random(4, 2, 2, 4), x, random(4), **attrs)


@pytest.mark.parametrize(
    ("body", "before", "older", "release", "newer"),
    [
        (dense_layer, "1.15", "FULLY_CONNECTED RESHAPE", "2.0", "FULLY_CONNECTED"),
        (grouped, "2.8", "SPLIT CONV_2D CONV_2D CONCATENATION", "2.9", "CONV_2D"),
        (transposed, "2.12", "TRANSPOSE_CONV RELU6", "2.13", "TRANSPOSE_CONV"),
        (transposed, "2.2", "TRANSPOSE_CONV ADD RELU6", "2.3", "TRANSPOSE_CONV RELU6"),
        (lambda x: tfl.broadcast_to(x, (3, *IMAGE)), "2.4", "RESHAPE TILE", "2.5", "BROADCAST_TO"),
        (tfl.hard_swish, "1.14", "ADD RELU6 DIV MUL", "1.15", "HARD_SWISH"),
        (tfl.sign, "2.10", "GREATER LESS SELECT_V2 SELECT_V2", "2.11", "SIGN"),
        (relu_0_to_1, "2.9", "RELU MINIMUM", "2.10", "RELU_0_TO_1"),
        (lambda x: tfl.pad(x, np.ones((4, 2), np.int64)), "2.15", "PAD", "2.16", "PAD"),
        (
            lambda x: tfl.gelu(x, approximate=True),
            "2.8",
            "MUL MUL ADD MUL MUL TANH ADD MUL MUL",
            "2.9",
            "GELU",
        ),
        (
            lambda x: tfl.reduce_all(tfl.less(x, 2.0), [1]),
            "2.5",
            "LESS LOGICAL_NOT REDUCE_ANY LOGICAL_NOT",
            "2.6",
            "LESS REDUCE_ALL",
        ),
        (
            lambda x: tfl.select_v2(tfl.less(x, 0.0), x, 1.0),
            "2.1",
            "LESS SELECT",
            "2.2",
            "LESS SELECT_V2",
        ),
    ],
)
def test_an_op_is_replaced_only_before_its_release(body, before, older, release, newer):
    assert fitted(before, body, random(*IMAGE)) == older
    assert fitted(release, body, random(*IMAGE)) == newer


def test_dynamic_axes_are_restored_after_a_dense_layer():
    assert fitted("1.15", dense_layer, tensor(None, None, 4)).endswith("PACK RESHAPE")


def test_a_convolution_without_a_bias_runs():
    assert fitted(
        None, lambda x: tfl.conv_2d(x, random(3, 1, 1, 4), None, padding="SAME"), random(*IMAGE)
    )


@pytest.mark.parametrize(
    ("release", "second", "expected"),
    [
        ("2.13", (3,), "ADD"),
        ("2.12", (3,), "RESHAPE RESHAPE ADD RESHAPE"),
        ("2.12", (2, 1, 2, 1), "BROADCAST_TO BROADCAST_TO ADD"),
        ("2.3", (3,), "RESHAPE RESHAPE ADD RESHAPE"),
        ("2.3", (2, 1, 2, 1), "TILE RESHAPE TILE ADD"),
    ],
)
def test_lowering_keeps_to_the_ranks_of_the_release(release, second, expected):
    with targeting(release):
        assert builtins(tf.AddV2, tensor(2, 1, 2, 1, 3), tensor(*second)) == expected


def test_equal_dynamic_shapes_merge_into_one_axis():
    with targeting("2.3"):
        ops = builtins(lambda x: x * tf.Tanh(x), tensor(None, 2, 2, 2, 3))
    assert ops == "TANH RESHAPE RESHAPE MUL RESHAPE"


def test_the_optimiser_builds_no_op_that_the_release_lacks():
    def body(x):
        return tf.Square(x - random(3))

    with targeting("1.13.1"):
        assert builtins(body, tensor(2, 3)) == "SQUARED_DIFFERENCE"
    with targeting("1.12"):
        assert builtins(body, tensor(2, 3)) == "SUB SQUARE"


def test_what_has_no_older_form_is_refused():
    with targeting("2.3"):
        assert "needs runtime 2.4" in refusal(lambda x: tf.Cumsum(x, 0), tensor(2))


def test_booleans_are_padded_as_integers_before_the_kernel_had_them():
    def body(x):
        return tf.Pad(x, [[1, 2]])

    with targeting("2.19"):
        assert builtins(body, random(3, dtype=bool)) == "CAST PAD CAST"
    with targeting("2.20"):
        assert builtins(body, random(3, dtype=bool)) == "PAD"


def test_exact_gelu_is_spelled_out_to_single_precision():
    x = np.concatenate([np.linspace(-12, 12, 2001), [-1e30, 1e30]]).astype(np.float32)
    module = build(tfl.gelu, x, dialect=tfl.DIALECT)
    (expected,) = interpret(module, x)
    run_passes(module, ["tfl-fit-runtime=min-runtime-version=2.8"])
    converted = LiteRT(to_bytes(module))
    assert "GELU" not in converted.ops
    for interpreter in converted.interpreters:
        got = interpreter.get_signature_runner()(in0=x)["out0"]
        np.testing.assert_allclose(got, expected, rtol=2e-7, atol=4e-7)


@pytest.mark.parametrize(
    ("release", "storage", "shapes", "expected"),
    [
        (None, "i16", [(2, 3), (3,)], "BROADCAST_TO ADD"),
        (None, "i8", [(2,) * 7, (2,)], "RESHAPE RESHAPE ADD RESHAPE"),
        ("2.3", "ui8", [(2, 1, 2, 1, 2), (2, 2, 1, 2, 1)], "TILE TILE ADD"),
    ],
)
def test_quantized_operands_keep_their_scales(release, storage, shapes, expected):
    def quantized(scale):
        return t.quantized_type(t.Quantization(t.BY_NAME[storage], t.F32, (scale,), (0,)))

    def body(x, y):
        total = tfl.add(x, y)
        total.element = quantized(0.75)
        return total

    inputs = tensor(*shapes[0], element=quantized(1.5)), tensor(*shapes[1], element=quantized(3.0))
    module = build(body, *inputs, dialect=tfl.DIALECT)
    with targeting(release):
        run_passes(module, FIT)
    converted = LiteRT(to_bytes(module))
    x, y = (random(*shape, dtype=t.BY_NAME[storage].dtype, high=20) for shape in shapes)
    converted.check({"in0": x, "in1": y}, {"out0": 2 * x + 4 * y})
    assert " ".join(converted.ops) == expected
