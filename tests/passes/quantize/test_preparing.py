"""Ops without an integer kernel become ops that have one. Each rewrite is checked in float too."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pytest

from tests.harness.building import build, ops_of, random, tensor
from tests.harness.integer_ops import InIntegers
from tests.harness.quantizing import quantized
from tests.harness.running import examples_of
from tflower.dialects import tf, tfl
from tflower.ir.types import F32, I32
from tflower.passes.quantize.preparing import prepare_for_integers

IMAGE, ROWS = (2, 4, 6, 8), (3, 5, 8)
WHOLE = {"filter_height": 4, "filter_width": 6, "padding": "VALID"}
RELU = {"fused_activation_function": "RELU"}
NARROW, WIDE = (8,), (16,)


class Case(NamedTuple):
    """`steps` bounds the error in 8 bits and in 16. Inputs are drawn from `low` to `high`.

    A `+` after an op stands for a reshape in 16 bits.
    """

    body: Any
    ops: str
    shapes: tuple = (ROWS,)
    widths: tuple = (8, 16)
    steps: tuple = (2, 2)
    low: float = -3
    high: float = 5

    def inputs(self):
        return [random(*shape, low=self.low, high=self.high) for shape in self.shapes]


def weights(*shape):
    """Few enough levels for 8 bits to hold them, with the greatest in each row and column."""
    return random(*shape, dtype=int).astype(np.float32) - 0.5


def power(exponent):
    return lambda x: tfl.pow_(x, np.float32(exponent))


def prepared(body, inputs, bits, all_of_it):
    module = build(body, *inputs, dialect=tfl.DIALECT)
    examples_of(inputs)
    before = ops_of(module)
    prepare_for_integers(module, bits, all_of_it)
    return before, ops_of(module)


# A 16-bit RSQRT is off by up to 16 steps times the ratio of its greatest input to its least.
ALWAYS = {
    "square": Case(tfl.square, "mul"),
    "neg": Case(tfl.neg, "mul"),
    "cube": Case(power(3), "mul mul"),
    "seventh power": Case(power(7), "mul mul mul mul", steps=(3, 3)),
    "root": Case(power(0.5), "sqrt", low=0),
    "inverse root": Case(power(-0.5), "rsqrt", low=1, steps=(1, 80)),
    "constant divisor": Case(lambda x: tfl.div(x, random(8, low=1, high=3), **RELU), "mul"),
    "root as divisor": Case(
        lambda x, y: x / tfl.sqrt(y), "rsqrt mul", (ROWS, ROWS), low=1, steps=(2, 80)
    ),
    "add_n": Case(tfl.add_n, "add add add add", (ROWS,) * 5),
    "cast of flags": Case(
        lambda x: tfl.cast(tfl.less(0.0, x), element=F32), "less select_v2", steps=(0, 0)
    ),
    "embedding": Case(lambda x: tfl.embedding_lookup([2, 0], x), "gather", steps=(0, 0)),
    "computed bias": Case(
        lambda x, bias: tfl.conv_2d(x, weights(3, 1, 1, 8), bias, padding="SAME", **RELU),
        "conv_2d add",
        (IMAGE, (3,)),
    ),
    "computed weights": Case(
        lambda x, w: tfl.fully_connected(x, w, None, keep_num_dims=True, **RELU),
        "batch_matmul relu",
        (ROWS, (4, 8)),
    ),
    "computed weights, in rows": Case(
        tfl.fully_connected, "reshape batch_matmul add", (ROWS, (4, 20), (4,))
    ),
    "constant matrix": Case(lambda x: tfl.batch_matmul(x, weights(1, 8, 4)), "fully_connected+"),
    "constant adjoint": Case(
        lambda x: tfl.batch_matmul(x, weights(4, 8), adj_y=True), "fully_connected", ((5, 8),)
    ),
    "global pool": Case(partial(tfl.average_pool_2d, **WHOLE), "mean", (IMAGE,), NARROW),
    "long rows": Case(
        lambda x: tfl.mean(x, [-1]), "expand_dims mean squeeze", ((2, 12000),), NARROW, low=4.9
    ),
    "long planes": Case(
        lambda x: tfl.sum_(x, [1, 3], keep_dims=True),
        "expand_dims sum squeeze",
        ((2, 120, 1, 100),),
        NARROW,
        low=4.9,
    ),
    "squared difference": Case(tfl.squared_difference, "sub mul", (ROWS, (8,)), WIDE),
    "hard swish": Case(tfl.hard_swish, "add mul mul", widths=WIDE),
    "prelu": Case(lambda x: tfl.prelu(x, weights(1, 8)), "relu minimum mul add", widths=WIDE),
    "elu": Case(tfl.elu, "relu minimum exp sub add", widths=WIDE),
    "relu_0_to_1": Case(tfl.relu_0_to_1, "maximum minimum", widths=WIDE),
    "relu_n1_to_1": Case(tfl.relu_n1_to_1, "maximum minimum", widths=WIDE),
    **{
        op.short_name: Case(
            partial(op, block_size=2), "reshape transpose reshape", (IMAGE,), WIDE, (0, 0)
        )
        for op in (tfl.depth_to_space, tfl.space_to_depth)
    },
    "long sum": Case(lambda x: tfl.mean(x, [1, -2]), "mean mean", ((1, 300, 300, 2),), WIDE, low=4),
}
LAST_RESORTS = {
    "div": Case(
        tfl.div, "less abs rsqrt mul select_v2 mul mul", (ROWS, ROWS), steps=(3, 160), low=1
    ),
    "negative div": Case(
        tfl.div,
        "less abs rsqrt mul select_v2 mul mul",
        (ROWS, ROWS),
        steps=(3, 160),
        low=-5,
        high=-1,
    ),
    "sign": Case(tfl.sign, "less less select_v2 select_v2", steps=(1, 0)),
    "l2 pool": Case(partial(tfl.l2_pool_2d, **WHOLE), "mul average_pool_2d sqrt", (IMAGE,), WIDE),
    "cumsum": Case(lambda x: tfl.cumsum(x, -1), "fully_connected+"),
    "cumsum backwards": Case(
        lambda x: tfl.cumsum(x, 1, exclusive=True, reverse=True),
        "transpose fully_connected+ transpose",
    ),
    "narrow log softmax": Case(
        tfl.log_softmax, "reduce_max log_softmax reduce_max sub sub", widths=NARROW, low=-40
    ),
    "wide log softmax": Case(
        tfl.log_softmax, "reduce_max sub exp sum log sub", widths=WIDE, steps=(0, 8)
    ),
    "l2 normalization": Case(
        tfl.l2_normalization, "mul sum maximum rsqrt mul", widths=WIDE, steps=(0, 80), low=2.5
    ),
    "less": Case(tfl.less, "sub less", (ROWS, (8,)), WIDE, (0, 0)),
    "equal": Case(
        lambda x: tfl.equal(tfl.relu(x), 0.0), "relu abs greater_equal", widths=WIDE, steps=(0, 0)
    ),
    "not equal": Case(
        lambda x: tfl.not_equal(tfl.relu(x), 0.0), "relu abs less", widths=WIDE, steps=(0, 0)
    ),
}
CASES = ALWAYS | LAST_RESORTS
NEAR_MISSES = {
    "fractional power": (power(2.5), ROWS),
    "high power": (power(9), ROWS),
    "several powers": (power(np.arange(8)), ROWS),
    "power that broadcasts": (power(np.full((2, 1), 2)), (3,)),
    "divisor of zero": (lambda x: x / np.arange(8, dtype=np.float32), ROWS),
    "quotient that is rounded": (lambda x: tfl.floor(x / 3.0), ROWS),
    "integers": (lambda x: tfl.neg(tfl.cast(x, element=I32)), ROWS),
    "cast of integers": (lambda x: tfl.cast(tfl.shape(x), element=F32), (None, 2)),
    "constant bias": (lambda x: tfl.fully_connected(x, weights(4, 8), random(4)), ROWS),
    "several matrices": (lambda x: tfl.batch_matmul(x, weights(3, 8, 4)), ROWS),
    "matrix that adds an axis": (lambda x: tfl.batch_matmul(x, weights(1, 8, 4)), (5, 8)),
    "adjoint input": (lambda x: tfl.batch_matmul(x, weights(5, 4), adj_x=True), ROWS),
    "pool of a part": (partial(tfl.average_pool_2d, **WHOLE), (2, 5, 6, 8)),
    "pool with borders": (partial(tfl.average_pool_2d, **WHOLE | {"padding": "SAME"}), IMAGE),
    "pool with an activation": (partial(tfl.average_pool_2d, **WHOLE, **RELU), IMAGE),
    "l2 pool with an activation": (partial(tfl.l2_pool_2d, **WHOLE, **RELU), IMAGE),
    "short rows": (lambda x: tfl.mean(x, [0, 2]), (2, 2, 8192)),
    "long columns": (lambda x: tfl.sum_(x, [0]), (70000, 2)),
    "blocks of unknown size": (partial(tfl.depth_to_space, block_size=2), (1, None, 4, 8)),
    "long cumsum": (lambda x: tfl.cumsum(x, 0), (1025,)),
    "cumsum of unknown size": (lambda x: tfl.cumsum(x, 0), (None,)),
    "order with zero": (lambda x: tfl.less(x, 0.0), ROWS),
    "equal to one": (lambda x: tfl.equal(x, 1.0), ROWS),
}


@pytest.mark.parametrize(("name", "bits"), [(n, b) for n in CASES for b in CASES[n].widths])
def test_nothing_is_left_in_float(name, bits):
    case, all_of_it = CASES[name], name in LAST_RESORTS
    inputs = case.inputs()
    ops = case.ops.replace("fully_connected+", "fully_connected" + " reshape" * (bits == 16))
    assert prepared(case.body, inputs, bits, all_of_it)[1] == ops.split()
    model = InIntegers(case.body, *inputs, bits=bits)
    assert not model.floats
    assert model.steps_off() <= case.steps[bits == 16]


@pytest.mark.parametrize("bits", [8, 16])
def test_zeros_of_unknown_size(bits):
    model = InIntegers(tfl.zeros_like, tensor(None, 4), bits=bits)
    assert (model.ops, model.floats, model.steps_off(random(7, 4))) == (["SHAPE", "FILL"], {}, 0)


def test_rows_of_unknown_length_may_turn_out_long():
    model = InIntegers(lambda x: tfl.mean(x, [1]), tensor(2, None), bits=8)
    assert not model.floats
    assert model.steps_off(np.full((2, 12000), model.inputs[0].mean(1).max())) <= 1


@pytest.mark.parametrize("name", [name for name, case in ALWAYS.items() if len(case.widths) == 1])
def test_an_op_stays_at_the_width_that_has_a_kernel(name):
    case = ALWAYS[name]
    before, after = prepared(case.body, case.inputs(), 16 if case.widths == NARROW else 8, True)
    assert after == before


@pytest.mark.parametrize("name", LAST_RESORTS)
def test_a_last_resort_is_only_for_integer_only(name):
    case = LAST_RESORTS[name]
    before, after = prepared(case.body, case.inputs(), case.widths[0], False)
    assert after == before


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("name", NEAR_MISSES)
def test_near_misses_stay(name, bits):
    body, shape = NEAR_MISSES[name]
    before, after = prepared(body, [tensor(*shape)], bits, True)
    assert after == before


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
@pytest.mark.parametrize("shape", [(None, 16), (16, None)])
def test_a_sum_of_nothing_is_zero(mode, shape):
    axis = shape.index(None)
    samples = [[random(*(size or rows for size in shape))] for rows in (1, 2, 3, 4)]
    model = quantized(lambda x: tf.Sum(x, axis), tensor(*shape), mode=mode, samples=samples)
    assert {x.precision for x in model.report.layers} == {mode.removesuffix("x8")}
    assert model.error < 0.02
    for interpreter in model.interpreters:
        model.run(samples[-1], interpreter)
        (total,) = model.run([random(*(size or 0 for size in shape))], interpreter)
        assert total.tolist() == [0] * 16


@pytest.mark.parametrize(("inner", "ops"), [(tfl.round_, "round"), (tfl.sin, "sin sub add")])
def test_only_a_rounding_that_passes_gradients_is_unwrapped(inner, ops):
    assert prepared(lambda x: x + (inner(x) - x), [random(*ROWS)], 8, False)[1] == ops.split()
