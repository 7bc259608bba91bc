"""Each method against min/max, on samples that it has not seen."""

from types import SimpleNamespace

import numpy as np
import pytest

from tests.harness import build, random, tensor
from tests.harness.quantizing import quantized, relative_error, shared_bench
from tflower import pipelines
from tflower.dialects import tf, tfl
from tflower.passes.quantize.layers import scales_for
from tflower.passes.quantize.nodes import Graph
from tflower.passes.quantize.parameters import covering, parameters_of
from tflower.quantization import calibration, choosing
from tflower.quantization.calibration import calibrate
from tflower.quantization.fitting import Fit, Method
from tflower.quantization.judging import Score
from tflower.quantization.keeping import Keeper
from tflower.quantization.options import checked_options
from tflower.quantization.samples import Call, Samples, callees_of
from tflower.quantization.variants import Variants
from tflower.rewrite import run_passes

BIAS, ROUNDING, EQUALIZATION, RANGES = Method
WINDOW = {"stride_h": 1, "stride_w": 1, "padding": "VALID"}


class Calibrated:
    def __init__(self, body, draw, count=64):
        self.draw = draw
        module = build(body, tensor(*draw().shape), dialect=tfl.DIALECT)
        run_passes(module, pipelines.FINISH)
        self.graph, data = Graph(module), [{"in0": draw()} for _ in range(count)]
        samples = Samples(data, callees_of(module), pytest.fail)
        self.calibration = calibrate(self.graph, samples, shared_bench())
        self.variants = Variants(self.graph, checked_options("int8", data, None, (), None, False))
        self.unseen = [Call(0, [draw()]) for _ in range(200)]

    def fit(self, *methods):
        return Fit(self.graph, self.calibration.of_all).using(methods)

    def distance(self, module):
        got, expected = (
            [y for (y,) in shared_bench().run(each, self.unseen, "it")]
            for each in (module, self.graph.module)
        )
        return relative_error(got, expected)

    def error(self, *methods):
        fit = self.fit(*methods)
        assert fit.methods == methods
        return self.distance(self.variants.build(fit.graph, fit).module)


def normal(*shape, seed=0):
    generator = np.random.default_rng(seed)
    return lambda: generator.standard_normal(shape, np.float32)


def coarse(outputs, columns):
    """One large weight in each row, on an input that stays 0, leaves the others few levels."""
    weights = normal(outputs, columns, seed=1)()
    weights[:, 0] = 40
    return weights


def test_bias_correction_removes_the_mean_error():
    weights, draw = coarse(16, 64), normal(4, 64)
    mask = (np.arange(64) > 0).astype(np.float32)
    bias = -4 * weights @ mask
    model = Calibrated(lambda x: tfl.fully_connected(x, weights, bias), lambda: (draw() + 4) * mask)
    assert model.error(BIAS) < 0.5 * model.error()


def test_compensated_rounding_cancels_errors_on_correlated_inputs():
    weights, draw, mixing = coarse(16, 64), normal(8, 4), normal(4, 64, seed=2)()
    mixing[:, 0] = 0
    model = Calibrated(lambda x: tfl.fully_connected(x, weights, None), lambda: draw() @ mixing)
    assert model.error(BIAS, ROUNDING) < 0.5 * model.error(BIAS)


def test_ranges_leave_room_for_samples_that_go_further():
    draw = normal(1, 4)
    model = Calibrated(lambda x: tfl.add(x, x), draw, count=24)
    assert model.error(RANGES) < 0.5 * model.error()


def test_ranges_clip_a_channel_that_hardly_counts():
    weights, draw = normal(16, 16, seed=1)(), normal(32, 16)
    weights[:, 0] = 0
    generator = np.random.default_rng(3)

    def spiky():
        x = draw()
        x[generator.integers(32), 0] = 12 * generator.random()
        return x

    model = Calibrated(lambda x: tfl.fully_connected(x, weights, None), spiky)
    assert model.error(RANGES) < 0.9 * model.error()


def test_pixels_are_not_rounded():
    generator = np.random.default_rng(0)

    def draw():
        return generator.integers(17, size=(8, 8)).astype(np.float32) / 16

    model = Calibrated(lambda x: tfl.transpose(x, [1, 0]), draw)
    assert model.error(RANGES) < 1e-6 < 1e-3 < model.error()


def uneven(between):
    sizes = np.geomspace(1, 30, 8, dtype=np.float32)
    first = normal(8, 1, 1, 4, seed=1)() * sizes[:, None, None, None]
    second = normal(6, 1, 1, 8, seed=2)() / sizes

    def body(x):
        hidden = tfl.conv_2d(x, first, sizes, fused_activation_function="RELU", **WINDOW)
        return tfl.conv_2d(between(hidden), second, random(6), **WINDOW)

    return Calibrated(body, normal(1, 4, 4, 4), count=200)


@pytest.mark.parametrize(
    "between",
    [
        lambda x: x,
        lambda x: tfl.max_pool_2d(x, filter_height=2, filter_width=2, **WINDOW),
        lambda x: tfl.reshape(x, [1, 2, 8, 8]),
        lambda x: tfl.mean(x, [1], keep_dims=True),
    ],
)
def test_equalisation_is_exact_in_float_and_helps_quiet_channels(between):
    model = uneven(between)
    assert model.distance(model.fit(EQUALIZATION, RANGES).graph.module) < 1e-6
    assert model.error(EQUALIZATION, RANGES) < 0.7 * model.error(RANGES)


@pytest.mark.parametrize(
    "between",
    [
        tfl.tanh,
        tfl.relu6,
        lambda x: tfl.add(x, np.float32(1)),
        lambda x: tfl.mul(x, x),
        lambda x: tfl.reverse_v2(x, [3]),
        lambda x: tfl.reshape(tfl.transpose(x, [0, 3, 1, 2]), [1, 4, 4, 8]),
    ],
)
def test_equalisation_stops_where_it_would_not_be_exact(between):
    assert uneven(between).fit(EQUALIZATION, RANGES).methods == (RANGES,)


def off_centre(padding):
    offsets = np.linspace(-40, 40, 8, dtype=np.float32)
    first, second = normal(8, 1, 1, 4, seed=1)(), normal(6, 3, 3, 8, seed=2)()
    bias = -(second * offsets).sum((1, 2, 3))

    def body(x):
        hidden = tfl.conv_2d(x, first, offsets, **WINDOW)
        return tfl.conv_2d(hidden, second, bias, **WINDOW | {"padding": padding})

    return Calibrated(body, normal(1, 5, 5, 4))


@pytest.mark.parametrize("padding", ["VALID", "SAME"])
def test_centring_is_exact_in_float(padding):
    model = off_centre(padding)
    assert model.distance(model.fit(EQUALIZATION, RANGES).graph.module) < 1e-5


def test_centring_shifts_by_whole_steps_and_lowers_the_error():
    model = off_centre("VALID")
    statistics = model.fit(EQUALIZATION, RANGES).statistics
    ((value, chosen),) = statistics.settled.items()
    steps = statistics.tensors[value].origin / parameters_of(covering(chosen, 8))[0]
    assert abs(steps).max() > 100
    np.testing.assert_allclose(steps, np.rint(steps), atol=1e-2)
    assert model.error(BIAS, EQUALIZATION, RANGES) < 0.6 * model.error(BIAS, RANGES)


@pytest.mark.parametrize(
    ("gains", "kept"),
    [
        ((1, 1, 1, 1), (BIAS, ROUNDING, EQUALIZATION, RANGES)),
        ((1, -1, 1, 1), (BIAS, EQUALIZATION, RANGES)),
        ((1, 1, 0, 1), (BIAS, ROUNDING, RANGES)),
        ((1, 1, 1, -2), (BIAS, ROUNDING)),
        ((0, 0, 0, 0), ()),
    ],
)
def test_only_methods_that_win_are_kept(gains, kept, monkeypatch):
    model, gains = uneven(lambda x: x), dict(zip(Method, gains, strict=True))
    variants = SimpleNamespace(build=lambda _, fit: SimpleNamespace(module=fit.methods))
    judge = SimpleNamespace(scores=lambda each: [Score(-sum(map(gains.get, m)), {}) for m in each])
    monkeypatch.setattr(choosing, "Judge", lambda *_: judge)
    trial = choosing.choose(model.graph, model.calibration, variants, shared_bench(), 8)
    assert trial.fit.methods == kept


def test_held_out_samples_are_not_fitted_to():
    counts = iter(range(1000))
    model = Calibrated(tfl.neg, lambda: np.full(2, next(counts), np.float32), count=8)
    seen, (x,) = model.calibration, model.graph.nodes[0].values
    assert [call.arrays[0][0] for call in seen.held_out] == [4, 8]
    assert seen.of_the_rest.extent(x) == (1, 7)
    assert seen.of_all.extent(x) == (1, 8)


def test_the_mean_of_a_whole_image_gets_a_scale_of_its_own():
    def pooled(x):
        return tf.AvgPool(x, ksize=(1, 16, 16, 1), strides=(1, 1, 1, 1), padding="VALID")

    model = quantized(pooled, tensor(1, 16, 16, 8), io_type="int8")
    assert model.ops == ["MEAN"]
    assert model.error < 0.025


@pytest.mark.parametrize(("products", "kept"), [(1, 256), (2**28, 128), (2**40, 64)])
def test_a_costly_model_is_tried_on_fewer_samples(products, kept, monkeypatch):
    monkeypatch.setattr(calibration, "_PRODUCTS_PER_TRIAL", 2**33 * 64 // products)
    model = Calibrated(lambda x: tfl.fully_connected(x, random(4, 8), None), normal(2, 8), 300)
    assert model.calibration.count_of_samples == 300
    assert (len(model.calibration.kept), len(model.calibration.held_out)) == (kept, kept // 4)


@pytest.mark.parametrize("has_state", [False, True])
def test_samples_are_kept_from_the_whole_stream_unless_their_order_matters(has_state):
    keeper = Keeper(16, 1, has_state)
    held = {n for n in range(1000) if keeper.offer(Call(0, [np.array(n)]), [np.array(-n)])}
    numbers = [int(each.call.arrays[0]) for each in keeper.kept]
    assert [-each.expected[0] for each in keeper.kept] == numbers
    assert [each.is_held_out for each in keeper.kept] == [n in held for n in numbers]
    assert sum(n in held for n in numbers) == 16
    if has_state:
        assert numbers == list(range(64))
    else:
        assert np.histogram(numbers, 4, (0, 1000))[0].min() > 8


@pytest.mark.parametrize("has_state", [False, True])
def test_a_signature_whose_samples_come_last_has_its_share(has_state):
    keeper = Keeper(2, 2, has_state)
    for callee in [0] * 20 + [1] * 20:
        keeper.offer(Call(callee, []), [])
    assert [each.call.callee for each in keeper.kept] == [0] * 4 + [1] * 4
    assert [each.call.callee for each in keeper.kept if each.is_held_out] == [0, 1]


def test_a_row_of_small_weights_is_not_taken_for_zeros_on_a_coarse_grid():
    weights = np.diag(np.float32([640, 640, 1]))
    np.testing.assert_allclose(scales_for(weights, True).ravel(), np.diag(weights) / 127)
