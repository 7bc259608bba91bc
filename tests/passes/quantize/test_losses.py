"""Integer forms that would run, but give far worse values than their types allow."""

import numpy as np
import pytest

from tests.harness import random, tensor
from tests.harness.quantizing import quantized
from tflower import Error
from tflower.dialects import tf, tfl
from tflower.dialects.tfl.runtime import targeting
from tflower.ir.types import I32

SAME = np.eye(16, dtype=np.float32)


def floats_of(model):
    return {x.kind: x.reason for x in model.report.layers if x.precision == "float32"}


def fake(x, low, high):
    return tf.FakeQuantWithMinMaxArgs(x, min=low, max=high)


def test_a_result_far_finer_than_its_operands_stays_in_float():
    def body(x, y):
        return tf.MatMul(tf.MatMul(x, SAME) * y, SAME)

    x = np.where(np.arange(16) % 2, np.float32(100), np.float32(0))[None]
    y = 100 - x
    x[0, 0], y[0, 1] = 100 / 255, 100 / 255
    x[0, 1] = y[0, 0] = 100 / 255
    model = quantized(body, x, y, samples=[[x, y]])
    assert "cannot give steps so much finer" in floats_of(model)["MUL"]


def test_a_root_of_rows_of_unlike_sizes_stays_in_float():
    def body(x):
        h = tf.MatMul(x, SAME)
        return h * tf.Rsqrt(tf.Mean(h * h, -1, keep_dims=True) + 1e-6)

    sizes = np.float32([[1], [1], [0.2], [0.05]])
    samples = [[random(4, 16) * sizes] for _ in range(3)]
    model = quantized(body, tensor(4, 16), mode="int16x8", samples=samples)
    assert "inaccurate for inputs so near 0" in floats_of(model)["RSQRT"]
    assert model.error < 0.03


def test_the_log_of_small_probabilities_stays_in_float():
    model = quantized(lambda x: tf.Log(tf.Softmax(tf.MatMul(x, SAME * 2))), tensor(4, 16))
    assert set(floats_of(model)) == {"SOFTMAX", "LOG"}
    assert model.error < 0.02


def test_gelu_over_a_wide_range_stays_in_float():
    x = random(4, 16, low=-2, high=2)
    x[0, 0] = 500
    model = quantized(tfl.gelu, x, mode="int16x8", samples=[[x]], dialect=tfl.DIALECT)
    assert "too coarse a table" in floats_of(model)["GELU"]


def test_ids_beside_features_are_not_rounded():
    def body(x):
        ids, features = tf.SplitV.build([x, [1, 16], 1], {"num_split": 2}).results
        rows = tf.GatherV2(random(1000, 16), tf.Cast(tf.Reshape(ids, [4]), DstT=I32), 0)
        return rows + tf.MatMul(features, SAME)

    x = np.hstack([np.float32([[3], [500], [501], [999]]), random(4, 16)])
    assert quantized(body, x, samples=[[x]]).error < 0.02


def test_a_fixed_type_does_not_overrule_a_far_finer_trained_one():
    def body(x):
        return fake(tf.Softmax(fake(x, -1.0, 1.0)), 0.0, 0.008)

    model = quantized(body, tensor(1, 512), calibrated=False)
    assert "coarser than the trained" in floats_of(model)["SOFTMAX"]
    assert model.error < 0.01


def test_rounding_that_lets_gradients_through_gives_its_range():
    def body(x):
        rounded = x + tf.StopGradient(fake(x, -3.0, 3.0) - x)
        return fake(tf.MatMul(rounded, SAME), -3.0, 3.0)

    model = quantized(body, tensor(4, 16), calibrated=False)
    assert model.ops == ["QUANTIZE", "FULLY_CONNECTED", "DEQUANTIZE"]


@pytest.mark.parametrize("batch", [2, None])
def test_a_wide_dense_layer_gives_a_matrix(batch):
    model = quantized(
        lambda x: tf.BatchMatMulV2(x, random(16, 8)), tensor(batch, 3, 16), mode="int16x8"
    )
    (layer,) = (op for op in model.module.body.walk() if op.definition is tfl.fully_connected)
    assert layer.result.rank == 2
    assert model.error < 0.01


def test_a_layer_trained_in_16_bits_keeps_its_axes_only_for_new_releases():
    def body(x):
        wide = {"min": -2.0, "max": 2.0, "num_bits": 12}
        y = tf.BatchMatMulV2(tf.FakeQuantWithMinMaxArgs(x, **wide), SAME)
        return tf.FakeQuantWithMinMaxArgs(y, **wide)

    assert not floats_of(quantized(body, tensor(2, 3, 16), calibrated=False))
    with targeting("2.19"):
        model = quantized(body, tensor(2, 3, 16), calibrated=False)
    assert "to keep axes in 16 bits" in floats_of(model)["FULLY_CONNECTED"]


def test_older_releases_are_not_asked_to_widen_integers():
    table = random(64, 16)

    def body(ids):
        return tf.MatMul(tf.GatherV2(table, ids, 0), table, transpose_b=True)

    ids = np.int32([1, 5, 9])
    with targeting("2.14"):
        model = quantized(body, ids, mode="int16x8", samples=[[ids]], integer_only=True)
        assert model.ops == ["GATHER", "FULLY_CONNECTED"]
        with pytest.raises(Error, match="to mix 8 and 16 bits"):
            quantized(body, ids, samples=[[ids]], integer_only=True, max_error=1e-4)


def test_16_bits_leave_room_for_larger_samples():
    model = quantized(lambda x: tf.MatMul(x, SAME), tensor(4, 16), mode="int16x8")
    x = random(4, 16) * 1.4
    np.testing.assert_allclose(model.run([x])[0], x, atol=1e-3)
