"""Sorting by the comparator in a region."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.bodies import apply, check_comparator
from tflower.dialects.stablehlo.control_flow import verify_returns
from tflower.dialects.stablehlo.dialect import declare
from tflower.interpreter import Interpreter
from tflower.ir import Array, Inferred, Operation, Region, Semantics, Value
from tflower.kernels.checks import equal_shape, require, wrap_axis


def _infer(*inputs: Value, dimension: int, regions: Sequence[Region], **_: bool) -> list[Inferred]:
    require(inputs, "needs at least one input")
    check_comparator(regions[0], inputs)
    shape = equal_shape(x.shape for x in inputs)
    if shape is not None:
        wrap_axis(dimension, len(shape))
    return [(x.element, shape) for x in inputs]


def _exchanges(count: int) -> Iterator[tuple[Array, Array]]:
    """Batcher's sorting network: the pairs of places that each step compares, all at once."""
    spans = [1 << power for power in reversed(range(max(count - 1, 0).bit_length()))]
    for span in spans:
        for distance, bit in [(span, 0), *((wide - span, span) for wide in spans if wide > span)]:
            lower = np.flatnonzero(np.arange(count - distance) & span == bit)
            yield lower, lower + distance


def _sort(interpreter: Interpreter, op: Operation, *inputs: Array) -> list[Any]:
    """Always stable: ties go by where the elements first stood."""
    axis = op.attrs["dimension"]
    equal_shape(x.shape for x in inputs)
    rows = [np.moveaxis(x, axis, 0).copy() for x in inputs]
    origins = (np.zeros(rows[0].shape[::-1], int) + np.arange(len(rows[0]))).T

    def precedes(*places: Array) -> Array:
        return apply(interpreter, op.regions[0], [x[at] for x in rows for at in places])[0]

    for lower, upper in _exchanges(len(origins)):
        backwards = precedes(upper, lower)
        is_tie = backwards == precedes(lower, upper)
        swaps = np.where(is_tie, origins[upper] < origins[lower], backwards)
        for x in (*rows, origins):
            first, second = x[lower], x[upper]
            x[lower], x[upper] = np.where(swaps, second, first), np.where(swaps, first, second)
    return [np.moveaxis(x, 0, axis) for x in rows]


sort = declare(
    "sort",
    "inputs*",
    Semantics(_infer, interpret=_sort, verify=verify_returns, regions=1),
    dimension=-1,
    is_stable=False,
)
