"""Ops that combine elements by the function in their region, of two scalars for each input."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.control_flow import require_alike, return_
from tflower.dialects.stablehlo.dialect import check_axes, declare
from tflower.dialects.stablehlo.windows import NO_PADDING, Sliding
from tflower.interpreter import Interpreter
from tflower.ir import Array, Dense, Inferred, Operation, Region, Semantics, Shape, Value
from tflower.kernels.checks import equal_shape, integers, of_rank, require
from tflower.kernels.control_flow import require_yields


def _input_shape(operands: Sequence[Value], body: Region) -> Shape | None:
    count = len(operands) // 2
    require(count and len(operands) == 2 * count, "needs an initial value for each of its inputs")
    inputs, initial = operands[:count], operands[count:]
    for x, start in zip(inputs, initial, strict=True):
        of_rank(start, 0, "initial value")
        require(x.element is start.element, f"starts from {start.element} to reduce {x.element}")
    require(len(body.yielded) == count, f"its body must give {count} results")
    require_alike(body.arguments, body.yielded * 2, "body's arguments and its results, twice,")
    for x, total in zip(inputs, body.yielded, strict=True):
        of_rank(total, 0, "body's result")
        kept = total.element.kind is x.element.kind
        widens = kept and total.element.dtype.itemsize >= x.element.dtype.itemsize
        require(widens, f"cannot reduce {x.element} in {total.element}")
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
    integers(attrs["window_dimensions"], rank, 1, "window_dimensions")
    names = ("window_strides", "base_dilations", "window_dilations")
    return Sliding.of(rank, padding, **{name: attrs[name] for name in names})


def _infer_window(*operands: Value, regions: Sequence[Region], **attrs: Any) -> list[Inferred]:
    shape = _input_shape(operands, regions[0])
    if shape is not None:
        shape = _sliding(len(shape), **attrs).counts(shape, attrs["window_dimensions"])
    return [(total.element, shape) for total in regions[0].yielded]


def _combine(interpreter: Interpreter, body: Region, arguments: Sequence[Array]) -> list[Array]:
    """The body on whole arrays at once. A scalar at a time would take hours for a real model."""
    values: dict[Value, Any] = dict(zip(body.arguments, arguments, strict=True))

    def read(value: Value) -> Any:
        return values[value] if value in values else interpreter.values[value]

    for op in list(body)[:-1]:
        semantics = op.definition.semantics
        is_plain = semantics.elementwise or semantics.is_constant
        require(is_plain, f"its body has {op.definition}, which cannot run on many scalars at once")
        assert semantics.kernel
        with np.errstate(all="ignore"):
            computed = semantics.kernel(*map(read, op.operands), **op.attrs)
            values[op.result] = np.asarray(computed).astype(op.result.element.dtype, copy=False)
    return [np.broadcast_to(read(total), arguments[0].shape) for total in body.yielded]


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
        pairs = _combine(interpreter, op.regions[0], sides)
        stacks = [np.concatenate([a, rows[even:]]) for a, rows in zip(pairs, stacks, strict=True)]
    return [rows[0, ...] for rows in stacks]


def _reduce_window(interpreter: Interpreter, op: Operation, *operands: Array) -> list[Any]:
    pairs, taps = _inputs_and_starts(op, operands), op.attrs["window_dimensions"]
    sliding = _sliding(len(taps), **op.attrs)
    counts: Any = sliding.counts(operands[0].shape, taps)
    totals = [np.broadcast_to(start, counts) for _, start in pairs]
    if 0 in counts:
        return totals
    inputs = [sliding.padded(x, start) for x, start in pairs]
    for tap in np.ndindex(taps):
        axes = zip(tap, counts, sliding.strides, sliding.window_dilations, strict=True)
        places: Any = (*(slice(t * d, t * d + (n - 1) * s + 1, s) for t, n, s, d in axes), ...)
        totals = _combine(interpreter, op.regions[0], [*totals, *(x[places] for x in inputs)])
    return totals


def _verify(op: Operation) -> None:
    require_yields(op, return_)


reduce = declare(
    "reduce",
    "operands*",
    Semantics(_infer_reduce, interpret=_reduce, verify=_verify, regions=1),
    dimensions=tuple,
)
reduce_window = declare(
    "reduce_window",
    "operands*",
    Semantics(_infer_window, interpret=_reduce_window, verify=_verify, regions=1),
    window_dimensions=tuple,
    window_strides=(),
    base_dilations=(),
    window_dilations=(),
    padding=NO_PADDING,
)
