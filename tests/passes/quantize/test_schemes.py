"""Every op that declares a scheme, at each of its widths, on both of LiteRT's kernel sets."""

from typing import Any, NamedTuple

import numpy as np
import pytest

from tests.harness.building import body_of, build, random
from tests.harness.integer_ops import InIntegers
from tests.harness.running import interpret
from tflower.dialects import tfl
from tflower.ir import dense
from tflower.ir.types import F32, I32

IMAGE, ROWS = (2, 6, 6, 4), (3, 5, 8)
POOL = {"filter_height": 2, "filter_width": 3, "padding": "SAME"}
BORDERS = [[0, 0], [1, 2], [2, 0], [0, 0]]
FLAGS = np.arange(120).reshape(ROWS) % 3 == 0


class Case(NamedTuple):
    """`steps` bounds the error in 8 bits and in 16. Inputs are drawn from `low` to `high`."""

    body: Any
    shapes: tuple = (ROWS,)
    steps: tuple = (1, 1)
    low: float = -3
    high: float = 5

    def inputs(self):
        return [random(*shape, low=self.low, high=self.high) for shape in self.shapes]


def exact(body, *shapes):
    return Case(body, shapes or (ROWS,), (0, 0))


def joining(body, *shapes):
    """An operand may be requantized."""
    return Case(body, shapes or (ROWS, ROWS))


def weights(*shape):
    """Few enough levels for 8 bits to hold them."""
    return random(*shape, dtype=int, low=-7, high=8).astype(np.float32) / 8


def channel_bias(count):
    return random(count, low=-1, high=1)


CASES = {
    tfl.abs_: Case(tfl.abs_),
    tfl.add: Case(lambda x, y: tfl.add(x, y, fused_activation_function="RELU"), (ROWS, (5, 1))),
    tfl.arg_max: exact(lambda x: tfl.arg_max(x, 2)),
    tfl.arg_min: exact(lambda x: tfl.arg_min(x, 1, output_type=I32)),
    tfl.average_pool_2d: Case(lambda x: tfl.average_pool_2d(x, **POOL), (IMAGE,)),
    tfl.batch_matmul: Case(lambda x, y: tfl.batch_matmul(x, y, adj_y=True), (ROWS, (4, 8))),
    tfl.batch_to_space_nd: exact(
        lambda x: tfl.batch_to_space_nd(x, [2, 1], [[1, 0], [0, 1]]), IMAGE
    ),
    tfl.broadcast_to: exact(lambda x: tfl.broadcast_to(x, ROWS), (5, 1)),
    tfl.cast: Case(lambda x: tfl.cast(tfl.shape(x), element=F32) + x, ((4, 9, 3),), (1, 1)),
    tfl.concatenation: joining(lambda x, y: tfl.concatenation(x, y, axis=1)),
    tfl.conv_2d: Case(
        lambda x: tfl.conv_2d(x, weights(5, 3, 3, 4), channel_bias(5), padding="SAME"),
        (IMAGE,),
        (1, 2),
    ),
    tfl.depth_to_space: exact(lambda x: tfl.depth_to_space(x, block_size=2), IMAGE),
    tfl.depthwise_conv_2d: Case(
        lambda x: tfl.depthwise_conv_2d(
            x, weights(1, 3, 3, 8), None, padding="SAME", depth_multiplier=2
        ),
        (IMAGE,),
        (1, 2),
    ),
    tfl.dynamic_update_slice: joining(
        lambda x, y: tfl.dynamic_update_slice(x, y, [1, 2, 0]), ROWS, (1, 2, 8)
    ),
    tfl.elu: Case(tfl.elu),
    tfl.equal: exact(lambda x: tfl.equal(x, tfl.reduce_max(x, [2], keep_dims=True))),
    tfl.exp: Case(tfl.exp, steps=(1, 8)),
    tfl.expand_dims: exact(lambda x: tfl.expand_dims(x, 1)),
    tfl.fill: exact(lambda x: tfl.fill([2, 3], x), ()),
    tfl.fully_connected: Case(
        lambda x: tfl.fully_connected(x, weights(6, 8), None, keep_num_dims=True), steps=(1, 2)
    ),
    tfl.gather: exact(lambda x: tfl.gather(x, [4, 0, 4], axis=1)),
    tfl.gather_nd: exact(lambda x: tfl.gather_nd(x, [[2, 4], [0, 1]])),
    tfl.gelu: Case(tfl.gelu, steps=(1, 2)),
    tfl.greater: exact(lambda x: tfl.greater(x, 0.0)),
    tfl.greater_equal: exact(lambda x: tfl.greater_equal(x, tfl.reverse_v2(x, [2]))),
    tfl.hard_swish: Case(tfl.hard_swish),
    tfl.l2_normalization: Case(tfl.l2_normalization),
    tfl.leaky_relu: Case(lambda x: tfl.leaky_relu(x, alpha=0.2)),
    tfl.less: exact(lambda x: tfl.less(0.0, x)),
    tfl.less_equal: exact(lambda x: tfl.less_equal(x, tfl.reverse_v2(x, [1]))),
    tfl.log: Case(tfl.log, steps=(1, 3), low=1),
    tfl.log_softmax: Case(tfl.log_softmax),
    tfl.logistic: Case(tfl.logistic, steps=(1, 3)),
    tfl.matrix_diag: exact(tfl.matrix_diag),
    tfl.matrix_set_diag: joining(tfl.matrix_set_diag, ROWS, (3, 5)),
    tfl.max_pool_2d: exact(lambda x: tfl.max_pool_2d(x, **POOL), IMAGE),
    tfl.maximum: joining(tfl.maximum, ROWS, (8,)),
    tfl.mean: Case(lambda x: tfl.mean(x, [1, 2], keep_dims=True), (IMAGE,)),
    tfl.minimum: joining(lambda x: tfl.minimum(x, 2.0), ROWS),
    tfl.mirror_pad: exact(lambda x: tfl.mirror_pad(x, BORDERS, mode="REFLECT"), IMAGE),
    tfl.mul: Case(tfl.mul, (ROWS, (5, 1))),
    tfl.not_equal: exact(lambda x: tfl.not_equal(tfl.relu(x), 0.0)),
    tfl.one_hot: exact(lambda x: tfl.one_hot(tfl.shape(x), 9, dense(2, F32), dense(-1, F32))),
    tfl.pack: joining(lambda x, y: tfl.pack(x, y, values_count=2, axis=1)),
    tfl.pad: exact(lambda x: tfl.pad(x, BORDERS), IMAGE),
    tfl.padv2: joining(lambda x: tfl.padv2(x, BORDERS, -4.0), IMAGE),
    tfl.prelu: Case(lambda x: tfl.prelu(x, weights(1, 8))),
    tfl.reduce_max: exact(lambda x: tfl.reduce_max(x, [1])),
    tfl.reduce_min: exact(lambda x: tfl.reduce_min(x, [0, 2])),
    tfl.relu: Case(tfl.relu),
    tfl.relu6: Case(tfl.relu6, high=9),
    tfl.relu_0_to_1: Case(tfl.relu_0_to_1),
    tfl.relu_n1_to_1: Case(tfl.relu_n1_to_1),
    tfl.reshape: exact(lambda x: tfl.reshape(x, [-1, 4])),
    tfl.resize_bilinear: Case(
        lambda x: tfl.resize_bilinear(x, [12, 24], half_pixel_centers=True), (IMAGE,)
    ),
    tfl.resize_nearest_neighbor: exact(lambda x: tfl.resize_nearest_neighbor(x, [9, 14]), IMAGE),
    tfl.reverse_sequence: exact(lambda x: tfl.reverse_sequence(x, [2, 5, 3], seq_dim=1)),
    tfl.reverse_v2: exact(lambda x: tfl.reverse_v2(x, [1])),
    tfl.rsqrt: Case(tfl.rsqrt, steps=(1, 80), low=1),  # Its table's last piece is cut off.
    tfl.select: joining(lambda x, y: tfl.select(FLAGS, x, y)),
    tfl.select_v2: joining(lambda x: tfl.select_v2(FLAGS[0], x, -4.0), ROWS),
    tfl.slice_: exact(lambda x: tfl.slice_(x, [1, 1, 0], [2, 3, -1])),
    tfl.softmax: Case(lambda x: tfl.softmax(x, beta=0.5), steps=(1, 6)),
    tfl.space_to_batch_nd: exact(
        lambda x: tfl.space_to_batch_nd(x, [2, 2], [[1, 1], [0, 2]]), IMAGE
    ),
    tfl.space_to_depth: exact(lambda x: tfl.space_to_depth(x, block_size=2), IMAGE),
    tfl.sparse_to_dense: joining(lambda x: tfl.sparse_to_dense([1, 4], [6], x, 1.0), (2,)),
    tfl.split: exact(lambda x: tfl.split.build([2, x], {"num_splits": 2}).results),
    tfl.split_v: exact(lambda x: tfl.split_v.build([x, [2, 3], 1], {"num_splits": 2}).results),
    tfl.sqrt: Case(tfl.sqrt, low=0),
    tfl.squared_difference: Case(tfl.squared_difference, (ROWS, (5, 1))),
    tfl.squeeze: exact(tfl.squeeze, (3, 1, 8)),
    tfl.strided_slice: exact(lambda x: tfl.strided_slice(x, [0, 0, 0], [3, 5, 8], [2, 2, 1])),
    tfl.sub: Case(tfl.sub, ((5, 1), ROWS)),
    tfl.sum_: Case(lambda x: tfl.sum_(x, [1])),
    tfl.tanh: Case(tfl.tanh, steps=(1, 3)),
    tfl.tile: exact(lambda x: tfl.tile(x, [1, 2, 2])),
    tfl.topk_v2: exact(lambda x: tfl.topk_v2.build([x, 3]).results),
    tfl.transpose: exact(lambda x: tfl.transpose(x, [1, 0, 2])),
    tfl.transpose_conv: Case(
        lambda x: tfl.transpose_conv(
            [2, 12, 12, 3],
            weights(3, 3, 3, 4),
            x,
            channel_bias(3),
            padding="SAME",
            stride_h=2,
            stride_w=2,
        ),
        (IMAGE,),
        (1, 2),
    ),
    tfl.unpack: exact(lambda x: tfl.unpack.build([x], {"num": 3}).results),
}
SCHEMES = {op: op.quantized for op in tfl.DIALECT.ops.values() if getattr(op, "quantized", None)}
FORMS = [
    pytest.param(op, bits, id=f"{op.code}-{bits}") for op in CASES for bits in SCHEMES[op].widths
]


def test_every_scheme_has_a_case():
    assert {op for op, scheme in SCHEMES.items() if scheme.widths} == CASES.keys()


@pytest.mark.parametrize(("op", "bits"), FORMS)
def test_runs_in_integers(op, bits):
    case = CASES[op]
    model = InIntegers(case.body, *case.inputs(), bits=bits, all_of_it=op is not tfl.log_softmax)
    assert op.code in model.ops
    assert not model.floats
    assert F32 not in {x.element for each in body_of(model.module) for x in each.results}
    assert model.steps_off() <= case.steps[bits == 16]


def _scales_by_channel(body, inputs):
    """Whether the first op says so, and whether factors by channel do come through it."""
    module = build(body, *inputs, dialect=tfl.DIALECT)
    op = next(op for op in body_of(module) if op.definition in SCHEMES)
    factors = random(inputs[0].shape[-1], low=0.5, high=2)
    (plain, *_), (scaled, *_) = (
        interpret(module, *inputs),
        interpret(module, *(x * factors for x in inputs)),
    )
    does = plain.size % len(factors) == 0 and np.allclose(
        scaled.reshape(-1, len(factors)), plain.reshape(-1, len(factors)) * factors, atol=1e-5
    )
    return op.definition.quantized.keeps_channels(op), does


@pytest.mark.parametrize(
    "op",
    [
        op
        for op, scheme in SCHEMES.items()
        if scheme.keeps_channels and op not in (tfl.minimum, tfl.padv2)
    ],
    ids=lambda op: op.code,
)
def test_factors_by_channel_come_through(op):
    shapes = CASES[op].shapes
    says, does = _scales_by_channel(CASES[op].body, [random(*max(shapes, key=len)) for _ in shapes])
    assert says == does


@pytest.mark.parametrize(
    "body",
    [
        lambda x: tfl.mean(x, [-1]),
        lambda x: tfl.reduce_max(x, [2]),
        lambda x: tfl.transpose(x, [0, 2, 1]),
        lambda x: tfl.pad(x, [[0, 0], [0, 0], [1, 3]]),
        lambda x: tfl.slice_(x, [0, 0, 1], [4, 4, 2]),
        lambda x: tfl.strided_slice(x, [0, 0, 0], [4, 4, 0], [1, 1, -1], begin_mask=4, end_mask=4),
        lambda x: tfl.strided_slice(x, [0, 0, 1], [4, 4, 2], [1, 1, 1], shrink_axis_mask=4),
    ],
)
def test_mixed_channels_keep_no_factors(body):
    assert _scales_by_channel(body, [random(4, 4, 4)]) == (False, False)


@pytest.mark.parametrize(
    ("op", "bits"), [form for form in FORMS if SCHEMES[form.values[0]].flat_beyond]
)
def test_nothing_shows_beyond_the_flat_ends(op, bits):
    model = InIntegers(op, np.linspace(-30, 30, 400, dtype=np.float32), bits=bits)
    low, high = np.float32(SCHEMES[op].flat_beyond[bits])
    (expected,) = interpret(model.source, *model.inputs)
    (clipped,) = interpret(model.source, np.clip(model.inputs[0], low, high))
    assert (
        abs(clipped - expected).max()
        <= model.interpreters[0].get_output_details()[0]["quantization"][0] / 2
    )
