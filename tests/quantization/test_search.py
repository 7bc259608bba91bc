import numpy as np
import pytest

import tflower
from tests.harness import random, tensor
from tests.harness.quantizing import quantized, raised_layers, relative_error
from tflower.dialects import tf
from tflower.quantization import search

X = tensor(8, 64)


def plain(x, outputs=64):
    """It keeps lengths, so it passes errors on as they are."""
    weights = np.linalg.qr(random(max(x.shape[-1], outputs), max(x.shape[-1], outputs)))[0]
    return tf.Tanh(tf.MatMul(x, weights[: x.shape[-1], :outputs].astype(np.float32)) / 4.0) * 4.0


def spiky(x, height=1e5):
    """Its largest weights meet only a column of zeros, and leave no levels for the others."""
    weights = random(64, 64) / 16
    weights[0] = height
    return tf.MatMul(tf.Pad(tf.Slice(x, [0, 0], [8, 63]), [[0, 0], [1, 0]]), weights)


def one_bad_layer(x):
    return plain(tf.Tanh(spiky(plain(x))))


def quantized_weights(model):
    return [
        x for x in model.report.layers if x.kind == "FULLY_CONNECTED" and x.precision != "float32"
    ]


@pytest.mark.parametrize("mode", ["int8", "int16x8", "dynamic", "weight-only-int8"])
def test_only_the_harmful_layer_stays_in_float(mode):
    assert quantized(one_bad_layer, X, mode=mode).error > 0.5
    model = quantized(one_bad_layer, X, mode=mode, max_error=0.1)
    assert raised_layers(model.report) == [("FULLY_CONNECTED", "float32")]
    assert len(quantized_weights(model)) == 2
    assert model.error <= 0.1
    assert not model.report.warnings


def test_float16_spares_the_layer_whose_weights_cancel():
    def body(x):
        weights = random(64, 64) / 16
        weights[:2] += [[20], [-20]]
        return plain(tf.MatMul(tf.GatherV2(plain(x), [0, 0, *range(2, 64)], 1), weights))

    assert quantized(body, X, mode="float16").error > 0.002
    model = quantized(body, X, mode="float16", max_error=0.001)
    assert raised_layers(model.report) == [("FULLY_CONNECTED", "float32")]
    assert model.error <= 0.001


def test_int4_takes_int8_where_that_is_enough_and_float_where_not():
    def body(x):
        return plain(x), spiky(x), plain(x) * 0.001 + x

    model = quantized(body, X, mode="weight-only-int4", max_error=0.02)
    precisions = [x.precision for x in model.report.layers if x.kind == "FULLY_CONNECTED"]
    assert sorted(each[:7] for each in precisions) == ["float32", "int4", "int8"]
    assert model.error <= 0.02


def test_a_bound_that_is_met_raises_nothing():
    assert raised_layers(quantized(plain, X, max_error=0.1).report) == []


def test_the_bound_holds_on_samples_that_the_rounding_was_not_fitted_to():
    weights, mixing = random(64, 64), random(40, 64)
    samples, fresh = ([[random(1, 40) @ mixing] for _ in range(count)] for count in (48, 200))

    def model_for(bound):
        options = {"mode": "weight-only-int4", "samples": samples, "max_error": bound}
        return quantized(lambda x: tf.MatMul(x, weights), tensor(1, 64), **options)

    usual = model_for(None)
    got = [usual.run(sample)[0] for sample in fresh]
    real = relative_error(got, [x @ weights for (x,) in fresh])
    assert usual.error < 0.85 * real
    assert usual.report.errors["out0"] > 0.9 * real
    assert raised_layers(model_for(0.85 * real).report) == [("FULLY_CONNECTED", "int8")]


def test_sums_along_a_residual_path_are_spared_together():
    blocks = [random(64, 64) / 200 for _ in range(12)]
    samples = [[random(8, 64)] for _ in range(3)]

    def body(x):
        for weights in blocks:
            x += tf.MatMul(x, weights)
        return x

    by_hand = quantized(body, X, samples=samples, keep_float=["add"])
    model = quantized(body, X, samples=samples, max_error=1.5 * by_hand.error)
    assert {kind for kind, _ in raised_layers(model.report)} == {"ADD"}


@pytest.mark.parametrize(
    "body", [lambda x: tf.Log(-tf.Exp(plain(x))), lambda x: tf.Relu(plain(x) - 9.0)]
)
def test_an_output_without_values_meets_no_bound(body):
    with pytest.raises(tflower.Error, match="'out0' is 0, NaN or empty in every sample"):
        quantized(body, X, max_error=0.1)


def test_each_output_must_meet_the_bound():
    model = quantized(lambda x: (plain(x) * 1000.0, spiky(x)), X, max_error=0.05)
    assert raised_layers(model.report) == [("FULLY_CONNECTED", "float32")]
    assert model.error <= 0.05


def test_layers_in_runs_are_narrowed_down_to_single_ones(monkeypatch):
    monkeypatch.setattr(search, "_MOST_PARTS", 2)
    model = quantized(lambda x: plain(plain(plain(one_bad_layer(x)))), X, max_error=0.1)
    assert raised_layers(model.report) == [("FULLY_CONNECTED", "float32")]


def test_of_two_layers_that_would_do_the_smaller_is_spared():
    def body(x):
        first = tf.Slice(x, [0, 0], [8, 16])
        return tf.MatMul(x, large) + tf.MatMul(first, small)

    large, small = random(64, 64), random(16, 64) * np.float32(2.1)
    samples = [[random(8, 64)] for _ in range(64)]
    options = {"mode": "weight-only-int8", "samples": samples}
    bound = 0.85 * quantized(body, X, **options).error
    model = quantized(body, X, max_error=bound, **options)
    assert len(raised_layers(model.report)) == 1
    assert model.report.size_after < 4 * large.size
    assert model.error <= bound


def test_a_table_can_be_spared():
    table = random(64, 64)
    table[0] = 1e4
    samples = [[random(8, dtype=np.int32, low=1, high=64)] for _ in range(8)]
    model = quantized(
        lambda ids: plain(tf.GatherV2(table, ids, 0)), *samples[0], samples=samples, max_error=0.05
    )
    assert [precision for _, precision in raised_layers(model.report)] == ["float32"]
    assert len(quantized_weights(model)) == 1
    assert model.error <= 0.05


def offset_and_back(x, between=lambda x: tf.Transpose(x, [1, 0])):
    """In 8 bits, the offset leaves the data a few levels."""
    return between(plain(x) + 200.0) - 200.0


def test_ops_without_weights_are_spared_and_the_layer_is_not():
    model = quantized(offset_and_back, X, max_error=0.03)
    assert len(quantized_weights(model)) == 1
    assert model.error <= 0.03


def test_the_only_layer_is_not_spared_just_to_take_all_else_along():
    def body(x):
        y = tf.MatMul(tf.Abs(x + 60.0) - 60.0, random(64, 64) / 16)
        return tf.Abs(tf.Abs(y) + 900.0) - 900.0

    model = quantized(body, X, max_error=0.03)
    assert len(quantized_weights(model)) == 1
    assert model.error <= 0.03


@pytest.mark.parametrize("io_type", ["int8", "uint8", "float32"])
def test_integer_only_takes_16_bits_through_the_ops_that_only_move(io_type):
    model = quantized(offset_and_back, X, max_error=0.04, integer_only=True, io_type=io_type)
    precisions = {x.kind: x.precision for x in model.report.layers}
    assert precisions["TRANSPOSE"] == "int16"
    assert precisions["FULLY_CONNECTED"] == "int8"
    assert "float32" not in precisions.values()
    assert model.error <= 0.04


def test_integer_only_leaves_8_bits_to_an_op_that_has_no_more():
    def body(x):
        image = tf.Reshape(offset_and_back(x), [1, 8, 8, 8])
        return tf.DepthToSpace(image, block_size=2)

    model = quantized(body, X, max_error=0.04, integer_only=True)
    assert {x.kind: x.precision for x in model.report.layers}["DEPTH_TO_SPACE"] == "int8"
    assert model.error <= 0.04


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({}, "all of them would have to stay in float; without it, the error is 0.0"),
        ({"mode": "weight-only-int4"}, "all of them would have to stay in float"),
        ({"io_type": "int8"}, "with all of them in float, but int8 inputs and outputs, the error"),
        ({"integer_only": True, "io_type": "float32"}, "with all of them in 16 bits, the error"),
        ({"integer_only": True, "mode": "int16x8"}, "with all of them in 16 bits, but int16"),
    ],
)
def test_a_bound_that_nothing_meets_is_refused(options, why):
    with pytest.raises(
        tflower.Error, match=f"^no choice of layers meets --max-error 0.0001: {why}"
    ):
        quantized(lambda x: tf.MatMul(x, random(64, 64)), X, max_error=1e-4, **options)


def test_the_error_of_classes_is_the_share_that_differs():
    model = quantized(lambda x: tf.ArgMax(one_bad_layer(x), 1), X, max_error=0.2)
    differs = np.not_equal(*model.pairs[0]).reshape(8, -1)
    assert model.report.errors["out0"] == max(differs.mean(), differs[3::4].mean()) <= 0.2
    assert raised_layers(model.report) == [("FULLY_CONNECTED", "float32")]
