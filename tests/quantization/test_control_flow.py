"""Each tensor in a loop or a branch gets the range of all the turns that samples took."""

import numpy as np
import pytest

import tflower
from tests.formats.keras import archive
from tests.harness import LiteRT, random, tensor
from tests.harness.building import outside
from tests.harness.quantizing import quantized, relative_error
from tests.harness.regions import branch, loop
from tests.models import path_of
from tflower.dialects import tf
from tflower.ir.types import BOOL, I32
from tflower.quantization import calibration
from tflower.rewrite import observing

X, COUNT, FLAG = tensor(4, 16), tensor(element=I32), tensor(element=BOOL)
UNREACHED = "no calibration sample reached it"


def layer(x, gain=1):
    return tf.MatMul(x, np.float32(gain * np.linalg.qr(random(16, 16))[0]))


def repeated(count, step, x):
    return loop(lambda i, _: tf.Less(i, count), lambda i, y: (i + 1, step(y)), np.int32(0), x)[1]


def with_each(*extras):
    return [[random(4, 16), *map(np.asarray, extra)] for extra in extras for _ in range(4)]


def counts(*numbers):
    return with_each(*([np.int32(number)] for number in numbers))


def layers(model):
    return [(x.precision, x.reason) for x in model.report.layers if x.kind == "FULLY_CONNECTED"]


@pytest.mark.parametrize("gain", [0.8, 1.3], ids=["shrinking", "growing"])
@pytest.mark.parametrize(("mode", "bound"), [("int8", 0.06), ("int16x8", 0.02)])
def test_a_loop_is_calibrated_on_all_its_turns(gain, mode, bound):
    def body(x, count):
        return repeated(count, lambda y: layer(y, gain), x)

    model = quantized(body, X, COUNT, samples=counts(1, 4, 2), mode=mode)
    assert "WHILE" in model.ops
    assert layers(model) == [(mode[:5], None)]
    assert model.error < bound


def test_a_loop_that_never_turns_stays_in_float_and_still_works():
    weights = random(16, 16) / 8

    def body(x, count):
        return repeated(count, lambda y: tf.Tanh(tf.MatMul(y, weights)), layer(x))

    model = quantized(body, X, COUNT, samples=counts(0))
    assert sorted(layers(model)) == [("float32", UNREACHED), ("int8", None)]
    assert model.error < 0.03
    x = random(4, 16)
    (before,), (after,) = (model.run([x, np.asarray(n, np.int32)]) for n in (0, 1))
    assert relative_error([after], [np.tanh(before @ weights)]) < 1e-5


def test_samples_with_no_turns_do_not_spoil_the_others():
    model = quantized(lambda x, n: repeated(n, layer, x), X, COUNT, samples=counts(0, 2, 0))
    assert layers(model) == [("int8", None)]
    assert model.error < 0.03


def two_ways(x, flag):
    return branch(flag, lambda: tf.Tanh(layer(x, 0.1)) * 10.0, lambda: tf.Abs(layer(x, 90)) / 90.0)


def test_each_branch_has_ranges_of_its_own():
    model = quantized(two_ways, X, FLAG, samples=with_each([True], [False]))
    assert "IF" in model.ops
    assert layers(model) == [("int8", None)] * 2
    assert model.error < 0.03


@pytest.mark.parametrize("taken", [True, False])
def test_a_branch_that_is_never_taken_is_not_clipped_to_the_other(taken):
    weights = random(16, 16) * 100

    def body(x, flag):
        ways = [lambda: tf.MatMul(x, weights), lambda: layer(x)]
        return branch(flag, ways[taken], ways[not taken])

    model = quantized(body, X, FLAG, samples=with_each([taken]))
    assert sorted(layers(model)) == [("float32", UNREACHED), ("int8", None)]
    assert model.error < 0.03
    x = random(4, 16)
    assert relative_error(model.run([x, np.asarray(not taken)]), [x @ weights]) < 0.03


def test_integer_only_names_the_branch_that_no_sample_took():
    with pytest.raises(tflower.Error, match=f"FULLY_CONNECTED 'node[0-9]+': {UNREACHED}"):
        quantized(two_ways, X, FLAG, samples=with_each([True]), integer_only=True)


def loop_in_a_loop(x, count):
    return repeated(count, lambda y: layer(repeated(count, lambda z: layer(z, 1.1), y)), x)


def branch_in_a_loop(x, count):
    def step(i, y):
        return i + 1, branch(tf.Less(i, 1), lambda: layer(y, 2), lambda: layer(y, 0.7))

    return loop(lambda i, _: tf.Less(i, count), step, np.int32(0), x)[1]


def loop_in_a_branch(x, count):
    return branch(tf.Less(count, 2), lambda: layer(x), lambda: repeated(count, layer, x))


def branch_in_a_branch(x, count):
    def inner():
        return branch(tf.Less(count, 1), lambda: layer(x), lambda: layer(x, 2))

    return branch(tf.Less(count, 2), inner, lambda: x)


@pytest.mark.parametrize("integer_only", [False, True])
@pytest.mark.parametrize(
    "body", [loop_in_a_loop, branch_in_a_loop, loop_in_a_branch, branch_in_a_branch]
)
def test_nested_regions_are_calibrated(body, integer_only):
    model = quantized(body, X, COUNT, samples=counts(0, 1, 2), integer_only=integer_only)
    assert layers(model) == [("int8", None)] * 2
    assert model.error < 0.05


def test_a_tensor_from_outside_is_read_in_a_loop():
    def body(x, count):
        bias = outside(layer(x))
        return repeated(count, lambda y: tf.Tanh(layer(y) + bias), x)

    model = quantized(body, X, COUNT, samples=counts(3))
    assert layers(model) == [("int8", None)] * 2
    assert model.error < 0.06


def test_a_tensor_that_is_empty_in_some_turns_has_the_range_of_the_others():
    def body(x, count):
        def step(i, total):
            rows = tf.GatherV2(x, tf.Range(0, i, 1), 0)
            return i + 1, total + tf.Sum(tf.ConcatV2(tf.Abs(rows), x, 0), 0)

        start = np.zeros(16, np.float32)
        return loop(lambda i, _: tf.Less(i, count), step, np.int32(0), start)[1], layer(x)

    model = quantized(body, X, COUNT, samples=counts(4), integer_only=True)
    assert model.error < 0.03
    assert all(np.isfinite(x.snr) for x in model.report.layers if x.snr is not None)
    assert [x.snr is not None for x in model.report.layers if x.kind == "ABS"] == [True]


def test_what_ends_a_loop_stays_in_float():
    def body(x):
        start = outside(tf.Abs(layer(x)))
        return loop(lambda y: tf.Less(tf.Max(y, [0, 1]), 100.0), lambda y: y * 1.01, start)

    model = quantized(body, X)
    assert {x.kind: x.precision for x in model.report.layers}["MUL"] == "float32"
    assert model.error < 0.03


def in_turn(path, calls):
    """Each output of each call, on one interpreter for each kind of kernels."""
    interpreters = LiteRT(path.read_bytes()).interpreters
    return [
        [each.get_signature_runner(key)(**arrays) for key, arrays in calls] for each in interpreters
    ]


def converted_on(calls, model, folder):
    """The report, and the worst error of an output against the float file."""
    tflower.convert(model, folder / "plain.tflite")
    report = tflower.convert(model, folder / "int8.tflite", quantize="int8", calibration=calls)
    expected = in_turn(folder / "plain.tflite", calls)[0]
    errors = [
        relative_error(*([y[name] for y in each if name in y] for each in (got, expected)))
        for got in in_turn(folder / "int8.tflite", calls)
        for name in {name for outputs in expected for name in outputs}
    ]
    return report, max(errors)


def test_a_variable_has_the_range_that_all_signatures_bring_it_to(tmp_path):
    calls = [(key, {"x": random(1, 4, low=0, high=1)}) for key in ["accumulate", "read"] * 8]
    report, error = converted_on(calls, path_of("written_variable"), tmp_path)
    assert list(report.errors) == ["accumulate/y", "read/y"]
    assert "float32" not in {layer.precision for layer in report.layers}
    assert error < 0.03


@pytest.mark.parametrize(
    ("name", "shape"),
    [("tf1_streaming", (4,)), ("growing_cache", (2, 4))],
)
def test_state_lasts_from_sample_to_sample(name, shape, tmp_path):
    calls = [("serving_default", {"x": random(*shape)}) for _ in range(6)]
    report, error = converted_on(calls, path_of(name), tmp_path)
    assert "int8" in {layer.precision for layer in report.layers}
    assert max(report.errors.values()) < 0.03
    assert error < 0.03


def test_the_steps_of_recurrent_layers_are_quantized(tmp_path):
    """LSTMs, GRUs and a simple one, on sequences of several lengths."""
    model = archive.written("recurrent.layers-3", tmp_path)
    shapes = [(1, 2, 3), (3, 5, 3), (2, 1, 3), (2, 4, 3)] * 2
    calls = [("serving_default", {"in0": random(*shape, low=-2, high=2)}) for shape in shapes]
    with observing(None):  # Checking each rewrite of five loops takes seconds.
        report, error = converted_on(calls, model, tmp_path)
    assert {x.precision for x in report.layers if x.kind == "FULLY_CONNECTED"} == {"int8"}
    assert error < 0.05


def test_stateful_layers_are_not_fused_into_float_ops(tmp_path):
    model = archive.written("recurrent.stateful-3", tmp_path)
    calls = [("serving_default", {"in0": random(2, 3, 2)}) for _ in range(8)]
    with observing(None):
        report, error = converted_on(calls, model, tmp_path)
    assert {x.precision for x in report.layers if x.kind == "FULLY_CONNECTED"} == {"int8"}
    assert error < 0.05


def test_a_bound_needs_samples_for_each_signature(tmp_path):
    calls = [("accumulate", {"x": random(1, 4)}) for _ in range(4)]
    options = {"quantize": "int8", "calibration": calls, "max_error": 0.5}
    with pytest.raises(tflower.Error, match="there are no samples for signature 'read'"):
        tflower.convert(path_of("written_variable"), tmp_path / "int8.tflite", **options)


def test_state_is_measured_on_the_calls_that_are_kept(tmp_path, monkeypatch):
    """What is read would differ, had the float model seen the calls that were left out."""
    monkeypatch.setattr(calibration, "_MOST_PER_TRIAL", 2)
    keys = ["accumulate"] * 12 + ["read"] * 4
    calls = [(key, {"x": random(1, 4, low=0.5, high=1)}) for key in keys]
    report, _ = converted_on(calls, path_of("written_variable"), tmp_path)
    assert report.errors["read/y"] < 0.1
