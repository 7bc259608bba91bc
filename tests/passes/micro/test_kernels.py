"""The table of kernels, held against the real runtime from both sides."""

import numpy as np
import pytest

from tests.harness import assert_close, body_of, build, interpret, random, tensor, to_bytes
from tests.harness.integer_ops import InIntegers
from tests.harness.quantizing import stored
from tests.passes.micro.runtime import on_micro
from tflower.dialects import tfl
from tflower.errors import Error
from tflower.ir import InvalidOp, Value
from tflower.ir.types import F32, I8, I16, I32
from tflower.passes.micro.kernels import KERNELS
from tflower.passes.micro.target import objection
from tflower.passes.quantize.parameters import with_parameters
from tflower.passes.tfl.target import LITERT

SHAPE = (2, 4, 2, 4)
WINDOW = {"padding": "SAME", "stride_h": 1, "stride_w": 2}
POOL = {**WINDOW, "filter_height": 2, "filter_width": 2}
BORDERS = [[0, 0], [1, 2], [1, 0], [0, 0]]
UNARY = [op for op in KERNELS if op.operand_names == ["x"] and op.semantics.elementwise]
BINARY = [op for op in KERNELS if op.operand_names == ["x", "y"] and op is not tfl.batch_matmul]
REDUCTIONS = (tfl.mean, tfl.sum_, tfl.reduce_max, tfl.reduce_min, tfl.reduce_all)


def first_row(x):
    return np.flip(np.arange(1, 5)).astype(x.element.dtype)


def one(x):
    return np.ones((), x.element.dtype)


EXAMPLES = {
    **{op: op for op in (*UNARY, tfl.log_softmax, tfl.l2_normalization, tfl.zeros_like)},
    **{op: lambda x, op=op: op(x, first_row(x)) for op in BINARY},
    **{op: lambda x, op=op: op(x, [1, 3], keep_dims=False) for op in REDUCTIONS},
    **{
        op: lambda x, op=op: op(x, np.int32(1), output_type=I32)
        for op in (tfl.arg_max, tfl.arg_min)
    },
    **{op: lambda x, op=op: op(x, **POOL) for op in (tfl.average_pool_2d, tfl.max_pool_2d)},
    **{op: lambda x, op=op: op(x, block_size=2) for op in (tfl.depth_to_space, tfl.space_to_depth)},
    tfl.l2_pool_2d: lambda x: tfl.l2_pool_2d(x, **POOL),
    tfl.softmax: lambda x: tfl.softmax(x, beta=0.5),
    tfl.leaky_relu: lambda x: tfl.leaky_relu(x, alpha=0.25),
    tfl.prelu: lambda x: tfl.prelu(x, first_row(x).reshape(1, 1, 4)),
    tfl.cast: lambda x: tfl.cast(x, element=I32 if x.element is F32 else F32),
    tfl.add_n: lambda x: tfl.add_n(x, x, x),
    tfl.select_v2: lambda x: tfl.select_v2(np.array([[True], [False]]), x, first_row(x)),
    tfl.conv_2d: lambda x: tfl.conv_2d(x, random(6, 2, 2, 2), random(6), **WINDOW),
    tfl.depthwise_conv_2d: lambda x: tfl.depthwise_conv_2d(
        x, random(1, 2, 2, 8), random(8), depth_multiplier=2, **WINDOW
    ),
    tfl.transpose_conv: lambda x: tfl.transpose_conv(
        [2, 4, 4, 3], random(3, 2, 2, 4), x, random(3), fused_activation_function="RELU", **WINDOW
    ),
    tfl.fully_connected: lambda x: tfl.fully_connected(x, random(3, 4), random(3)),
    tfl.batch_matmul: lambda x: tfl.batch_matmul(x, x, adj_x=True),
    tfl.embedding_lookup: lambda x: tfl.embedding_lookup(np.int32([1, 0, 1]), x),
    tfl.cumsum: lambda x: tfl.cumsum(x, np.int32(1), exclusive=True, reverse=True),
    tfl.reshape: lambda x: tfl.reshape(x, [8, 8]),
    tfl.squeeze: lambda x: tfl.squeeze(tfl.reshape(x, [1, 64]), squeeze_dims=(0,)),
    tfl.expand_dims: lambda x: tfl.expand_dims(x, np.int32(1)),
    tfl.shape: tfl.shape,
    tfl.broadcast_to: lambda x: tfl.broadcast_to(x, [3, *SHAPE]),
    tfl.fill: lambda x: tfl.fill([2, 3], one(x)),
    tfl.transpose: lambda x: tfl.transpose(x, [3, 0, 2, 1]),
    tfl.reverse_v2: lambda x: tfl.reverse_v2(x, [2, 1]),
    tfl.concatenation: lambda x: tfl.concatenation(x, x, axis=-2),
    tfl.pack: lambda x: tfl.pack(x, x, values_count=2, axis=2),
    tfl.unpack: lambda x: tfl.unpack.build([x], {"num": 2, "axis": 2}).results,
    tfl.split: lambda x: tfl.split.build([1, x], {"num_splits": 2}).results,
    tfl.split_v: lambda x: tfl.split_v.build([x, [1, 3], 1], {"num_splits": 2}).results,
    tfl.slice_: lambda x: tfl.slice_(x, [0, 1, 0, 2], [1, -1, 2, 2]),
    tfl.strided_slice: lambda x: tfl.strided_slice(x, [0, 3, 0, 0], [2, 0, 2, 4], [1, -2, 1, 3]),
    tfl.dynamic_update_slice: lambda x: tfl.dynamic_update_slice(
        x, first_row(x).reshape(1, 1, 1, 4), [1, 2, 1, 0]
    ),
    tfl.gather: lambda x: tfl.gather(x, [3, 0, 3], axis=1),
    tfl.gather_nd: lambda x: tfl.gather_nd(x, [[1, 3], [0, 2]]),
    tfl.pad: lambda x: tfl.pad(x, BORDERS),
    tfl.padv2: lambda x: tfl.padv2(x, BORDERS, one(x)),
    tfl.mirror_pad: lambda x: tfl.mirror_pad(x, BORDERS, mode="REFLECT"),
    tfl.batch_to_space_nd: lambda x: tfl.batch_to_space_nd(x, [2, 1], [[1, 0], [0, 0]]),
    tfl.space_to_batch_nd: lambda x: tfl.space_to_batch_nd(x, [2, 1], [[0, 0], [0, 0]]),
    tfl.resize_bilinear: lambda x: tfl.resize_bilinear(x, [6, 3], half_pixel_centers=True),
    tfl.resize_nearest_neighbor: lambda x: tfl.resize_nearest_neighbor(x, [6, 3]),
}
IN_OTHER_TESTS = {
    *(tfl.quantize, tfl.dequantize, tfl.if_, tfl.while_, tfl.unidirectional_sequence_lstm),
    *(tfl.call_once, tfl.var_handle, tfl.read_variable, tfl.assign_variable),
}
ONLY_FROM_FILES = {tfl.svdf, tfl.broadcast_args}
POSITIVE = (tfl.log, tfl.sqrt, tfl.rsqrt)
each_kernel = pytest.mark.parametrize("op", EXAMPLES, ids=lambda op: op.short_name)


def sample(op, dtype=np.float32):
    kind = np.dtype(dtype).kind
    low = 1 if op in POSITIVE else 0 if kind in "bu" else -9
    return random(*SHAPE, dtype=dtype, low=low, high=2 if kind == "b" else 9)


def objections(module):
    return [why for op in module.body.walk() if (why := objection(op))]


def is_right(module, inputs, expected, compare=assert_close):
    try:
        (got,) = on_micro(to_bytes(module), inputs)
        for ours, wanted in zip(got, expected, strict=True):
            compare(ours, wanted)
    except (Error, AssertionError):
        return False
    return True


def test_every_kernel_has_an_example():
    builtins = {op.code for op in KERNELS if isinstance(op, tfl.BuiltinOp)}
    assert {op.code for op in (*EXAMPLES, *IN_OTHER_TESTS, *ONLY_FROM_FILES)} == builtins


@each_kernel
def test_micro_runs_just_the_plain_types_that_are_listed(op):
    tried = 0
    for dtype in (np.float32, bool, np.int8, np.uint8, np.int16, np.int32, np.int64):
        x = sample(op, dtype)
        try:
            module = build(EXAMPLES[op], x, dialect=tfl.DIALECT)
            expected = interpret(module, x)
        except (InvalidOp, Error):
            continue
        if all(map(LITERT.accepts, body_of(module))) or dtype is np.float32:
            tried += 1
            assert is_right(module, [x], expected) == (not objections(module)), dtype
    assert tried


def within_two_steps(got, expected):
    assert got.shape == expected.shape
    assert abs(got.astype(int) - expected.astype(int)).max() <= 2


@pytest.mark.parametrize("op", [op for op in EXAMPLES if op.quantized], ids=lambda op: op.code)
def test_micro_runs_just_the_quantized_types_that_are_listed(op):
    for bits in op.quantized.widths:
        x = sample(op)
        model = InIntegers(EXAMPLES[op], x, bits=bits)
        runner = model.interpreters[1].get_signature_runner()
        levels = stored(x, runner.get_input_details()["in0"])
        expected = [array for _, array in sorted(runner(in0=levels).items())]
        if op is tfl.greater and bits == 16:
            continue  # What it gives depends on what the arena held.
        runs = is_right(model.module, [levels], expected, within_two_steps)
        assert runs == (not objections(model.module)), (bits, objections(model.module))


@pytest.mark.parametrize(
    ("body", "x"),
    [
        (lambda x: tfl.add(x, 1, fused_activation_function="RELU"), np.int32([-5, 3])),
        (tfl.tanh, random(2, 0)),
        (lambda x: tfl.mean(x, [1], keep_dims=False), random(2, 0)),
        (lambda x: tfl.pad(x, np.int64([[1, 2]])), random(3)),
        (lambda x: tfl.reverse_v2(x, [0, 2]), random(2, 3, 4)),
        (lambda x: tfl.concatenation(*[x] * 11, axis=0), random(2)),
        (lambda x: tfl.strided_slice(x, [0, 1], [0, 3], [1, 1], ellipsis_mask=1), random(2, 3, 4)),
        (lambda x: tfl.transpose(x, [5, 4, 3, 2, 1, 0]), random(*[2] * 6)),
        (lambda x: tfl.prelu(x, random(1, 1, 1, 2)), random(*[2] * 5)),
    ],
)
def test_micro_fails_on_the_forms_that_are_refused(body, x):
    module = build(body, x, dialect=tfl.DIALECT)
    assert objections(module)
    assert not is_right(module, [x], interpret(module, x))


def test_a_product_of_16_bits_is_not_written_to_8():
    def body(x):
        return tfl.mul.build([x, x], results=[Value(with_parameters(I8, 1, 0), x.shape)]).result

    module = build(body, tensor(4, element=with_parameters(I16, 1, 0)), dialect=tfl.DIALECT)
    assert objections(module) == ["micro's MUL does not give i8"]
    assert not is_right(module, [np.int16([1, 2, 3, 4])], [np.int8([1, 4, 9, 16])])


@pytest.mark.parametrize("op", [op for op in BINARY if "f32" in KERNELS[op].types], ids=str)
def test_micro_broadcasts_at_the_highest_rank(op):
    x, y = random(2, 1, 2, 1, 2, 1), random(1, 2, 1, 2, 1, 2)
    module = build(op, x, y, dialect=tfl.DIALECT)
    assert not objections(module)
    assert is_right(module, [x, y], interpret(module, x, y))
