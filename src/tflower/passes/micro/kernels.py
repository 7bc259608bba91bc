"""What the reference kernels of tflite-micro take.

They check far less than LiteRT's do. Much of what is refused here would load, and then give wrong
values or read past a tensor. What LiteRT's own kernels refuse is not repeated.
"""

from typing import NamedTuple

from tflower.dialects import tfl
from tflower.dialects.tfl.dialect import Check, first_problem
from tflower.ir import OpDef
from tflower.passes.micro import limits

HIGHEST_RANK = 6
"""A `RuntimeShape` holds no more sizes."""


class Kernel(NamedTuple):
    types: str
    """Of the op's data. Where `i8` is listed, the kernel goes by storage, and takes `qi8` too."""
    rank: int = HIGHEST_RANK
    constant: str = ""
    """The operands that it reads before the run."""
    i32: str = ""
    """The operands that it reads as i32, whatever they are."""
    limit: Check | None = None


_ANY = "i1 f16 bf16 f32 f64 i8 i16 i32 i64 ui8 ui16 ui32 ui64 complex<f32> complex<f64>"
_UNBOUNDED = 32

_FLOAT = Kernel("f32")
_TO_8_BITS = Kernel("f32 qi8")
_TO_16_BITS = Kernel("f32 qi8 qi16")
_ARITHMETIC = Kernel("f32 i32 qi8 qi16")
_LAYER = _TO_16_BITS._replace(limit=limits.weights)
_ORDERING = Kernel("f32 i32 i64 qi8", limit=limits.compared_scales)
_EQUALITY = _ORDERING._replace(types="i1 f32 i32 i64 qi8")
_MOVES_BYTES = Kernel("f32 i8")
_PADS = Kernel("f32 i8 i16 i32", rank=5, constant="paddings", i32="paddings")
_SPLITS = Kernel("f32 i8 i16 i32", rank=_UNBOUNDED)
_COPIES = Kernel(_ANY, rank=_UNBOUNDED)

_FAMILIES: dict[tuple[OpDef, ...], Kernel] = {
    (tfl.ceil, tfl.floor, tfl.round_, tfl.neg, tfl.square, tfl.sqrt): _FLOAT,
    (tfl.exp, tfl.log, tfl.sin, tfl.cos, tfl.floor_div, tfl.floor_mod, tfl.l2_pool_2d): _FLOAT,
    (tfl.elu, tfl.hard_swish, tfl.log_softmax, tfl.rsqrt, tfl.resize_bilinear): _TO_8_BITS,
    (tfl.relu, tfl.leaky_relu, tfl.logistic, tfl.tanh, tfl.softmax): _TO_16_BITS,
    (tfl.average_pool_2d, tfl.max_pool_2d): _TO_16_BITS,
    (tfl.relu6,): _TO_16_BITS._replace(limit=limits.one_scale),
    (tfl.prelu,): Kernel("f32 qi8 qi16", rank=4, limit=limits.slopes),
    (tfl.l2_normalization,): _TO_8_BITS._replace(rank=4),
    (tfl.abs_,): Kernel("f32 qi8 i16"),
    (tfl.add,): _ARITHMETIC._replace(limit=limits.no_integer_activation),
    (tfl.mul,): _ARITHMETIC._replace(limit=limits.one_width),
    (tfl.sub, tfl.squared_difference): _ARITHMETIC,
    (tfl.div,): Kernel("f32 i32 qi8"),
    (tfl.add_n,): _FLOAT,
    (tfl.maximum, tfl.minimum): Kernel("f32 i8 i16 i32 i64"),
    # GREATER has a case for 16 bits too, but prepares no scales for it.
    (tfl.less, tfl.less_equal, tfl.greater, tfl.greater_equal): _ORDERING,
    (tfl.equal, tfl.not_equal): _EQUALITY,
    (tfl.logical_and, tfl.logical_or, tfl.logical_not): Kernel("i1"),
    (tfl.select_v2,): Kernel("f32 i8 i16"),
    (tfl.cast,): Kernel("i1 f32 i8 i16 i32 ui32", limit=limits.gives("f32 i8 i16 i32 ui32")),
    (tfl.quantize,): Kernel("f32 qi8 qui8 qi16 qi32", limit=limits.requantization),
    (tfl.dequantize,): Kernel("qi8 qui8 qi16", limit=limits.no_channel_scales),
    (tfl.conv_2d, tfl.fully_connected, tfl.transpose_conv): _LAYER,
    (tfl.depthwise_conv_2d,): _LAYER._replace(
        limit=first_problem(limits.weights, limits.depth_multiplier)
    ),
    (tfl.batch_matmul,): Kernel("f32 qi8 qi16", rank=5, limit=limits.factors),
    (tfl.embedding_lookup,): Kernel("f32 i8", limit=limits.table),
    (tfl.svdf,): _TO_8_BITS._replace(limit=limits.no_hybrid_weights),
    (tfl.unidirectional_sequence_lstm,): _TO_16_BITS._replace(limit=limits.plain_lstm),
    (tfl.mean,): Kernel("f32 qi8 qi16", i32="axes", limit=limits.averaged_axes),
    (tfl.sum_,): Kernel("f32 qi8 qi16", i32="axes"),
    (tfl.reduce_max, tfl.reduce_min): Kernel("f32 qi8", i32="axes"),
    (tfl.reduce_all,): Kernel("i1", i32="axes"),
    (tfl.arg_max, tfl.arg_min): Kernel("f32 i8", i32="axis", limit=limits.gives("i32")),
    (tfl.cumsum,): Kernel("f32 qi8", i32="axis"),
    (tfl.reshape,): _COPIES,
    (tfl.squeeze,): _COPIES._replace(rank=8),
    (tfl.expand_dims,): Kernel("f32 i8 i16", constant="axis", i32="axis"),
    (tfl.shape,): _COPIES._replace(limit=limits.gives("i32")),
    (tfl.broadcast_args,): Kernel("i32 i64"),
    (tfl.broadcast_to,): Kernel(_ANY, rank=5, constant="shape", limit=limits.some_axis),
    (tfl.fill,): Kernel("f32 i8 i32", constant="dims", limit=limits.some_axis),
    (tfl.zeros_like,): Kernel("f32 i8 i32 i64"),
    (tfl.transpose,): Kernel("f32 i8 i16", rank=5, constant="perm", limit=limits.permutation),
    (tfl.reverse_v2,): Kernel("i1 f32 i8 ui8 i16 i32 i64", i32="axes", limit=limits.adjacent_axes),
    (tfl.concatenation,): Kernel("i1 f32 i8 i16 i32 i64", limit=limits.joined_parts),
    (tfl.pack,): Kernel("f32 i8 i16 i32 i64", rank=_UNBOUNDED),
    (tfl.unpack,): _SPLITS,
    (tfl.split, tfl.split_v): _SPLITS._replace(constant="axis", i32="axis"),
    (tfl.slice_,): Kernel("i1 f32 i8 i16 i32", rank=5),
    (tfl.strided_slice,): Kernel(
        "i1 f32 i8 i16 i32",
        rank=4,
        constant="begin end strides",
        i32="begin end strides",
        limit=limits.plain_slice,
    ),
    (tfl.dynamic_update_slice,): Kernel("f32 i8 i16 i32"),
    (tfl.gather,): Kernel("f32 i8", rank=_UNBOUNDED, i32="positions"),
    (tfl.gather_nd,): Kernel("f32 i8", rank=_UNBOUNDED, i32="positions", limit=limits.index_depth),
    (tfl.pad, tfl.padv2): _PADS,
    (tfl.mirror_pad, tfl.depth_to_space, tfl.space_to_depth): _MOVES_BYTES,
    (tfl.batch_to_space_nd,): _MOVES_BYTES._replace(i32="block borders"),
    (tfl.space_to_batch_nd,): Kernel("f32 i8", i32="block borders", limit=limits.no_borders),
    (tfl.resize_nearest_neighbor,): Kernel("f32 i8 i16", constant="size"),
    (tfl.if_, tfl.while_, tfl.call_once, tfl.var_handle): Kernel(f"{_ANY} resource", _UNBOUNDED),
    (tfl.read_variable, tfl.assign_variable): Kernel("resource", _UNBOUNDED),
}

KERNELS = {op: kernel for ops, kernel in _FAMILIES.items() for op in ops}
