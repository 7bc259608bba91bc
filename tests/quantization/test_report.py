"""The figures in a report, against what the file really does."""

import numpy as np
import pytest

from tests.harness import random, tensor, to_bytes
from tests.harness.quantizing import quantized
from tflower import Error
from tflower.dialects import tf, tfl
from tflower.ir.types import I32
from tflower.quantization.modes import MODES
from tflower.quantization.report import Layer, Report

STORED = [mode for mode in MODES if not mode.startswith("int")]


def layer(weights):
    return lambda x: tfl.fully_connected(x, weights, None)


def model_of(body, mode, **options):
    return quantized(body, tensor(8, 64), mode=mode, dialect=tfl.DIALECT, **options)


@pytest.mark.parametrize("mode", MODES)
def test_size_and_error_are_those_of_the_file(mode):
    model = model_of(layer(random(64, 64)), mode, samples=[[random(8, 64)] for _ in range(3)])
    assert model.report.size_after == len(to_bytes(model.module))
    assert 4 * 64 * 64 < model.report.size_before < 4 * 64 * 64 + 1024
    assert model.report.errors == {"out0": pytest.approx(model.errors[0], rel=0.01)}


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize("mode", [mode for mode in STORED if mode != "dynamic"])
def test_noise_of_weights_foretells_the_error_of_their_layer(mode, calibrated):
    model = model_of(layer(random(64, 64)), mode, calibrated=calibrated)
    (described,) = model.report.layers
    assert described.snr == pytest.approx(-20 * np.log10(model.errors[-1]), abs=1.5)
    assert bool(model.report.errors) == calibrated


@pytest.mark.parametrize("mode", ["int8", "weight-only-int8"])
def test_the_layer_with_an_outlier_is_the_noisiest(mode):
    spiky, quiet = random(64, 64), random(64, 64)
    spiky[:, 0], quiet[0] = 100, 0
    model = model_of(lambda x: layer(random(64, 64))(layer(spiky)(layer(quiet)(x))), mode)
    first, second, third = (x.snr for x in model.report.layers if x.kind == "FULLY_CONNECTED")
    assert second < min(first, third) - 10


def test_text():
    layers = [
        Layer("stem", "CONV_2D", "int8", 41.26, None),
        Layer("head\x1b[2J", "FULLY_CONNECTED", "int8", 9.5, None),
        Layer("a", "SIN", "float32", None, "no kernel"),
        Layer("b", "SIN", "float32", None, "no kernel"),
    ]
    assert str(Report("int8", 4000, 1000, {"y": 0.01234}, layers, [])).splitlines() == [
        "int8: 4,000 -> 1,000 bytes (25%)",
        "error of output 'y': 1.23%",
        "noisiest layers, by signal-to-noise ratio:",
        r"    9.5 dB  FULLY_CONNECTED  'head\x1b[2J'",
        "   41.3 dB  CONV_2D          'stem'",
        "in float32: no kernel",
        "  2 SIN: 'a', 'b'",
    ]


def test_clipping_what_is_never_read_is_no_noise():
    sizes = np.float32([[1]] + [[50]] * 7)
    model = model_of(lambda x: tfl.slice_(tfl.mul(x, sizes), [0, 0], [1, 64]), "int8")
    assert model.ops == ["QUANTIZE", "MUL", "SLICE", "DEQUANTIZE"]
    assert next(x.snr for x in model.report.layers if x.kind == "MUL") > 30


def test_an_output_that_turns_to_nan_is_called_so():
    def body(x):
        y = layer(np.eye(64, dtype=np.float32))(x)
        return tfl.div(y, tfl.sin(y))

    samples = [[np.where(random(8, 64) > 0, np.float32(100), np.float32(1e-3))]]
    report = model_of(body, "int8", samples=samples).report
    assert "NaN or infinite where the float model's is not" in report.warnings[-1]
    assert "error of output 'out0': not finite" in str(report)


def test_samples_that_show_nothing_get_warnings():
    report = model_of(layer(random(64, 64)), "int8", samples=[[random(8, 64) * 0]]).report
    assert report.warnings == [
        "input 'in0' is 0 in every sample; give typical values",
        "output 'out0' is 0 or empty in every sample, so its error says little",
    ]


def test_nan_in_the_float_model_gets_a_warning():
    report = model_of(lambda x: tfl.log(layer(random(64, 64))(x)), "dynamic").report
    assert "the float model gives NaN in output 'out0'" in report.warnings[0]


def test_weights_that_are_too_few_are_named():
    report = model_of(layer(random(4, 64)), "dynamic").report
    assert [(x.precision, x.reason) for x in report.layers] == [
        ("float32", "its weights are too few to gain by it")
    ]
    assert report.warnings == ["nothing could be quantized"]


def test_ids_in_floats_cannot_come_as_int8():
    def body(ids):
        return tf.GatherV2(random(1000, 8), tf.Cast(tf.Reshape(ids, [2, 2]), DstT=I32), 0)

    samples = [[np.float32([0, 1, 500, 999])]]
    assert quantized(body, tensor(4), samples=samples).error < 0.01
    with pytest.raises(Error, match="input 'in0' cannot be int8: it is cast to integers"):
        quantized(body, tensor(4), samples=samples, io_type="int8")
