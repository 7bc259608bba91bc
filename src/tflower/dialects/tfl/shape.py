"""Ops that read a tensor's shape, or rearrange its elements into another."""

from itertools import pairwise

from tflower.dialects.tfl.data_op import (
    ANY_RANK,
    WHOLE_BYTES,
    DataOp,
    float8,
    giving,
    ranks,
    rescaling,
)
from tflower.dialects.tfl.dialect import ANY_TYPE, EVERY_TYPE, MOVED_TYPES, above_rank
from tflower.dialects.tfl.runtime import needs_release
from tflower.dialects.tfl.schemes import KEEPS_ORDER, LATER_IN_16_BITS, MOVES
from tflower.ir import InvalidOp, Operation, Value, is_static
from tflower.ir.attributes import result_element
from tflower.ir.sizes import differ, product, show_shape
from tflower.ir.types import I32, I64, STRING, QuantizedType
from tflower.kernels import shape as k
from tflower.kernels.checks import wrap_axis

_HIGHEST_RANK = 8
"""Of the kernels here that have a bound."""


def _quantized_axes(value: Value) -> dict[int, int]:
    """The block size of each axis along which the value's scales vary."""
    element = value.element
    if isinstance(element, QuantizedType) and len(element.quantization.scales) > 1:
        return dict(element.quantization.blocks)
    return {}


def _verify_reshape(op: Operation) -> None:
    before, after = op.operands[0].shape, op.result.shape
    if not (is_static(before) and is_static(after)):
        return
    if product(before) != product(after):
        raise InvalidOp(f"cannot reshape {show_shape(before)} to {show_shape(after)}")
    old, new = _quantized_axes(op.operands[0]), _quantized_axes(op.result)
    if list(old.values()) == list(new.values()) == [1]:
        (source,), (target,) = old, new
        same_size = before[source : source + 1] == after[target : target + 1]
        if not same_size or differ(product(before[:source]), product(after[:target])):
            raise InvalidOp(f"its input's quantized axis {source} does not become axis {target}")


def _verify_transpose(op: Operation) -> None:
    x, perm = op.operands
    order = perm.ints()
    if order is None:
        return
    axes = [wrap_axis(axis, len(order)) for axis in order]
    if len(set(axes)) < len(axes):
        raise InvalidOp(f"its permutation {list(order)} repeats an axis")
    old, new = _quantized_axes(x), _quantized_axes(op.result)
    if old and new and new != {place: old[axis] for place, axis in enumerate(axes) if axis in old}:
        moved = f"its permutation {list(order)} does not take the quantized axes {list(old)}"
        raise InvalidOp(f"{moved} to {list(new)}")


def _verify_reverse_axes(op: Operation) -> None:
    x, axes = op.operands
    count = axes.shape[0] if axes.shape else None
    if isinstance(count, int) and x.rank is not None and count > x.rank:
        raise InvalidOp(f"has {count} axes to reverse, but an input of rank {x.rank}")


def _too_many_axes(op: Operation) -> str | None:
    too_many = (op.operands[0].rank or 0) > _HIGHEST_RANK
    return f"does not take a rank above {_HIGHEST_RANK}" if too_many else None


def _squeeze_rejects(op: Operation) -> str | None:
    too_many = len(op.attrs["squeeze_dims"]) > _HIGHEST_RANK
    return f"takes at most {_HIGHEST_RANK} squeeze_dims" if too_many else _too_many_axes(op)


def _reverse_rejects(op: Operation) -> str | None:
    x, axes = op.operands
    places = sorted(axis % x.rank for axis in axes.ints() or ()) if x.rank else []
    is_apart = any(second != first + 1 for first, second in pairwise(places))
    return "takes only axes that are next to each other" if is_apart else _too_many_axes(op)


def _transpose_rejects(op: Operation) -> str | None:
    is_negative = min(op.operands[1].ints() or (0,)) < 0
    too_new = needs_release("2.13", "for a negative axis") if is_negative else None
    return too_new or _too_many_axes(op)


def _reshape_limit(op: Operation) -> str | None:
    return None if op.operands[1].rank == 1 else "needs a vector for the shape"


def _reverse_limit(op: Operation) -> str | None:
    return None if op.operands[1].shape == (1,) else "takes one axis at a time"


def _transpose_limit(op: Operation) -> str | None:
    return None if op.operands[0].rank else "writes no result for a scalar"


def _leaves_last_axis(op: Operation) -> bool:
    order = op.operands[1].ints() or ()
    return order[-1:] in ((-1,), (len(order) - 1,))


def _reverse_sequence_rejection(op: Operation) -> str | None:
    is_one_axis = op.attrs["seq_dim"] == op.attrs["batch_dim"]
    return "needs a seq_dim other than its batch_dim" if is_one_axis else None


broadcast_args = DataOp(
    "broadcast_args",
    "first second",
    k.BROADCAST_ARGS,
    "i32 i64",
    like_result="first second",
    checks=[ranks(first=1, second=1)],
    i32_or_i64="first second",
)
broadcast_to = DataOp(
    "broadcast_to",
    "x shape",
    k.BROADCAST_TO,
    "i1:2 f32:2 i32:2 i64:2 ui8:2 i8:3 i16:3",
    also=" ".join([*(f"{name}:2" for name in f"{ANY_TYPE} complex<f64> i4".split()), float8(4)]),
    like_result="x",
    checks=[ranks(shape=1)],
    i32_or_i64="shape",
    quantized=MOVES,
)
expand_dims = DataOp(
    "expand_dims",
    "x axis",
    k.EXPAND_DIMS,
    MOVED_TYPES,
    also=EVERY_TYPE,
    like_result="x",
    loose=True,
    i32="axis",
    also_indices=("axis", I64),
    rejects=lambda op: rescaling([op.operands[0], op.result]),
    max_rank=ANY_RANK,
    quantized=KEEPS_ORDER,
)
rank = DataOp("rank", "x", k.RANK, MOVED_TYPES, also=EVERY_TYPE, loose=True)
reshape = DataOp(
    "reshape",
    "x shape",
    k.RESHAPE,
    MOVED_TYPES,
    also=EVERY_TYPE,
    like_result="x",
    checks=[ranks(shape=1), _verify_reshape],
    i32="shape",
    limit=_reshape_limit,
    quantized=KEEPS_ORDER,
    max_rank=ANY_RANK,
)
reverse_sequence = DataOp(
    "reverse_sequence",
    "x lengths",
    k.REVERSE_SEQUENCE,
    "f32 i16 i32 i64 ui8",
    attributes={"seq_dim": int, "batch_dim": 0},
    options="ReverseSequence",
    like_result="x",
    i32_or_i64="lengths",
    max_rank=ANY_RANK,
    rejects=_reverse_sequence_rejection,
    quantized=MOVES._replace(widths=(16,)),
)
reverse_v2 = DataOp(
    "reverse_v2",
    "x axes",
    k.REVERSE,
    "f32 i16 i32 i64 ui8 i1:2 i8:3",
    also=f"f16 bf16 {float8(4)}",
    like_result="x",
    checks=[ranks(axes=1), _verify_reverse_axes],
    i32="axes",
    limit=_reverse_limit,
    rejects=_reverse_rejects,
    quantized=MOVES,
)
shape = DataOp(
    "shape",
    "x",
    k.SHAPE,
    MOVED_TYPES,
    also=EVERY_TYPE,
    attributes={"out_type": result_element(I32)},
    options="Shape",
    rejects=giving(I32, I64),
    max_rank=ANY_RANK,
)
squeeze = DataOp(
    "squeeze",
    "x",
    k.SQUEEZE,
    MOVED_TYPES,
    also=EVERY_TYPE,
    attributes={"squeeze_dims": ()},
    options="Squeeze",
    like_result="x",
    loose=True,
    version=lambda op: 2 if op.operands[0].element is STRING else 1,
    rejects=_squeeze_rejects,
    quantized=KEEPS_ORDER,
)
tile = DataOp(
    "tile",
    "x multiples",
    k.TILE,
    "i1 f32 i32 i64 ui8 string:2 i8:3",
    also=WHOLE_BYTES,
    like_result="x",
    loose=True,
    i32_or_i64="multiples",
    max_rank=ANY_RANK,
    quantized=LATER_IN_16_BITS,
)
transpose = DataOp(
    "transpose",
    "x perm",
    k.TRANSPOSE,
    "f32 i32 i64 ui8 i8:2 i1:3 i16:5",
    also=f"{WHOLE_BYTES} ui4 i4:7 bf16:8 f16:9",
    like_result="x",
    checks=[ranks(perm=1), _verify_transpose],
    i32="perm",
    version=above_rank({4: 4, 5: 6, 6: 8}),
    limit=_transpose_limit,
    quantized=MOVES._replace(keeps_channels=_leaves_last_axis),
    rejects=_transpose_rejects,
)
