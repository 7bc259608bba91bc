"""Ops that combine elements by the function in their region, of two scalars for each input."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.bodies import apply, check_combiner
from tflower.dialects.stablehlo.control_flow import verify_returns
from tflower.dialects.stablehlo.dialect import check_axes, declare
from tflower.dialects.stablehlo.windows import NO_PADDING, Sliding, positive
from tflower.interpreter import Interpreter
from tflower.ir import Array, Dense, Inferred, InvalidOp, Operation, Region, Semantics, Shape, Value
from tflower.kernels.checks import equal_shape, of_rank


def _input_shape(operands: Sequence[Value], body: Region) -> Shape | None:
    count = len(operands) // 2
    if not count or len(operands) % 2:
        raise InvalidOp(f"takes inputs and as many initial values, not {len(operands)} operands")
    inputs, initial = operands[:count], operands[count:]
    for start in initial:
        of_rank(start, 0, "initial value")
    check_combiner(body, inputs, initial)
    return equal_shape(x.shape for x in inputs)


def _infer_reduce(
    *operands: Value, dimensions: tuple[int, ...], regions: Sequence[Region]
) -> list[Inferred]:
    shape = _input_shape(operands, regions[0])
    if shape is not None:
        check_axes(dimensions, len(shape), "dimensions")
        shape = tuple(size for axis, size in enumerate(shape) if axis not in dimensions)
    return [(total.element, shape) for total in regions[0].yielded]


def _sliding(rank: int, padding: Dense, **attrs: tuple[int, ...]) -> Sliding:
    positive(attrs["window_dimensions"], rank, "window_dimensions")
    names = ("window_strides", "base_dilations", "window_dilations")
    return Sliding.of(rank, padding, **{name: attrs[name] for name in names})


def _infer_window(*operands: Value, regions: Sequence[Region], **attrs: Any) -> list[Inferred]:
    shape = _input_shape(operands, regions[0])
    if shape is not None:
        shape = _sliding(len(shape), **attrs).counts(shape, attrs["window_dimensions"])
    return [(total.element, shape) for total in regions[0].yielded]


def _inputs_and_starts(op: Operation, operands: Sequence[Array]) -> list[tuple[Array, Array]]:
    types = [result.element.dtype for result in op.results] * 2
    widened = [x.astype(dtype, copy=False) for x, dtype in zip(operands, types, strict=True)]
    return list(zip(widened, widened[len(op.results) :], strict=False))


def _reduce(interpreter: Interpreter, op: Operation, *operands: Array) -> list[Any]:
    """Neighbours combine in pairs, which keeps the rounding of a long sum small."""
    axes = sorted(op.attrs["dimensions"])
    stacks = []
    for x, start in _inputs_and_starts(op, operands):
        moved = np.moveaxis(x, axes, range(len(axes)))
        kept = moved.shape[len(axes) :]
        rows = moved.reshape(math.prod(moved.shape[: len(axes)]), *kept)
        stacks.append(np.concatenate([np.broadcast_to(start, (1, *kept)), rows]))
    while (count := len(stacks[0])) > 1:
        even = count - count % 2
        sides = [rows[side:even:2] for side in (0, 1) for rows in stacks]
        pairs = apply(interpreter, op.regions[0], sides)
        stacks = [np.concatenate([a, rows[even:]]) for a, rows in zip(pairs, stacks, strict=True)]
    return [rows[0, ...] for rows in stacks]


def _reduce_window(interpreter: Interpreter, op: Operation, *operands: Array) -> list[Any]:
    pairs, taps = _inputs_and_starts(op, operands), op.attrs["window_dimensions"]
    sliding = _sliding(len(taps), **op.attrs)
    counts: Any = sliding.counts(operands[0].shape, taps)
    totals = [np.broadcast_to(start, counts) for _, start in pairs]
    for views in zip(*(sliding.views(x, start, taps) for x, start in pairs), strict=True):
        totals = apply(interpreter, op.regions[0], [*totals, *views])
    return totals


reduce = declare(
    "reduce",
    "operands*",
    Semantics(_infer_reduce, interpret=_reduce, verify=verify_returns, regions=1),
    dimensions=tuple,
)
reduce_window = declare(
    "reduce_window",
    "operands*",
    Semantics(_infer_window, interpret=_reduce_window, verify=verify_returns, regions=1),
    window_dimensions=tuple,
    window_strides=(),
    base_dilations=(),
    window_dilations=(),
    padding=NO_PADDING,
)
