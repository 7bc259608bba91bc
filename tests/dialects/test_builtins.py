"""What the `tfl` ops declare of LiteRT's kernels: types, ranks and versions."""

import math

import numpy as np
import pytest

from tests.harness import build, check_conversion, random
from tflower.dialects import tfl
from tflower.dialects.tfl.activation import prelu
from tflower.dialects.tfl.convolution import conv_3d, conv_3d_transpose
from tflower.dialects.tfl.dialect import type_name
from tflower.dialects.tfl.elementwise import add_n, atan2, bitcast, select
from tflower.dialects.tfl.pooling import l2_pool_2d
from tflower.ir import Region, dense
from tflower.ir import types as t

ELEMENTS = {type_name(e): e for e in vars(t).values() if isinstance(e, t.ElementType)}
# Those that we write of our own accord. The others only come from text or from a file.
BUILTINS = [op for op in tfl.DIALECT.ops.values() if isinstance(op, tfl.BuiltinOp) and op.versions]
IMAGE = (2, 4, 4, 4)
VOLUME = (2, 3, 4, 4, 2)
SAME = {"padding": "SAME"}
POOL = {"filter_height": 2, "filter_width": 3, **SAME}


def other(x, *shape):
    """A constant of the type of `x`."""
    if x.element is t.STRING:
        return dense(random(*shape, dtype=int, high=200).astype("S").astype(object))
    return dense(random(*shape, dtype=x.element.dtype, low=1, high=4))


def loop_once(x):
    parts = [Region([x.type, t.TensorType(t.BOOL, ())]) for _ in range(2)]
    condition, body = parts
    condition.add(tfl.yield_.build(condition.arguments[1:]))
    same = tfl.reshape(body.arguments[0], x.shape)
    body.add(tfl.yield_.build([same, tfl.logical_not(body.arguments[1])]))
    return tfl.while_.build([x, dense(True)], {}, parts).results[0]


def branch(condition):
    parts = [Region(), Region()]
    for number, part in enumerate(parts):
        part.add(tfl.yield_.build([tfl.neg(np.float32([number + 1]))]))
    return tfl.if_.build([condition], {}, parts).results


def product(x):
    result = tfl.batch_matmul(x, x, adj_y=True)
    result.element = t.I32 if x.element is t.I8 else x.element
    return result


def borders(x):
    return [(1, 0)] * x.rank


def reducing(op):
    return lambda x: op(x, [0, x.rank - 1])


def broadcasting(op):
    return lambda x: op(x, other(x, *[2 - axis % 2 for axis in range(x.rank)]))


ANY_RANK = {
    **{op: op for op in BUILTINS if op.operand_names == ["x"]},
    **{op: broadcasting(op) for op in BUILTINS if op.operand_names == ["x", "y"]},
    **{op: reducing(op) for op in BUILTINS if op.options == "Reducer"},
    tfl.leaky_relu: lambda x: tfl.leaky_relu(x, alpha=0.25),
    tfl.cast: lambda x: tfl.cast(x, element=t.F32),
    tfl.select_v2: lambda x: tfl.select_v2(random(2, dtype=bool), x, other(x)),
    select: lambda x: select(random(2, dtype=bool), x, other(x, *x.shape)),
    atan2: lambda x: atan2(x, other(x, *x.shape)),
    add_n: lambda x: add_n(x, other(x, *x.shape), x),
    bitcast: lambda x: bitcast(x, element=t.U8),
    prelu: lambda x: prelu(tfl.sub(x, 3.0), other(x, *x.shape[1:])),
    tfl.arg_max: lambda x: tfl.arg_max(x, 1),
    tfl.arg_min: lambda x: tfl.arg_min(x, -1, output_type=t.I32),
    tfl.cumsum: lambda x: tfl.cumsum(x, 1, reverse=True),
    tfl.batch_matmul: product,
    tfl.fully_connected: lambda x: tfl.fully_connected(x, other(x, 3, 2), None, keep_num_dims=True),
    tfl.concatenation: lambda x: tfl.concatenation(x, other(x, *x.shape), axis=1),
    tfl.unpack: lambda x: tfl.unpack.build([x], {"num": 2, "axis": 1}).results,
    tfl.split: lambda x: tfl.split.build([1, x], {"num_splits": 2}).results,
    tfl.split_v: lambda x: tfl.split_v.build([x, [1, -1], 1], {"num_splits": 2}).results,
    tfl.pad: lambda x: tfl.pad(x, borders(x)),
    tfl.padv2: lambda x: tfl.padv2(x, borders(x), other(x)),
    tfl.mirror_pad: lambda x: tfl.mirror_pad(x, borders(x), mode="REFLECT"),
    tfl.broadcast_to: lambda x: tfl.broadcast_to(x, x.shape),
    tfl.reshape: lambda x: tfl.reshape(x, [2, -1]),
    tfl.reverse_v2: lambda x: tfl.reverse_v2(x, [1]),
    tfl.reverse_sequence: lambda x: tfl.reverse_sequence(x, [2, 0], seq_dim=1),
    tfl.tile: lambda x: tfl.tile(x, [2] + [1] * (x.rank - 1)),
    tfl.transpose: lambda x: tfl.transpose(x, list(range(x.rank))[::-1]),
    tfl.slice_: lambda x: tfl.slice_(x, [1] + [0] * (x.rank - 1), [-1] * x.rank),
    tfl.strided_slice: lambda x: tfl.strided_slice(x, *([n] * x.rank for n in (1, -9, -1))),
    tfl.gather: lambda x: tfl.gather(x, [1, 0, 1], axis=min(1, x.rank - 1)),
    tfl.gather_nd: lambda x: tfl.gather_nd(x, [[1, 0], [0, 0]]),
    tfl.while_: loop_once,
    tfl.dynamic_update_slice: lambda x: tfl.dynamic_update_slice(
        x, other(x, *[1] * x.rank), [1] * x.rank
    ),
    tfl.scatter_nd: lambda x: tfl.scatter_nd([[1]] * x.shape[0], x, x.shape),
    tfl.matrix_set_diag: lambda x: tfl.matrix_set_diag(
        x, other(x, *x.shape[:-2], min(x.shape[-2:]))
    ),
    tfl.topk_v2: lambda x: tfl.topk_v2.build([x, 2]).results,
    tfl.where: tfl.where,
    tfl.bucketize: lambda x: tfl.bucketize(x, boundaries=(1.5, 3.0)),
    **{
        op: lambda x, op=op: op(x, [1] * x.shape[0], 3)
        for op in BUILTINS
        if op.code.startswith("UNSORTED_SEGMENT")
    },
}
# These give a result of one more axis than they take.
ADD_AN_AXIS = {
    tfl.matrix_diag: tfl.matrix_diag,
    tfl.pack: lambda x: tfl.pack(x, other(x, *x.shape), values_count=2, axis=1),
    tfl.expand_dims: lambda x: tfl.expand_dims(x, 1),
}
ONE_SHAPE = {
    tfl.sparse_to_dense: ((2,), lambda x: tfl.sparse_to_dense([2, 0], [4], x, other(x))),
    tfl.unique: ((8,), lambda x: tfl.unique.build([x]).results),
    tfl.conv_2d: (IMAGE, lambda x: tfl.conv_2d(x, other(x, 3, 2, 2, 4), other(x, 3), **SAME)),
    tfl.depthwise_conv_2d: (
        IMAGE,
        lambda x: tfl.depthwise_conv_2d(
            x, other(x, 1, 2, 2, 8), other(x, 8), depth_multiplier=2, **SAME
        ),
    ),
    tfl.transpose_conv: (
        IMAGE,
        lambda x: tfl.transpose_conv(IMAGE, other(x, 4, 2, 2, 4), x, None, **SAME),
    ),
    conv_3d: (
        VOLUME,
        lambda x: conv_3d(
            x, other(x, 2, 1, 3, 2, 5), other(x, 5), stride_h=2, dilation_d_factor=2, **SAME
        ),
    ),
    conv_3d_transpose: (
        VOLUME,
        lambda x: conv_3d_transpose(
            (2, 6, 4, 4, 3), other(x, 2, 1, 3, 3, 2), x, other(x, 3), stride_d=2, **SAME
        ),
    ),
    l2_pool_2d: (IMAGE, lambda x: l2_pool_2d(x, **POOL)),
    tfl.average_pool_2d: (IMAGE, lambda x: tfl.average_pool_2d(x, **POOL)),
    tfl.max_pool_2d: (IMAGE, lambda x: tfl.max_pool_2d(x, **POOL)),
    tfl.non_max_suppression_v4: (
        (4, 4),
        lambda x: tfl.non_max_suppression_v4(x, dense([1, 4, 3, 2], x.element), 3, 0.5, 0.0),
    ),
    tfl.resize_bilinear: (IMAGE, lambda x: tfl.resize_bilinear(x, [3, 7])),
    tfl.resize_nearest_neighbor: (IMAGE, lambda x: tfl.resize_nearest_neighbor(x, [3, 1500])),
    tfl.depth_to_space: (IMAGE, lambda x: tfl.depth_to_space(x, block_size=2)),
    tfl.space_to_depth: (IMAGE, lambda x: tfl.space_to_depth(x, block_size=2)),
    tfl.space_to_batch_nd: (IMAGE, lambda x: tfl.space_to_batch_nd(x, [2, 1], [[1, 1], [0, 1]])),
    tfl.batch_to_space_nd: (IMAGE, lambda x: tfl.batch_to_space_nd(x, [2, 1], [[1, 1], [0, 1]])),
    tfl.local_response_normalization: (
        IMAGE,
        lambda x: tfl.local_response_normalization(x, radius=1, bias=1.0, alpha=0.5, beta=0.75),
    ),
    tfl.broadcast_args: ((3,), lambda x: tfl.broadcast_args(x, dense([1] * 4, x.element))),
    tfl.fill: ((), lambda x: tfl.fill([2, 3], x)),
    tfl.one_hot: ((), lambda x: tfl.one_hot([[0, 2], [5, -1]], 3, x, dense(0, x.element))),
    tfl.range_: ((), lambda x: tfl.range_(x, dense(20, x.element), other(x))),
    tfl.if_: ((), branch),
    tfl.rfft2d: ((2, 4, 8), lambda x: tfl.rfft2d(x, [4, 8])),
    tfl.multinomial: ((2, 3), lambda x: tfl.shape(tfl.multinomial(x, 5, seed=1))),
    tfl.random_uniform: ((2,), lambda x: tfl.shape(tfl.random_uniform(x, seed=1))),
    tfl.random_standard_normal: ((2,), lambda x: tfl.shape(tfl.random_standard_normal(x, seed=1))),
}


def example(op, element, rank=3):
    """A function that uses `op`, and an input for it."""
    if op in ONE_SHAPE:
        shape, body = ONE_SHAPE[op]
    elif op in ADD_AN_AXIS:
        shape, body = (2,) * (rank - 1), ADD_AN_AXIS[op]
    else:
        shape, body = (2,) * rank, ANY_RANK[op]
    if element is t.STRING:
        # LiteRT's Python interface garbles a scalar of objects.
        shape = shape[:1] if op is tfl.gather else shape
        words = random(math.prod(shape), dtype=int, high=200).astype("S").astype(object)
        return lambda x: body(tfl.reshape(x, shape)), words
    low = 0 if element is t.BOOL else 1
    return body, random(*shape, dtype=element.dtype, low=low, high=5 * low + 2)


def run(op, body, x):
    passes = ["tfl-separate-outputs", "tfl-runtime-verify"]
    assert op.code in check_conversion(body, x, passes=passes, dialect=tfl.DIALECT).ops


def built(op, body, x):
    module = build(body, x, dialect=tfl.DIALECT)
    return next(found for found in module.body.walk() if found.definition is op)


def highest_rank(op):
    return op.max_broadcast_rank or op.max_rank


# LiteRT's Python interface can neither take nor give bf16.
TYPED = [(op, ELEMENTS[name]) for op in BUILTINS for name in op.versions if name != "bf16"]
RANKED = [op for op in BUILTINS if op not in ONE_SHAPE]


@pytest.mark.parametrize(("op", "element"), TYPED, ids=str)
def test_each_declared_type_runs(op, element):
    run(op, *example(op, element))


@pytest.mark.parametrize("name", sorted(tfl.cast.versions.keys() - {"bf16"}))
def test_cast_gives_each_declared_type(name):
    run(tfl.cast, lambda x: tfl.cast(x, element=ELEMENTS[name]), random(9, low=0, high=99))


def usual_element(op):
    return t.F32 if "f32" in op.versions else ELEMENTS[next(iter(op.versions))]


@pytest.mark.parametrize("op", RANKED, ids=str)
def test_the_highest_declared_rank_runs(op):
    run(op, *example(op, usual_element(op), highest_rank(op)))


@pytest.mark.parametrize("op", RANKED, ids=str)
def test_a_higher_rank_is_refused(op):
    too_high = built(op, *example(op, usual_element(op), highest_rank(op) + 1))
    assert op.objection(too_high).endswith(
        (f"above rank {highest_rank(op)}", f"rank above {highest_rank(op)}")
    )


def by_channel(x):
    channels = x.shape[3]
    weights, bias = random(1, 1, 2, channels), random(channels)
    return tfl.depthwise_conv_2d(x, weights, bias, depth_multiplier=1, **SAME)


def widest_window(x):
    return tfl.conv_2d(x, random(1, 1, 4, 1), random(1), dilation_w_factor=21845, **SAME)


@pytest.mark.parametrize(
    ("op", "body", "x"),
    [
        (tfl.depthwise_conv_2d, by_channel, random(1, 1, 2, 4832)),
        (tfl.conv_2d, widest_window, random(1, 1, 11000, 1)),
    ],
)
def test_the_largest_declared_filter_runs(op, body, x):
    assert op.objection(built(op, body, x)) is None
    run(op, body, x)


@pytest.mark.parametrize(
    ("op", "body", "x", "reason"),
    [
        (
            tfl.max_pool_2d,
            lambda x: tfl.max_pool_2d(x, stride_w=2**15, **POOL),
            random(*IMAGE),
            "no stride or dilation above",
        ),
        (
            tfl.max_pool_2d,
            lambda x: tfl.max_pool_2d(x, **POOL),
            random(0, 4, 4, 2),
            "an empty input",
        ),
        (
            tfl.max_pool_2d,
            lambda x: tfl.max_pool_2d(x, **POOL | {"filter_width": 2**16 + 1}),
            random(*IMAGE),
            "no SAME window wider",
        ),
        (
            tfl.conv_2d,
            lambda x: tfl.conv_2d(
                x, random(1, 5, 1, 4), random(1), dilation_h_factor=2**14, **SAME
            ),
            random(*IMAGE),
            "no SAME window wider",
        ),
        (
            conv_3d,
            lambda x: conv_3d(x, random(5, 1, 1, 2, 1), None, dilation_d_factor=2**14, **SAME),
            random(*VOLUME),
            "no SAME window wider",
        ),
        (tfl.depthwise_conv_2d, by_channel, random(1, 1, 2, 4833), "more than 4832 channels"),
        (tfl.tanh, tfl.tanh, np.ones(2), "does not take f64"),
        (tfl.transpose, lambda x: tfl.transpose(x, []), random(), "writes no result for a scalar"),
        (
            tfl.reshape,
            lambda x: tfl.reshape(x, np.int64([2])),
            random(2),
            "does not take i64 shape",
        ),
        (tfl.reverse_v2, lambda x: tfl.reverse_v2(x, [0, 1]), random(2, 2), "one axis at a time"),
        (tfl.cast, lambda x: tfl.cast(x, element=t.U64), random(2), "does not give ui64"),
        (tfl.tile, lambda x: tfl.tile(x, [2**30]), random(2), "cannot hold the shape"),
        (tfl.floor_div, lambda x: tfl.floor_div(x, x), random(2), "does not take f32"),
    ],
)
def test_other_limits_are_named(op, body, x, reason):
    assert reason in op.objection(built(op, body, x))


# The versions that LiteRT's own converter writes; 1 for every type that is left out.
VERSIONS_BY_TYPE = {
    ("i16", 2): "floor_mod",
    ("complex<f32>", 6): "mul",
    ("ui32", 7): "mul strided_slice",
    ("i16", 7): "mul",
    ("i8", 2): "floor_mod maximum minimum arg_max arg_min concatenation pack unpack split split_v "
    "pad padv2 mirror_pad transpose slice strided_slice gather depth_to_space space_to_depth "
    "batch_matmul batch_to_space_nd space_to_batch_nd where topk_v2",
    ("i8", 3): "floor_div fill reverse_v2 tile broadcast_to cast sparse_to_dense",
    ("ui8", 2): "unpack broadcast_to where",
    ("ui8", 3): "sparse_to_dense",
    ("i16", 3): "floor_div concatenation pack pad padv2 mirror_pad fill gather_nd broadcast_to "
    "topk_v2",
    ("i16", 4): "abs equal maximum minimum unpack split slice gather resize_nearest_neighbor "
    "dynamic_update_slice",
    ("i16", 5): "add transpose",
    ("i32", 2): "sign broadcast_to where",
    ("i32", 3): "split",
    ("i32", 5): "abs",
    ("i64", 2): "range broadcast_to sparse_to_dense where",
    ("i64", 4): "add sub",
    ("i64", 5): "mul",
    ("i1", 2): "fill reverse_v2 broadcast_to",
    ("i1", 3): "arg_max arg_min unpack transpose strided_slice gather",
    ("i1", 5): "pad padv2 gather_nd",
    ("f32", 2): "broadcast_to where",
    ("f32", 5): "fully_connected",
    ("f16", 3): "dynamic_update_slice",
    ("f16", 4): "fill",
    ("f16", 5): "cast",
    ("f64", 5): "cast",
    ("ui16", 4): "cast",
    ("ui32", 2): "cast where",
    ("ui32", 4): "concatenation pack",
    ("ui32", 6): "slice",
    ("string", 2): "fill gather_nd squeeze tile",
    ("string", 3): "equal not_equal slice",
    ("string", 5): "strided_slice",
}


def test_versions_by_type():
    expected = {
        (name, element): version
        for (element, version), names in VERSIONS_BY_TYPE.items()
        for name in names.split()
    }
    found = {
        (op.short_name, type_name(e)): op.version(built(op, *example(op, e))) for op, e in TYPED
    }
    assert {key: version for key, version in found.items() if version > 1} == expected


@pytest.mark.parametrize(
    ("op", "rank", "version"),
    [
        *[(op, 5, 3) for op in (tfl.sub, tfl.maximum, tfl.minimum)],
        *[(op, 5, 4) for op in (tfl.pad, tfl.padv2, tfl.transpose, tfl.strided_slice)],
        (tfl.div, 5, 2),
        (tfl.slice_, 5, 5),
        (tfl.transpose, 6, 6),
        (tfl.transpose, 7, 8),
    ],
    ids=str,
)
def test_versions_by_rank(op, rank, version):
    assert op.version(built(op, *example(op, t.F32, rank))) == version
    assert op.version(built(op, *example(op, t.F32, rank - 1))) < version


def transposed(x, bias, **attrs):
    return tfl.transpose_conv(IMAGE, random(4, 2, 2, 4), x, bias, **SAME, **attrs)


def dilated(x):
    attrs = {"depth_multiplier": 1, "dilation_w_factor": 2, **SAME}
    return tfl.depthwise_conv_2d(x, random(1, 2, 2, 4), random(4), **attrs)


@pytest.mark.parametrize(
    ("body", "version"),
    [
        (lambda x: tfl.conv_2d(x, random(4, 1, 1, 2), random(4), **SAME), 6),
        (dilated, 2),
        (lambda x: transposed(x, random(4)), 3),
        (lambda x: transposed(x, random(4), fused_activation_function="RELU"), 4),
        (lambda x: tfl.fully_connected(x, random(3, 4), random(3)), 1),
        (lambda x: tfl.resize_bilinear(x, [2, 2], align_corners=True), 1),
        (lambda x: tfl.resize_bilinear(x, [2, 2], half_pixel_centers=True), 3),
        (lambda x: tfl.resize_nearest_neighbor(x, [2, 2], align_corners=True), 3),
        (lambda x: tfl.gather(x, [[0], [1]], axis=1, batch_dims=1), 5),
        (lambda x: tfl.strided_slice(x, [0], [0], [1], new_axis_mask=1), 6),
        (lambda x: tfl.space_to_batch_nd(tfl.reshape(x, [2, 4, 16]), [2], [[0, 0]]), 3),
    ],
)
def test_versions_by_attribute(body, version):
    converted = check_conversion(body, random(*IMAGE), passes=[], dialect=tfl.DIALECT).model
    last = converted.subgraphs[0].operators[-1]
    assert converted.operatorCodes[last.opcodeIndex].version == version
