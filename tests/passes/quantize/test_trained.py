"""Each form of fake quantization becomes integer ops that give what TensorFlow's kernel gives."""

import numpy as np
import pytest

from tests.harness.building import build, random, tensor
from tests.harness.running import LiteRT, to_bytes
from tests.harness.training import (
    const,
    fake,
    floats_in,
    integer_ops,
    layer,
    trained,
    trained_weights,
    types_of,
)
from tflower import Error, convert
from tflower.dialects import tf, tfl
from tflower.formats.mlir import print_module
from tflower.ir import TensorType, dense
from tflower.ir.types import F16, F32, I8, U8, Quantization, quantized_type
from tflower.passes.quantize.layers import Grid, scales_for

X = tensor(16, 8)
EXACT = 1e-5
PEAKS = np.sqrt([1, 2, 3, 5])


def scaled(op, low, high, **how):
    return lambda x: op(x, const(low), const(high), range_given=True, **how)


def after_layer(rounding):
    return lambda x: rounding(layer(fake(x, -4, 4)))


def assert_within_a_step(result, step):
    """The bias and the multiplier are rounded, so a sum near a tie may go the other way."""
    assert result.farthest < 1.01 * step
    assert all(np.mean(abs(ours - wanted) > step / 10) < 0.05 for ours, wanted in result.pairs)


V2, V3, V4 = tf.QuantizeAndDequantizeV2, tf.QuantizeAndDequantizeV3, tf.QuantizeAndDequantizeV4
FORMS = {
    "args": (lambda x: tf.FakeQuantWithMinMaxArgs(x, min=-1.3, max=2.9), 4.2 / 255, []),
    "vars": (lambda x: fake(x, -3.1, 0.7), 3.8 / 255, []),
    "above zero": (lambda x: fake(x, 0.4, 2.1), 1.7 / 255, []),
    "below zero": (lambda x: fake(x, -2.2, -0.3), 1.9 / 255, []),
    "narrow": (lambda x: fake(x, -1, 2, narrow_range=True), 3 / 254, ["MAXIMUM"]),
    "4 bits": (lambda x: fake(x, -1, 2, num_bits=4), 3 / 15, ["MAXIMUM"]),
    "4 bits from 0": (lambda x: fake(x, 0, 2, num_bits=4), 2 / 15, []),
    "4 bits after relu": (lambda x: fake(tf.Relu(x), -0.3, 2, num_bits=4), 2.3 / 15, []),
    "equal channels": (lambda x: fake(x, [-1] * 8, [2] * 8), 3 / 255, []),
    "signed": (scaled(V2, -2, 1), 2 / 128, []),
    "signed narrow": (scaled(V4, -1, 2, narrow_range=True), 2 / 127, ["MAXIMUM"]),
    "unsigned": (scaled(V4, -1, 2, signed_input=False, round_mode="HALF_UP"), 2 / 255, []),
    "bits as input": (lambda x: V3(x, const(-2), const(2), 3), 2 / 3, ["MAXIMUM"]),
    "1 bit": (scaled(V2, 0, 1, signed_input=False, num_bits=1), 1, []),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_in_8_bits(form, caplog):
    rounding, step, clamps = FORMS[form]
    result = trained(after_layer(rounding), X)
    assert integer_ops(result) == ["FULLY_CONNECTED", *clamps]
    assert types_of(result, tfl.fully_connected)[0][0] == pytest.approx(step)
    assert_within_a_step(result, step)
    assert not caplog.text


@pytest.mark.parametrize("form", ["vars", "narrow", "4 bits from 0", "unsigned"])
def test_16_bits_hold_the_same_steps(form):
    rounding, step, _ = FORMS[form]
    result = trained(after_layer(rounding), X, mode="int16x8")
    assert set(integer_ops(result)) <= {"FULLY_CONNECTED", "MAXIMUM", "MINIMUM"}
    assert types_of(result, tfl.fully_connected) == [(pytest.approx(step), 0)]
    assert "i8" not in str(result.module.body.first.regions[0].yielded[0].op.operands[0].element)
    assert_within_a_step(result, step)


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
@pytest.mark.parametrize(
    ("rounding", "step"),
    [(lambda x: fake(x, -1, 2, num_bits=12), 3 / 4095), (scaled(V4, -2, 1, num_bits=16), 2**-14)],
)
def test_more_than_8_bits_get_16(rounding, step, mode, caplog):
    result = trained(lambda x: rounding(layer(fake(x, -4, 4, num_bits=15))), X, mode=mode)
    assert "FULLY_CONNECTED" in integer_ops(result)
    assert types_of(result, tfl.fully_connected) == [(pytest.approx(step), 0)]
    assert result.farthest < step + 2**-12  # The kernel's multiplier has only 15 bits.
    assert not caplog.text


def test_a_layer_between_8_and_16_bits_computes_in_16():
    result = trained(after_layer(lambda x: fake(x, -4, 4, num_bits=11)), X)
    assert [x.precision for x in result.report.layers if x.kind == "FULLY_CONNECTED"] == ["int16"]
    assert_within_a_step(result, 8 / 2047)


@pytest.mark.parametrize(
    ("rounding", "said"),
    [
        (lambda x: fake(x, 0, 2, num_bits=16), "in steps 2x as wide"),
        (scaled(V2, -2, 2, num_bits=24), "more than 16 bits"),
    ],
)
def test_steps_too_fine_for_16_bits_are_widened(rounding, said, caplog):
    result = trained(rounding, X)
    assert said in caplog.text
    assert result.farthest < 2**-14 * 1.01


@pytest.mark.parametrize(
    ("highs", "bits"), [(np.linspace(2, 2.5, 8), 8), (np.geomspace(0.05, 3, 8), 16)]
)
def test_channels_keep_their_ranges_and_share_a_step(highs, bits, caplog):
    result = trained(after_layer(lambda x: fake(x, -highs / 2, highs)), X)
    assert integer_ops(result)[-3:] == ["FULLY_CONNECTED", "MAXIMUM", "MINIMUM"]
    assert f"share one step in {bits} bits" in caplog.text
    for ours, wanted in result.pairs:
        assert (abs(ours - wanted).reshape(-1, 8) < 1.5 * (1.5 * highs / 255)).all()


def test_channels_on_another_axis_and_one_that_holds_only_zero():
    highs = np.array([1, 0, 1.5])
    result = trained(scaled(V4, -highs, highs, axis=1), tensor(2, 3, 3))
    assert integer_ops(result) == ["MAXIMUM", "MINIMUM"]
    assert result.farthest < 1.5 / 127


def test_a_range_of_only_zero_gives_zeros():
    assert trained(lambda x: fake(fake(x, 0, 0) + x, -4, 4), X, calibrated=True).farthest < 0.04


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize(
    "rounding",
    [
        lambda x: V2(x, const(0), const(0), num_bits=3),
        lambda x: tf.FakeQuantWithMinMaxVars(x, tf.Min(x, [0, 1]), const(3), num_bits=3),
    ],
)
def test_a_range_found_at_run_time_stays_exact_in_float(rounding, calibrated):
    result = trained(lambda x: rounding(fake(x, -3.3, 4.1)), X, calibrated=calibrated)
    assert result.farthest < EXACT
    assert set(floats_in(result).values()) == {
        "it is part of a fake quantization that has no fixed range"
    }


def test_half_precision_is_rounded_in_f32():
    def body(x):
        half = [tf.Cast(value, DstT=F16) for value in (x, const(-2), const(2))]
        return tf.Cast(V4(*half, range_given=True, num_bits=4), DstT=F32)

    result = trained(body, X)
    assert "QUANTIZE" in result.ops
    assert result.error < 0.02


def block(x):
    y = tf.Conv2D(fake(x, -4, 4), trained_weights(3, 3, 3, 4), strides=(1,) * 4, padding="SAME")
    scale, offset, mean = const([1.2, -0.4, 0.05, 2]), const(random(4) / 4), const(random(4) / 4)
    operands = [tf.BiasAdd(y, const(random(4))), scale, offset, mean, const([1, 2, 0.5, 3])]
    y = tf.FusedBatchNormV3.build(operands, {"is_training": False}).result
    return fake(tf.Relu(y), 0, 5)


@pytest.mark.parametrize("calibrated", [False, True])
def test_bias_batch_norm_and_relu_fuse_and_calibration_leaves_the_ranges(calibrated):
    result = trained(block, tensor(1, 6, 6, 3), calibrated=calibrated)
    assert integer_ops(result) == ["CONV_2D"]
    assert types_of(result, tfl.conv_2d) == [(pytest.approx(5 / 255), -128)]
    assert_within_a_step(result, 5 / 255)


@pytest.mark.parametrize(
    ("options", "ops", "dtype"),
    [
        ({"integer_only": True}, ["CONV_2D"], np.int8),
        ({"io_type": "uint8"}, ["QUANTIZE", "CONV_2D", "QUANTIZE"], np.uint8),
    ],
)
def test_integer_inputs_and_outputs_have_the_trained_types(options, ops, dtype):
    result = trained(block, tensor(1, 6, 6, 3), **options)
    (details,) = result.interpreters[0].get_input_details()
    assert result.ops == ops
    assert (details["dtype"], details["quantization"][0]) == (dtype, pytest.approx(8 / 255))
    assert_within_a_step(result, 5 / 255)


def test_a_layer_kept_in_float_is_still_rounded():
    result = trained(block, tensor(1, 6, 6, 3), keep_float=["conv_2d"])
    assert result.ops == ["QUANTIZE", "DEQUANTIZE", "CONV_2D", "QUANTIZE", "DEQUANTIZE"]
    assert_within_a_step(result, 5 / 255)


def test_trained_weights_alone_need_calibration():
    with pytest.raises(Error, match="needs --calibration"):
        trained(layer, X)


def stored_weights(result):
    (op,) = (op for op in result.module.body.walk() if op.definition is tfl.fully_connected)
    weights = op.operands[1]
    return weights.op.attrs["value"].array(), np.array(weights.element.quantization.scales)


@pytest.mark.parametrize(
    ("low", "high", "how", "levels"),
    [
        (-1, 1, {"narrow_range": True}, (-127, 127)),
        (-1, 1, {"narrow_range": True}, (-40, 31)),
        (-PEAKS, PEAKS, {"narrow_range": True}, (-127, 127)),
        (-PEAKS, PEAKS, {"narrow_range": True, "num_bits": 4}, (-7, 7)),
        (-0.8, 0.7, {"num_bits": 4}, (-8, 7)),
        (-0.3, 1, {"num_bits": 7}, (-29, 98)),
        (-0.5, 1, {}, (-85, 127)),
    ],
)
def test_weights_are_stored_as_the_trained_integers(low, high, how, levels, caplog):
    count = 2 ** how.get("num_bits", 8) - 1 - how.get("narrow_range", 0)
    steps = np.subtract(high, low) / count
    integers = random(64, 4, dtype=np.int8, low=levels[0], high=levels[1])
    integers[:2] = np.array(levels)[:, None]
    weights = (integers + random(64, 4, low=-0.4, high=0.4)) * steps

    def body(x):
        return fake(tf.MatMul(fake(x, -4, 4), fake(const(weights), low, high, **how)), -40, 40)

    stored, scales = stored_weights(trained(body, tensor(1, 64)))
    assert (stored == integers.T).all()
    assert scales == pytest.approx(np.ravel(steps))
    assert not caplog.text


def test_the_level_below_minus_127_is_clipped_with_a_warning(caplog):
    integers = random(64, 4, dtype=np.int8, low=-127, high=127)
    integers[0, 0] = -128

    def body(x):
        weights = scaled(V4, -1, 0.5)(const(integers / 128))
        return fake(tf.MatMul(fake(x, -4, 4), weights), -40, 40)

    stored, scales = stored_weights(trained(body, tensor(1, 64)))
    assert (stored == np.maximum(integers.T, -127)).all()
    assert scales == [1 / 128]
    assert "cannot hold the trained ones; they move by 0.0" in caplog.text


@pytest.mark.parametrize(
    "rounding",
    [
        lambda w: fake(w, -0.2, 1),
        lambda w: fake(w, -1, 1, num_bits=12),
        scaled(V4, -np.linspace(1, 2, 8), np.linspace(1, 2, 8), axis=0),
    ],
    ids=["one-sided", "12 bits", "by input"],
)
def test_weights_that_int8_cannot_hold_are_rounded_anew_with_a_warning(rounding, caplog):
    def body(x):
        weights = rounding(const(random(8, 8, low=-1, high=1)))
        return fake(tf.MatMul(fake(x, -4, 4), weights), -12, 12)

    assert trained(body, X).error < 0.02
    assert "cannot hold the trained ones" in caplog.text


@pytest.mark.parametrize("columns", [1, 2, 9, 3000])
@pytest.mark.parametrize("density", [1, 0.2])
@pytest.mark.parametrize("largest", [1, 7, 127])
def test_small_sparse_and_rescaled_rows_keep_their_values(columns, density, largest):
    integers = random(40, columns, dtype=np.int32, low=-largest, high=largest + 1)
    integers *= random(40, columns, low=0, high=1) < density
    integers[0], integers[-1, -1] = 0, 1
    matrix = integers.astype(np.float32) * np.float32(0.013) * random(40, 1)
    grid = Grid(scales_for(matrix, by_channel=True))
    np.testing.assert_allclose(grid.nearest(matrix) * grid.scales, matrix, rtol=1e-5)


def test_untrained_weights_use_every_level():
    matrix = random(6, 50)
    assert (abs(Grid(scales_for(matrix, by_channel=True)).nearest(matrix)).max(1) == 127).all()


def test_a_trained_table_and_a_trained_factor_keep_their_values():
    table, factors = fake(const(random(20, 8)), -9, 14), fake(const(random(8)), -7, 12)
    indices = [[random(16, dtype=np.int32, high=20)] for _ in range(4)]
    result = trained(
        lambda i: fake(tf.GatherV2(table, i, 0) * factors, -3, 3), indices[0][0], samples=indices
    )
    assert result.ops == ["GATHER", "MUL", "DEQUANTIZE"]
    (product,) = (op for op in result.module.body.walk() if op.definition is tfl.mul)
    steps = [x.element.quantization.scales[0] for x in product.operands]
    assert steps == pytest.approx([23 / 255, 19 / 255])
    assert result.farthest < 1.01 * 6 / 255


def pair(x, storage, scales, zero_points, blocks=()):
    element = quantized_type(Quantization(storage, F32, scales, zero_points, blocks))
    return tfl.dequantize(tfl.quantize(x, qtype=TensorType(element, x.type.shape)))


def test_a_float_file_with_pairs_and_fake_quant(tmp_path):
    """Other converters write such pairs on weights too, and may share a QUANTIZE."""

    def body(x):
        weights = tfl.DIALECT.make_constant(dense(random(8, 4, low=-1, high=1)))
        weights = pair(weights, I8, (0.01, 0.02, 0.03, 0.04), (0,) * 4, ((1, 1),))
        x = pair(x, U8, (0.03,), (100,))
        y = tfl.fully_connected(x, tfl.transpose(weights, [1, 0]), None)
        y = tfl.fake_quant(tfl.add(y, random(4)), min=-5.0, max=7.0, num_bits=6)
        return y, tfl.dequantize(x.op.operands[0])

    source, target = tmp_path / "float.tflite", tmp_path / "int8.tflite"
    source.write_bytes(to_bytes(build(body, X, dialect=tfl.DIALECT)))
    convert(source, target, quantize="int8")
    before, after = (LiteRT(path.read_bytes()) for path in (source, target))
    assert sorted(after.ops) == ["DEQUANTIZE"] * 2 + ["FULLY_CONNECTED", "MAXIMUM", "QUANTIZE"]
    x = random(16, 8)
    wanted, got = (each.interpreters[1].get_signature_runner()(in0=x) for each in (before, after))
    assert np.mean(abs(got["out0"] - wanted["out0"]) > EXACT) < 0.05
    np.testing.assert_allclose(got["out1"], wanted["out1"], atol=EXACT)


@pytest.mark.parametrize(
    ("body", "target", "options", "hints"),
    [
        (block, "out.tflite", {}, 1),
        (block, "out.tflite", {"quantize": "int8"}, 0),
        (block, "out.mlir", {}, 0),
        (lambda x: x * trained_weights(2, 6, 6, 3), "out.tflite", {}, 0),
    ],
)
def test_a_float_conversion_for_litert_hints_once(body, target, options, hints, tmp_path, caplog):
    source = tmp_path / "model.mlir"
    source.write_text(print_module(build(body, tensor(1, 6, 6, 3))))
    convert(source, tmp_path / target, **options)
    assert caplog.text.count("--quantize int8 gives integer ops") == hints
