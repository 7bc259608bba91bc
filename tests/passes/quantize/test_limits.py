"""Where LiteRT's integer kernels would be wrong, an op gets other types or stays in float."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pytest

from tests.harness.building import random, tensor
from tests.harness.integer_ops import InIntegers
from tests.harness.quantizing import real, stored
from tflower.dialects import tfl
from tflower.dialects.tfl.runtime import targeting
from tflower.dialects.tfl.schemes import MOST_PRODUCTS, MOST_WIDE_TERMS
from tflower.ir.types import F32

ORDERINGS = (tfl.less, tfl.less_equal, tfl.greater, tfl.greater_equal)
RELU6 = {"fused_activation_function": "RELU6"}


def floats(*values):
    return np.float32(values)


def spread(low, high, *shape):
    """Evenly, with both ends."""
    shape = shape or (64,)
    return np.linspace(low, high, np.prod(shape), dtype=np.float32).reshape(shape)


def ones(*shape):
    return np.ones(shape, np.float32)


def image(height):
    return random(1, height, 1, 2, low=-1, high=1)


def pool_of_all(x):
    height, width = x.shape[1:3]
    window = {"filter_height": height, "filter_width": width}
    return tfl.average_pool_2d(x, **window, padding="VALID")


def with_itself(x):
    return tfl.batch_matmul(x, x, adj_y=True)


def outputs(model, x):
    """As floats, from each kind of kernels."""
    for interpreter in model.interpreters:
        runner = interpreter.get_signature_runner()
        got = runner(in0=stored(x, runner.get_input_details()["in0"]))
        yield real(got["out0"], runner.get_output_details()["out0"])


class Limit(NamedTuple):
    """`within` and `beyond` make an input. `steps` bounds the error on the first."""

    body: Any
    bits: int
    within: Any
    beyond: Any
    reason: str
    steps: int = 1

    def model(self, x):
        """Only `integer_only` quantizes a cast, but it would replace a LOG_SOFTMAX."""
        return InIntegers(self.body, x, bits=self.bits, all_of_it=x.dtype != np.float32)


def by_size(make, within, beyond):
    return partial(make, within), partial(make, beyond)


def around_zero(peak):
    return spread(-peak, peak)


def row_of_ones(count):
    return ones(1, count)


LIMITS = {
    **{
        f"steep {op.short_name}": Limit(
            lambda x, op=op: (op(x), tfl.abs_(x)),
            16,
            *by_size(around_zero, 1.3e5, 1.4e5),
            "overflows on an input in steps of more than 4",
            steps=3,
        )
        for op in (tfl.logistic, tfl.tanh)
    },
    "steep softmax": Limit(
        partial(tfl.softmax, beta=10.0),
        16,
        *by_size(lambda peak: floats(peak, 0), 1.3e4, 1.4e4),
        "overflows on an input in steps of more than 4",
        steps=6,
    ),
    "many classes": Limit(
        tfl.softmax, 16, *by_size(row_of_ones, 2048, 2049), "too much for over 2048"
    ),
    "large hard swish": Limit(
        tfl.hard_swish, 8, *by_size(around_zero, 1e8, 1e12), "overflows on values this large"
    ),
    "clipped log softmax": Limit(
        tfl.log_softmax,
        8,
        *by_size(lambda gap: floats(gap, 0), 15, 17),
        "would clip its results at -15.9",
    ),
    "wide exp": Limit(
        lambda x: (tfl.exp(x), tfl.abs_(x)),
        16,
        *by_size(lambda low: floats(low, 0), -127, -1e4),
        "if its input goes beyond ±128",
        steps=730,  # At this limit, the table is a little over 2% off.
    ),
    "log near zero": Limit(
        tfl.log,
        16,
        *by_size(lambda low: floats(low, 2e4, 3e4), 1e4, 60),
        "is far off for its inputs below 117",
        steps=3,
    ),
    "tiny values under a bound": Limit(
        lambda x: tfl.add(x, x, **RELU6),
        16,
        *by_size(around_zero, 1e-3, 1e-6),
        "cannot apply RELU6 to values this small",
    ),
    **{
        f"{name} {op.short_name}": Limit(
            lambda x, op=op: op(x, 0.0), 8, *by_size(around_zero, *peaks), reason, steps=0
        )
        for op in (*ORDERINGS, tfl.equal, tfl.not_equal)
        for name, peaks, reason in (
            ("coarse", (127, 128), "is wrong for steps of 1 or more"),
            ("fine", (0.26, 0.24), "cannot tell apart values within 0.0039"),
        )
    },
    "long products": Limit(
        with_itself,
        8,
        *by_size(row_of_ones, MOST_PRODUCTS, MOST_PRODUCTS + 1),
        f"more than {MOST_PRODUCTS} products",
    ),
    "long norm": Limit(
        tfl.l2_normalization,
        8,
        *by_size(row_of_ones, MOST_PRODUCTS, MOST_PRODUCTS + 1),
        f"more than {MOST_PRODUCTS} squares",
    ),
    **{
        f"long {op.short_name}": Limit(
            lambda x, op=op: op(x, [1]),
            16,
            *by_size(row_of_ones, MOST_WIDE_TERMS, MOST_WIDE_TERMS + 1),
            f"more than {MOST_WIDE_TERMS} elements",
        )
        for op in (tfl.mean, tfl.sum_)
    },
    "large window": Limit(
        pool_of_all,
        16,
        *by_size(lambda height: ones(1, height, 256, 1), 256, 257),
        f"more than {MOST_WIDE_TERMS} elements",
    ),
    "drifting resize": Limit(
        lambda x: tfl.resize_bilinear(x, [1000, 1]),
        8,
        *by_size(image, 125, 19),
        "of a pixel from size 19 to 1000",
    ),
    "missed pixel": Limit(
        lambda x: tfl.resize_nearest_neighbor(x, [1000, 1]),
        8,
        *by_size(image, 125, 3),
        "would miss the nearest pixel from size 3 to 1000",
        steps=0,
    ),
    "large counts": Limit(
        lambda x: tfl.cast(x, element=F32),
        16,
        *by_size(lambda most: np.int32([-5, 7, most]), 32000, 33000),
        "do not fit in 16 bits",
    ),
}


@pytest.mark.parametrize("name", LIMITS)
def test_within_a_limit_an_op_is_right_in_integers(name):
    limit = LIMITS[name]
    model = limit.model(limit.within())
    assert not model.floats
    assert model.steps_off() <= limit.steps


@pytest.mark.parametrize("name", LIMITS)
def test_beyond_a_limit_an_op_stays_in_float(name):
    limit = LIMITS[name]
    model = limit.model(limit.beyond())
    (reason,) = model.floats.values()
    assert limit.reason in reason
    assert model.steps_off() <= 1


@pytest.mark.parametrize("beta", [0.0, -1.0])
def test_softmax_needs_a_positive_beta(beta):
    model = InIntegers(partial(tfl.softmax, beta=beta), floats(0, 1, 2), bits=8)
    assert model.floats == {"SOFTMAX": "LiteRT's SOFTMAX needs a beta above 0"}


@pytest.mark.parametrize(("op", "bits"), [(tfl.less, 16), (tfl.equal, 8)])
def test_some_comparisons_need_one_scale(op, bits):
    model = InIntegers(op, spread(-3, 5), spread(9, -2), bits=bits, all_of_it=False)
    assert "needs operands of one scale, or a constant 0" in model.floats[op.code]
    assert model.steps_off() == 0


def test_products_of_unknown_length_are_quantized_if_their_sums_are_small():
    model = InIntegers(with_itself, tensor(2, None), bits=8)
    assert not model.floats
    assert model.steps_off() <= 1


def test_long_rows_of_unknown_axes_are_right():
    model = InIntegers(tfl.mean, spread(4.9, 5, 2, 12000), np.int32([1]), bits=8)
    assert not model.floats
    assert model.steps_off() <= 1


def vanishing(small):
    """Results that are so `small` beside their inputs that the finest type needs a great gain."""
    near, nearer = (np.append(spread(-3, 5, 63), floats(last)) for last in (small, 0))
    below, apart = spread(-5, small), np.tile(floats(5, small), 32)
    cancelling, bias = floats(1, -1) * ones(4, 1), 0 * ones(4)
    pairs = np.float32([[5, 5], [small, 0]])
    filters = cancelling.reshape(4, 1, 1, 2)
    depthwise = partial(tfl.depthwise_conv_2d, padding="VALID", depth_multiplier=1)
    return {
        tfl.add: (tfl.add, near, -nearer),
        tfl.sub: (tfl.sub, near, nearer),
        tfl.mul: (tfl.mul, apart, np.roll(apart, 1)),
        tfl.squared_difference: (tfl.squared_difference, near, nearer),
        tfl.abs_: (lambda x: tfl.relu6(tfl.abs_(x)), near / small),
        **{
            op: (lambda x, op=op: (op(x), x), np.append(below, floats(-1e3)))
            for op in (tfl.relu, tfl.relu6, tfl.relu_0_to_1)
        },
        tfl.relu_n1_to_1: (lambda x: (tfl.relu_n1_to_1(x), x), near / small),
        tfl.leaky_relu: (partial(tfl.leaky_relu, alpha=small), below),
        tfl.prelu: (lambda x: tfl.relu6(tfl.prelu(x, floats(0.5))), near.reshape(8, 8) / small),
        tfl.hard_swish: (tfl.hard_swish, floats(-3, small, 0, -3)),
        tfl.sum_: (lambda x: tfl.sum_(x, [1]), floats(5, -5, small)[None]),
        tfl.mean: (lambda x: tfl.mean(x, [1]), floats(5, -5, small)[None]),
        tfl.batch_matmul: (tfl.batch_matmul, floats(5, small)[None], floats(small, 5)[:, None]),
        tfl.fully_connected: (lambda x: tfl.fully_connected(x, cancelling, bias), pairs),
        tfl.conv_2d: (
            lambda x: tfl.conv_2d(x, filters, bias, padding="SAME"),
            pairs.reshape(1, 2, 1, 2),
        ),
        tfl.depthwise_conv_2d: (
            lambda x: depthwise(x, cancelling.T.reshape(1, 2, 1, 4), bias),
            pairs.T.reshape(1, 2, 2, 1) * ones(4),
        ),
        tfl.transpose_conv: (
            lambda x: tfl.transpose_conv([1, 2, 1, 4], filters, x, bias, padding="SAME"),
            pairs.reshape(1, 2, 1, 2),
        ),
    }


@pytest.mark.parametrize("small", [1e-2, 1e-5, 1e-10])
@pytest.mark.parametrize(
    ("op", "bits"),
    [
        pytest.param(op, bits, id=f"{op.code}-{bits}")
        for op in vanishing(1)
        for bits in op.quantized.widths
    ],
)
def test_small_results_get_a_type_in_which_large_ones_saturate(op, bits, small):
    body, *inputs = vanishing(small)[op]
    model = InIntegers(body, *inputs, bits=bits)
    assert not model.floats
    assert model.steps_off() <= 2
    for _ in range(4):
        assert model.steps_off(*(random(*x.shape) * abs(x).max() for x in inputs)) <= 2


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("op", [tfl.sqrt, tfl.rsqrt], ids=lambda op: op.code)
def test_a_root_survives_a_negative_input(op, bits):
    model = InIntegers(lambda x: (op(x + 0.0), x), spread(1, 4), bits=bits)
    at_zero = next(outputs(model, np.zeros(64, np.float32)))
    for got in outputs(model, spread(-4, -1)):
        np.testing.assert_array_equal(got, at_zero)


@pytest.mark.parametrize("bits", [8, 16])
def test_a_row_of_zeros_does_not_wipe_out_an_inverse_root(bits):
    x = floats(1e-12, 1, 2, 4)
    for got in outputs(InIntegers(tfl.rsqrt, x, bits=bits), x):
        np.testing.assert_allclose(got[1:], x[1:] ** -0.5, atol=0.04 if bits == 8 else 1e-3)


def test_a_logarithm_below_its_range_does_not_wrap_around():
    model = InIntegers(tfl.log, spread(200, 3e4, 256), bits=16)
    assert not model.floats
    for got in outputs(model, spread(0, 400, 256)):
        assert (np.diff(got) >= 0).all()


@pytest.mark.parametrize(("bits", "steps"), [(8, 1), (16, 16)])
def test_a_mask_leaves_an_exponential_its_steps(bits, steps):
    x = floats(-1e9, -3, -1.5, -0.5, 0)
    model = InIntegers(tfl.exp, x, bits=bits)
    assert not model.floats
    for got in outputs(model, x):
        np.testing.assert_allclose(got, np.exp(x), atol=3 * steps / 2**bits)


@pytest.mark.parametrize("bits", [8, 16])
def test_counts_beyond_16_bits_saturate(bits):
    model = InIntegers(lambda x: tfl.cast(x, element=F32), np.int32([-100, 0, 100]), bits=bits)
    assert not model.floats
    assert model.steps_off(np.int32([-65536, 65536 + 7, 40000])) <= 1


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    ("weight", "bias"), [(1e-12, 3), (1, -1e9), (0, 2)], ids=["faint", "masked", "dead"]
)
def test_a_bias_far_greater_than_its_products_does_not_overflow(weight, bias, bits):
    weights = floats(1, weight)[:, None] * ones(2, 4)
    model = InIntegers(
        lambda x: tfl.fully_connected(
            x, weights, floats(0, bias), fused_activation_function="RELU"
        ),
        spread(-1, 1, 8, 4),
        bits=bits,
    )
    assert not model.floats
    assert model.steps_off() <= 2


@pytest.mark.parametrize(("bits", "count"), [(8, 70000), (16, 1024)])
def test_a_long_layer_does_not_overflow(bits, count):
    model = InIntegers(
        lambda x: tfl.fully_connected(x, ones(2, count), None), ones(1, count), bits=bits
    )
    assert model.steps_off() <= 1


@pytest.mark.parametrize(
    ("body", "bits", "older", "since"),
    [
        (lambda x: tfl.sum_(x, [1]), 8, "2.13", "2.14"),
        (lambda x: tfl.sum_(x, [1]), 16, "2.20", "2.21"),
        (tfl.gelu, 16, "2.20", "2.21"),
        (lambda x: tfl.greater(x, 0.0), 16, "2.20", "2.21"),
        (lambda x: tfl.less_equal(x, 0.0), 16, "2.20", "2.21"),
        (lambda x: tfl.tile(x, [1, 2, 1]), 16, "2.21", "2.23"),
    ],
)
def test_an_older_runtime_gets_float_where_it_lacks_the_kernel(body, bits, older, since):
    x = spread(-3, 5, 2, 3, 4)
    with targeting(since):
        assert not InIntegers(body, x, bits=bits).floats
    with targeting(older):
        model = InIntegers(body, x, bits=bits)
    (reason,) = model.floats.values()
    assert f"needs runtime {since}" in reason
    assert model.steps_off() <= 1


@pytest.mark.parametrize(("low", "runtime"), [(-4, None), (0, "2.16")])
def test_the_second_factor_of_a_product_is_centred(low, runtime):
    """Where it costs little, or where the runtime would be wrong otherwise."""
    with targeting(runtime):
        model = InIntegers(tfl.batch_matmul, spread(0, 5, 3, 4), spread(low, 5, 4, 2), bits=8)
    taken = model.interpreters[0].get_signature_runner().get_input_details()
    assert [taken[name]["quantization"][1] for name in ("in0", "in1")] == [-128, 0]
    assert model.steps_off() <= 1
