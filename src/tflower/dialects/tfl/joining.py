"""Ops that join tensors, and their inverses."""

import numpy as np

from tflower.dialects.tfl.activation import FUSED, then_activation
from tflower.dialects.tfl.data_op import ANY_RANK, DataOp, float8, ranks, rescaling, scales_differ
from tflower.dialects.tfl.dialect import XNNPACK_RANK, type_name
from tflower.dialects.tfl.schemes import MOVES, spares_channels
from tflower.ir import Inferred, InvalidOp, Operation, Semantics, Shape, Value, is_static
from tflower.ir.sizes import differ, show_shape
from tflower.ir.types import I64
from tflower.kernels import joining as k
from tflower.kernels.checks import require, same_element, wrap_axis

_MOST_PACKED = 2**16 - 1
"""The kernel counts them in 16 bits, and leaves out the rest."""


def _infer_concatenation(*values: Value, axis: int) -> Inferred:
    """Shapes that do not fit are left to the verifier, which lets an unranked result have them."""
    element = same_element(*values)
    try:
        return k.infer_concatenation(values, axis)
    except InvalidOp:
        return element, None


def _verify_concatenation(op: Operation) -> None:
    result = op.result
    if result.declared and result.declared.shape is None:
        return
    shapes = {f"operand {i}": v.shape for i, v in enumerate(op.operands) if v.shape is not None}
    if result.shape is not None:
        shapes = {"the result": result.shape, **shapes}
    if shapes:
        _check_joinable(shapes, op.attrs["axis"])


def _check_joinable(shapes: dict[str, Shape], axis: int) -> None:
    first, model = next(iter(shapes.items()))
    at = wrap_axis(axis, len(model))
    known: dict[int, tuple[str, int]] = {}
    for name, shape in shapes.items():
        if len(shape) != len(model):
            raise InvalidOp(f"{name} has rank {len(shape)}, but {first} has rank {len(model)}")
        for place, size in enumerate(shape):
            if place != at and isinstance(size, int):
                earlier, wanted = known.setdefault(place, (name, size))
                if differ(size, wanted):
                    ours = f"{name} has size {size} on axis {place}"
                    raise InvalidOp(f"{ours}, but {earlier} has size {wanted}")


def _concatenation_limit(op: Operation) -> str | None:
    return None if op.attrs["fused_activation_function"] == "NONE" else "applies no activation"


def _concatenation_rejects(op: Operation) -> str | None:
    """Of the other quantized types, ui8 is rescaled and the rest go unchecked."""
    return rescaling(op.operands + op.results) if type_name(op.result.element) == "qi8" else None


def _verify_pack(op: Operation) -> None:
    count = op.attrs["values_count"]
    if count != len(op.operands):
        raise InvalidOp(f"has {len(op.operands)} inputs, but its values_count is {count}")
    if len({type_name(value.element) for value in op.operands}) > 1 or scales_differ(op.operands):
        elements = dict.fromkeys(value.element.name for value in op.operands)
        raise InvalidOp(f"its inputs have different types, {' and '.join(elements)}")


def _pack_rejects(op: Operation) -> str | None:
    if len(op.operands) > _MOST_PACKED:
        return f"takes at most {_MOST_PACKED} inputs"
    return rescaling(op.operands + op.results)


def _verify_unpack(op: Operation) -> None:
    shape = op.operands[0].shape
    if is_static(shape) and 0 in shape:
        raise InvalidOp(f"its input must have elements, but is {show_shape(shape)}")


def _verify_split_axis(op: Operation) -> None:
    axis = op.definition.named_operands(op.operands)["axis"]
    if axis.shape is None or len(axis.shape) > 1 or any(differ(size, 1) for size in axis.shape):
        raise InvalidOp(f"its axis must be a scalar or hold one element, but is {axis.type}")


def _verify_split_sizes(op: Operation) -> None:
    require(op.operands[1].shape is not None, "its sizes must have rank 1, but are unranked")


concatenation = DataOp(
    "concatenation",
    "values*",
    then_activation(
        Semantics(
            _infer_concatenation,
            lambda *values, axis: np.concatenate(values, axis),
            is_foldable=lambda op: not _concatenation_limit(op),
        )
    ),
    "i1 f32 i32 i64 ui8 i8:2 i16:3 ui32:4",
    also=f"bf16 i4:5 f16:6 {float8(7)}",
    attributes={"axis": int, **FUSED},
    options="Concatenation",
    like_result="values",
    checks=[_verify_concatenation],
    max_rank=XNNPACK_RANK,
    limit=_concatenation_limit,
    quantized=MOVES._replace(
        keeps_channels=lambda op: spares_channels(op.result, [op.attrs["axis"]])
    ),
    rejects=_concatenation_rejects,
)
pack = DataOp(
    "pack",
    "values*",
    k.PACK,
    "f32 i32 i64 ui8 i8:2 i16:3 ui32:4",
    also=float8(5),
    attributes={"values_count": int, "axis": 0},
    options="Pack",
    like_result="values",
    checks=[_verify_pack],
    rejects=_pack_rejects,
    max_rank=ANY_RANK,
    quantized=MOVES,
)
unpack = DataOp(
    "unpack",
    "x",
    k.UNPACK,
    "f32 i32 ui8:2 i8:2 i1:3 i16:4",
    also=f"f16:5 bf16:5 {float8(6)}",
    attributes={"num": int, "axis": 0},
    options="Unpack",
    like_result="x",
    results_alike=True,
    checks=[_verify_unpack],
    rejects=lambda op: rescaling(op.operands + op.results),
    max_rank=ANY_RANK,
    quantized=MOVES,
)
split = DataOp(
    "split",
    "axis x",
    Semantics(
        lambda axis, x, num_splits: k.infer_split(x, axis, num_splits),
        lambda axis, x, num_splits: k.split(axis, x, num_splits),
    ),
    "f32 ui8 i64 i8:2 i32:3 i16:4",
    also=f"f16 {float8(5)}",
    attributes={"num_splits": int},
    options="Split",
    like_result="x",
    results_alike=True,
    checks=[_verify_split_axis],
    max_rank=XNNPACK_RANK,
    data="x",
    i32="axis",
    quantized=MOVES,
)
split_v = DataOp(
    "split_v",
    "x sizes axis",
    Semantics(
        lambda x, sizes, axis, num_splits: k.infer_split(x, axis, num_splits, sizes), k.split_sizes
    ),
    "f32 i16 i32 i64 ui8 i8:2",
    also=float8(3),
    attributes={"num_splits": int},
    options="SplitV",
    like_result="x",
    results_alike=True,
    checks=[ranks(sizes=1), _verify_split_sizes, _verify_split_axis],
    i32="sizes axis",
    also_indices=("sizes", I64),
    max_rank=ANY_RANK,
    quantized=MOVES,
)
