"""How types spread from trained, fixed and calibrated ranges, and what follows without data."""

import numpy as np
import pytest

from tests.harness.building import outside, random, tensor
from tests.harness.regions import branch, loop
from tests.harness.running import LiteRT
from tests.harness.training import const, fake, floats_in, integer_ops, layer, trained, types_of
from tflower import Error, convert
from tflower.dialects import tf, tfl

X = tensor(16, 8)
IMAGE = tensor(1, 8, 8, 2)
STEP = 8 / 255
NO_RANGE = "training gave it no range; give --calibration"
with_and_without_data = pytest.mark.parametrize("calibrated", [False, True])


def q(x):
    return fake(x, -4, 4)


def pooled(pool, x):
    return pool(x, ksize=(1, 2, 2, 1), strides=(1, 2, 2, 1), padding="VALID")


@with_and_without_data
def test_a_range_spreads_both_ways_through_moves(calibrated):
    def body(x):
        y = tf.Reshape(layer(tf.Transpose(q(x), [1, 0])), [1, 8, 8, 2])
        return q(pooled(tf.MaxPool, tf.Pad(y, [[0, 0], [1, 1], [1, 1], [0, 0]])))

    result = trained(body, X, calibrated=calibrated)
    assert "QUANTIZE" not in integer_ops(result)
    assert result.farthest < 1.01 * STEP


def test_what_is_averaged_is_not_clipped_to_the_range_of_the_average():
    def body(x):
        return fake(pooled(tf.AvgPool, tf.Reshape(layer(q(x)), [1, 8, 8, 2])), -1, 1)

    without_data = trained(body, X)
    assert floats_in(without_data)["FULLY_CONNECTED"] == NO_RANGE
    assert without_data.error < 0.005
    calibrated = trained(body, X, calibrated=True)
    assert integer_ops(calibrated)[-2:] == ["AVERAGE_POOL_2D", "QUANTIZE"]
    assert calibrated.error < 0.05


@with_and_without_data
def test_ranking_sees_values_that_a_later_range_clips(calibrated):
    def body(x):
        values, indices = tf.TopKV2.build([q(x), const(3, np.int32)], {}).results
        return fake(values, -0.5, 0.5), indices

    samples = [[np.linspace(-3, 3, 8, dtype=np.float32)[None]]] * 2
    assert trained(body, tensor(1, 8), samples=samples, calibrated=calibrated).farthest < STEP


@with_and_without_data
def test_a_join_takes_the_trained_type_that_follows_it(calibrated):
    def body(x):
        x = q(x)
        return q(tf.ConcatV2(layer(x), tf.Sigmoid(x), x, 1))

    result = trained(body, X, calibrated=calibrated)
    assert integer_ops(result) == ["FULLY_CONNECTED", "LOGISTIC", "QUANTIZE", "CONCATENATION"]
    assert types_of(result, tfl.logistic) == [(1 / 256, -128)]
    assert result.farthest < 1.01 * STEP


@pytest.mark.parametrize(("low", "high", "conversions"), [(-4, 4, 0), (-3, 2, 1), (0, 6, 2)])
def test_a_join_of_trained_tensors_needs_no_range_of_its_own(low, high, conversions):
    result = trained(lambda x: tf.ConcatV2(y := q(x), fake(layer(y), low, high), 1), X)
    assert integer_ops(result).count("QUANTIZE") == conversions
    assert result.farthest < 1.5 * STEP


def test_a_wide_trained_type_that_is_hardly_used_is_not_forced_on_a_join():
    def body(x, y):
        return tf.ConcatV2(fake(x, -400, 400), tf.Tanh(y), 1)

    result = trained(body, X, X, calibrated=True)
    assert types_of(result, tfl.concatenation)[0][0] < 0.1


def test_free_and_fixed_ranges_are_joined_by_calibration():
    result = trained(lambda x: tf.ConcatV2(tf.Sigmoid(x), layer(x), 1), X, calibrated=True)
    assert integer_ops(result) == ["LOGISTIC", "FULLY_CONNECTED", "QUANTIZE", "CONCATENATION"]
    assert result.error < 0.03


def test_a_narrow_tensor_keeps_its_steps_for_its_other_reader():
    def body(x, y):
        small = layer(x)
        return tf.ConcatV2(small, y * 100, 1), tf.Tanh(small)

    assert trained(body, X, X, calibrated=True).error < 0.04


def test_one_trained_range_after_another_requantizes():
    result = trained(lambda x: fake(q(x), -1, 2.1), X)
    assert integer_ops(result) == ["QUANTIZE"]
    assert result.farthest < 1.01 * 3.1 / 255


@with_and_without_data
def test_a_tensor_with_the_same_range_twice_is_not_requantized(calibrated):
    def body(x):
        y = fake(layer(q(x)), -30, 30)
        return y, tf.Transpose(y, [1, 0])

    assert trained(body, X, calibrated=calibrated).ops.count("QUANTIZE") == 1


@with_and_without_data
@pytest.mark.parametrize("is_split", [False, True])
def test_a_tensor_with_two_ranges_keeps_the_finer_steps(is_split, calibrated):
    def body(x):
        y = layer(q(x))
        parts = tf.Split.build([1, y], {"num_split": 2}).results if is_split else (y, y)
        return fake(parts[0], -0.2, 0.2), fake(parts[1], -9, 9)

    result = trained(body, X, calibrated=calibrated)
    assert not floats_in(result)
    for (ours, wanted), step in zip(result.pairs, [0.4 / 255, 18 / 255] * 2, strict=True):
        assert abs(ours - wanted).max() < 1.01 * step


@pytest.mark.parametrize(
    ("between", "ops"),
    [
        (lambda x: x + q(layer(x)), ["FULLY_CONNECTED", "ADD"]),
        (lambda x: x * 3 - 1, ["MUL", "SUB"]),
        (lambda x: x * tf.Sigmoid(x), ["LOGISTIC", "MUL"]),
        (lambda x: tf.Mean(x, [0], keep_dims=True), ["MEAN"]),
        (lambda x: tf.LeakyRelu(x, alpha=0.3), ["LEAKY_RELU"]),
        (lambda x: tf.Relu6(layer(x)), ["FULLY_CONNECTED"]),
        (lambda x: tf.Tanh(layer(x)), ["FULLY_CONNECTED", "TANH"]),
        (lambda x: tf.Maximum(x, -1), ["MAXIMUM"]),
        (tf.Softmax, ["SOFTMAX"]),
    ],
)
def test_a_range_follows_from_those_around_it(between, ops):
    result = trained(lambda x: between(q(x)), X)
    assert integer_ops(result) == ops
    assert result.error < 0.03


def test_a_term_needs_only_the_range_that_the_sum_can_show():
    result = trained(lambda x: q((y := q(x)) + layer(y)), X)
    assert integer_ops(result) == ["FULLY_CONNECTED", "ADD"]
    assert result.farthest < 2.01 * STEP


def test_a_relu_that_cannot_fuse_passes_a_range_back():
    def body(x):
        x = q(x)
        return fake(tf.Relu(tf.ConcatV2(layer(x), layer(x), 1)), 0, 4)

    result = trained(body, X)
    assert "QUANTIZE" not in integer_ops(result)
    assert result.farthest < 1.01 * 4 / 255


def many_sums(x):
    for _ in range(8):
        x = x - tf.ReverseV2(x, [1]) * 0.99
    return x


@pytest.mark.parametrize(
    ("between", "kind"), [(layer, "FULLY_CONNECTED"), (tf.Exp, "EXP"), (many_sums, "SUB")]
)
def test_no_range_is_guessed(between, kind):
    def body(x):
        return between(q(x))

    assert NO_RANGE in floats_in(result := trained(body, X)).values()
    assert kind in floats_in(result)
    with pytest.raises(Error, match=NO_RANGE):
        trained(body, X, integer_only=True)


def test_calibration_fills_in_between_trained_ranges():
    result = trained(lambda x: fake(layer(layer(q(x))), -9, 7), X, calibrated=True)
    assert integer_ops(result) == ["FULLY_CONNECTED"] * 2
    assert types_of(result, tfl.quantize)[0][0] == pytest.approx(STEP)
    assert types_of(result, tfl.fully_connected)[1][0] == pytest.approx(16 / 255)
    assert result.error < 0.04


def looped(start, step):
    return loop(lambda i, _: tf.Less(i, 3), lambda i, y: [i + 1, step(y)], 0, start)[1]


@with_and_without_data
@pytest.mark.parametrize(("low", "high"), [(-4, 4), (-2, 6)])
def test_a_loop_carries_integers(low, high, calibrated):
    def body(x):
        return looped(fake(x, low, high), lambda y: q(layer(y)))

    result = trained(body, X, calibrated=calibrated)
    assert not floats_in(result)
    assert result.ops.count("DEQUANTIZE") == 1
    assert result.error < 0.03


def test_a_loop_that_grows_has_no_range_without_data():
    def body(x):
        return looped(q(x), lambda y: y * 2)

    result = trained(body, X)
    assert "MUL" in floats_in(result)
    assert result.error < 1e-3
    calibrated = trained(body, X, calibrated=True)
    assert not floats_in(calibrated)
    assert calibrated.error < 0.05


@with_and_without_data
def test_branches_agree_on_a_type(calibrated):
    def body(x, condition):
        x = outside(q(x))
        return branch(condition, lambda: fake(layer(x), -6, 2), lambda: tf.Sigmoid(x))

    samples = [[random(16, 8), np.array(bool(turn % 2))] for turn in range(8)]
    result = trained(body, *samples[0], samples=samples, calibrated=calibrated)
    assert not floats_in(result)
    assert result.ops.count("DEQUANTIZE") == 1
    assert result.farthest < 1.5 * STEP


def test_a_branch_that_no_sample_takes_stays_right():
    def body(x, condition):
        return branch(condition, lambda: layer(x), lambda: x * 50)

    samples = [[random(16, 8), np.array(True)] for _ in range(4)]
    result = trained(body, *samples[0], samples=samples, calibrated=True)
    x = random(16, 8)
    np.testing.assert_allclose(result.run([x, np.array(False)])[0], x * 50, rtol=1e-5)


_TYPE = "tensor<2x4xf32>"
_HANDLE = f"tensor<!tf_type.resource<{_TYPE}>>"
_OPEN = f"""%v = "tf.VarHandleOp"() {{shared_name = "sum", initial_value = dense<1.5> : {_TYPE}}}
      : () -> {_HANDLE}
  %old = "tf.ReadVariableOp"(%v) : ({_HANDLE}) -> {_TYPE}"""
_STATEFUL = f"""
func.func @add(%x: {_TYPE}) -> {_TYPE} attributes {{tflower.signatures = ["add"],
    tflower.input_names = ["x"], tflower.output_names = ["y"]}} {{
  {_OPEN}
  %q = "tf.FakeQuantWithMinMaxArgs"(%x) {{min = -1.0, max = 1.0}} : ({_TYPE}) -> {_TYPE}
  %sum = "tf.AddV2"(%old, %q) : ({_TYPE}, {_TYPE}) -> {_TYPE}
  %new = "tf.FakeQuantWithMinMaxArgs"(%sum) {{min = -3.0, max = 5.0}} : ({_TYPE}) -> {_TYPE}
  "tf.AssignVariableOp"(%v, %new) : ({_HANDLE}, {_TYPE}) -> ()
  return %new : {_TYPE}
}}
func.func @peek(%x: {_TYPE}) -> {_TYPE} attributes {{tflower.signatures = ["peek"],
    tflower.input_names = ["x"], tflower.output_names = ["y"]}} {{
  {_OPEN}
  %q = "tf.FakeQuantWithMinMaxArgs"(%x) {{min = -1.0, max = 1.0}} : ({_TYPE}) -> {_TYPE}
  %y = "tf.Mul"(%old, %q) : ({_TYPE}, {_TYPE}) -> {_TYPE}
  return %y : {_TYPE}
}}
"""


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_signatures_share_a_variable_of_integers(mode, tmp_path):
    source, target = tmp_path / "model.mlir", tmp_path / "model.tflite"
    source.write_text(_STATEFUL)
    convert(source, target, quantize=mode, integer_only=True, io_type="float32")
    converted = LiteRT(target.read_bytes())
    assert converted.ops.count("DEQUANTIZE") == 2
    for interpreter in converted.interpreters:
        add, peek = map(interpreter.get_signature_runner, ("add", "peek"))
        total = np.full((2, 4), 1.5)
        for _ in range(3):
            x = random(2, 4, low=-1, high=1)
            np.testing.assert_allclose(peek(x=x)["y"], total * x, atol=2 * STEP)
            got = add(x=x)["y"]
            np.testing.assert_allclose(got, total + x, atol=1.5 * STEP)
            total = got
