"""Which ops stay in float, and the reasons that the report gives."""

from functools import partial

import numpy as np
import pytest

from tests.harness.building import random, tensor
from tests.harness.integer_ops import InIntegers
from tests.harness.quantizing import quantized
from tests.harness.regions import branch, loop
from tflower import Error
from tflower.dialects import tf, tfl
from tflower.ir import dense
from tflower.ir.types import F32, I32

NO_KERNEL = "LiteRT has no integer kernel for it"
NO_GAIN = "its neighbours are in float, so quantizing it would only lose precision"
ENDS_LOOP = "it decides when a loop ends, which rounding could put off for ever"
ROWS, IMAGE = (4, 8), (1, 4, 4, 2)
SAME = np.eye(8, dtype=np.float32)
ENDLESS = np.float32([np.inf, *range(7)])

in_integers = partial(InIntegers, all_of_it=False)


def layer(x, weights=SAME):
    return tfl.fully_connected(x, weights, None)


def reasons_in(result):
    return {each.kind: each.reason for each in result.report.layers if each.precision == "float32"}


def scalar(value):
    return tf.Const(value=dense(value, F32))


REASONS = {
    "no kernel": (tfl.sin, {"SIN": NO_KERNEL}),
    "no narrow kernel": (
        lambda x: tfl.reverse_sequence(x, [1, 2, 3, 4], seq_dim=1),
        {"REVERSE_SEQUENCE": "LiteRT has no 8-bit kernel for it"},
    ),
    "div": (tfl.div, {"DIV": "LiteRT's integer DIV ends the run if a divisor rounds to 0"}),
    "floor_div": (tfl.floor_div, {"FLOOR_DIV": "LiteRT's integer FLOOR_DIV ignores scales"}),
    "floor_mod": (tfl.floor_mod, {"FLOOR_MOD": "LiteRT's integer FLOOR_MOD ignores scales"}),
    "product": (
        lambda x: tfl.reduce_prod(x, [1]),
        {
            "REDUCE_PROD": "LiteRT's integer REDUCE_PROD rounds after each factor, "
            "and may lose the product"
        },
    ),
    "scatter": (
        lambda x: tfl.scatter_nd([[3], [0], [5], [1]], x, [6, 8]),
        {"SCATTER_ND": "LiteRT's integer SCATTER_ND ignores zero points"},
    ),
    "to integers": (
        lambda x: tfl.cast(x, element=I32),
        {"CAST": "it converts between floats and another type"},
    ),
    "computed filter": (
        lambda x, y: tfl.conv_2d(
            tfl.reshape(x, IMAGE), tfl.reshape(y, [4, 2, 2, 2]), ones_of(4), padding="SAME"
        ),
        {"CONV_2D": "its weights or its bias are not constant"},
    ),
    "a move after a float": (
        lambda x: layer(tfl.transpose(tfl.reshape(tfl.sin(x), [8, 4]), [1, 0])),
        {"SIN": NO_KERNEL}
        | dict.fromkeys(["RESHAPE", "TRANSPOSE"], "it only moves what an op in float gave"),
    ),
    "a choice among floats": (
        lambda x: tfl.arg_max(tfl.sin(x), 1),
        {"SIN": NO_KERNEL, "ARG_MAX": "it only compares floats"},
    ),
    "a stray op": (lambda x: tfl.sin(tfl.sin(x) * 3.0), {"SIN": NO_KERNEL, "MUL": NO_GAIN}),
    "a layer among floats": (lambda x: tfl.sin(layer(tfl.sin(x))), {"SIN": NO_KERNEL}),
    "a large constant among floats": (
        lambda x: tfl.sin(tfl.sin(x) * ones_of(32, 4, 8)),
        {"SIN": NO_KERNEL},
    ),
}


def ones_of(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize("name", REASONS)
def test_reasons(name):
    body, expected = REASONS[name]
    count = 2 if name in ("div", "floor_div", "floor_mod", "computed filter") else 1
    model = in_integers(body, *(random(*ROWS, low=1, high=3) for _ in range(count)), bits=8)
    assert model.floats == expected
    assert model.steps_off() <= 1


def test_only_integer_only_quantizes_a_cast_of_integers():
    body, counts = (
        (lambda x: layer(tfl.cast(x, element=F32))),
        random(*ROWS, dtype=np.int32, high=99),
    )
    assert in_integers(body, counts, bits=8).floats == {"CAST": "it only makes floats of integers"}
    model = InIntegers(body, counts, bits=8, all_of_it=True)
    assert not model.floats
    assert model.steps_off() <= 1


def test_integer_only_takes_stray_ops_too():
    model = InIntegers(REASONS["a stray op"][0], random(*ROWS), bits=8, all_of_it=True)
    assert model.floats == {"SIN": NO_KERNEL}


def test_arithmetic_on_sizes_stays_exact():
    def body(x):
        sizes = tfl.cast(tfl.shape(x), element=F32) * 1.5
        return layer(x), tfl.cast(sizes, element=I32)

    model = in_integers(body, tensor(None, 8), bits=8)
    assert model.floats["MUL"] == NO_GAIN
    for interpreter in model.interpreters:
        got = interpreter.get_signature_runner()(in0=np.zeros((1001, 8), np.int8))
        assert got["out1"].tolist() == [1501, 12]


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
@pytest.mark.parametrize(
    ("body", "kind", "reason"),
    [
        (
            lambda x: layer(x, ENDLESS[:, None] * ones_of(8)),
            "FULLY_CONNECTED",
            "its weights are not finite",
        ),
        (lambda x: layer(x) * ENDLESS, "MUL", "it meets values that are not finite"),
    ],
    ids=["weights", "constant"],
)
def test_infinities_are_not_quantized(body, kind, reason, mode):
    x = random(*ROWS, low=1, high=3)
    result = quantized(
        lambda x: tfl.pow_(2.0, -body(x)), x, mode=mode, samples=[[x]], dialect=tfl.DIALECT
    )
    assert reasons_in(result)[kind] == reason
    assert result.error < 0.01


def _share(x, divide=tfl.div):
    return divide(x, tfl.sum_(layer(x), [1], keep_dims=True) + 1e-7)


POLES = {
    "div": (_share, "int8", {"ADD", "DIV"}),
    "wide div": (_share, "int16x8", {"ADD", "DIV"}),
    "through a move": (
        partial(_share, divide=lambda x, y: x / tfl.tile(y, [1, 8])),
        "int8",
        {"ADD", "TILE", "DIV"},
    ),
    "bound": (
        lambda x: x / tfl.maximum(layer(x), 1e-7),
        "int16x8",
        {"MAXIMUM", "DIV"},
    ),
    "log": (lambda x: tfl.log(layer(x) + 1e-6), "int16x8", {"ADD", "LOG"}),
    "negative power": (
        partial(_share, divide=lambda x, y: x * tfl.pow_(y, -0.75)),
        "int16x8",
        {"ADD", "POW"},
    ),
    "positive power": (lambda x: tfl.pow_(layer(x), 0.75), "int8", {"POW"}),
}


@pytest.mark.parametrize("name", POLES)
def test_what_keeps_a_float_op_from_zero_is_not_rounded_away(name):
    body, mode, kinds = POLES[name]
    x = random(*ROWS, low=1, high=5) * np.float32([[0], [1], [1], [1]])
    result = quantized(body, x, mode=mode, samples=[[x]], dialect=tfl.DIALECT)
    assert reasons_in(result).keys() - {"MUL"} == kinds
    assert result.error < 0.01


def test_a_root_that_is_kept_in_float_keeps_its_small_constant():
    x = np.float32([[0] * 8, range(8)])
    result = quantized(
        lambda x: tfl.rsqrt(layer(x) + 1e-4),
        x,
        samples=[[x]],
        dialect=tfl.DIALECT,
        keep_float=["node5"],
    )
    assert (
        reasons_in(result)["ADD"] == "it could round to 0, of which a RSQRT in float makes infinity"
    )
    assert result.error < 0.01


def _creeping(x):
    """The total grows by far less than a step of 8 bits, beside a state that is quantized."""
    return loop(
        lambda total, state: tf.Less(total, scalar(100)),
        lambda total, state: (total + 0.125, tf.Tanh(tf.MatMul(state, SAME) + 0.5)),
        tf.Max(x, [0, 1]),
        x,
    )


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_a_loop_that_floats_end_still_ends(mode):
    x = random(*ROWS, low=-1, high=1)
    result = quantized(_creeping, x, mode=mode, samples=[[x]])
    assert reasons_in(result)["LESS"] == reasons_in(result)["ADD"] == ENDS_LOOP
    assert {"FULLY_CONNECTED", "TANH"}.isdisjoint(reasons_in(result))
    total, _ = result.run([x])
    assert 100 <= total < 100.125
    assert result.error < 0.02


def test_a_loop_that_runs_until_it_settles_stays_in_float():
    def body(x):
        def step(state, _):
            after = tf.MatMul(state, SAME * 0.5) + 1.0
            return after, tf.Max(tf.Abs(after - state), [0, 1])

        return loop(lambda _, change: tf.Greater(change, scalar(1e-4)), step, x, np.float32(1))[0]

    x = random(*ROWS)
    result = quantized(body, x, samples=[[x]])
    assert reasons_in(result)["FULLY_CONNECTED"] == ENDS_LOOP
    assert result.error < 1e-6


def test_an_end_that_is_decided_in_a_branch_or_an_inner_loop_stays_in_float():
    def twice(total):
        return loop(
            lambda count, _: tf.Less(count, np.int32(2)),
            lambda count, part: (count + 1, part * 1.01),
            np.int32(0),
            total,
        )[1]

    def body(x):
        def step(total):
            return branch(tf.Less(total, scalar(2)), lambda: twice(total), lambda: total + 0.125)

        return loop(lambda total: tf.Less(total, scalar(100)), step, x)

    x = np.array(1, np.float32)
    result = quantized(body, x, samples=[[x]])
    assert reasons_in(result)["MUL"] == reasons_in(result)["ADD"] == ENDS_LOOP
    assert result.error < 1e-6


def test_a_decoder_that_stops_at_a_token_is_quantized():
    following = np.roll(SAME, 1, axis=1)

    def body(x):
        def step(_, state):
            after = tf.MatMul(state, following)
            return tf.ArgMax(tf.Reshape(after, [8]), 0, output_type=I32), after

        return loop(lambda token, _: tf.NotEqual(token, np.int32(7)), step, np.int32(0), x)

    result = quantized(body, SAME[:1], samples=[[SAME[:1]]])
    assert not reasons_in(result)
    assert result.error < 0.01


def test_integer_only_refuses_a_loop_that_floats_end():
    x = random(*ROWS, low=-1, high=1)
    with pytest.raises(Error, match=ENDS_LOOP):
        quantized(_creeping, x, samples=[[x]], integer_only=True)


def test_no_part_of_a_suppression_is_quantized():
    corners = np.arange(12, dtype=np.float32)[:, None]
    boxes = corners * 10 + np.float32([0, 0, 15, 15])
    boxes[3, 2:] = boxes[3, :2]  # Without an area.

    def body(x, scores):
        scaled = tf.MatMul(x, np.eye(4, dtype=np.float32) * 2)
        return tf.NonMaxSuppressionV3(scaled, scores, 12, np.float32(0.1), np.float32(0))

    sample = [boxes, np.linspace(1, 0.5, 12, dtype=np.float32)]
    result = quantized(body, tensor(12, 4), tensor(12), samples=[sample])
    assert [x.kind for x in result.report.layers if x.precision == "int8"] == ["FULLY_CONNECTED"]
    assert (result.error, result.report.warnings) == (0, [])
