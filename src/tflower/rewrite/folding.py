"""Evaluating ops at conversion time, without bulk copies of weights."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tflower.interpreter import run_kernel
from tflower.ir import Array, Dense, Effect, InvalidOp, Operation, Value, dense, is_static
from tflower.ir.declarations import KERNEL_FAILURES
from tflower.ir.dense import SMALL, derive
from tflower.ir.types import Kind
from tflower.rewrite.rules import has_opaque_values

MOST_GROWTH = 1 << 20
"""A fold may give this many more elements than it takes. Past that, the op is the smaller form."""
MOST_ELEMENTS = 1 << 31
"""The most that a fold reads. A splat can claim any size in a few bytes."""

_NOT_DATA = (Kind.ABSENT, Kind.RESOURCE, Kind.VARIANT)


class Reader:
    """Reads constants. It keeps the last large one, since slices of a table come in runs."""

    def __init__(self) -> None:
        self._last: tuple[Dense, Array] | None = None

    def __call__(self, constant: Dense) -> Array:
        if constant.size <= SMALL:
            return constant.array()
        if self._last is None or self._last[0] is not constant:
            self._last = None  # Let go of it before the next one is computed.
            self._last = constant, constant.array()
        return self._last[1]


def fold(op: Operation, read: Reader) -> list[Dense] | None:
    """The op's results as constants, if they can be known now."""
    semantics = op.definition.semantics
    if not semantics.kernel or not op.operands or not op.results:
        return None
    if len(op.results) == 1 and (known := _known_from_shapes(op.result)) is not None:
        return None if semantics.effects & Effect.WRITES else [known]
    sources = []
    for operand in op.operands:
        if operand.constant is None:
            return None
        sources.append(operand.constant)
    if semantics.effects & Effect.STATEFUL or has_opaque_values(op):
        return None
    shapes = [result.shape for result in op.results if is_static(result.shape)]
    if len(shapes) < len(op.results):
        return None
    size = sum(map(math.prod, shapes))
    taken = sum(source.size for source in {id(s): s for s in sources}.values())
    if taken > MOST_ELEMENTS or size > taken + MOST_GROWTH:
        return None
    try:
        return _evaluate(op, sources, shapes, read)
    except KERNEL_FAILURES:
        return None  # The op fails at run time, as it does in the source model.


def _known_from_shapes(result: Value) -> Dense | None:
    if result.contents is not None and result.ints() is not None:
        return dense(result.contents, result.element)
    if result.shape and 0 in result.shape and is_static(result.shape):
        if result.element.is_opaque or result.element.kind in _NOT_DATA:
            return None
        return dense(np.empty(result.shape, result.element.dtype))
    return None


def _evaluate(
    op: Operation, sources: list[Dense], shapes: list[tuple[int, ...]], read: Reader
) -> list[Dense]:
    if max(map(math.prod, shapes)) <= SMALL:
        arrays = run_kernel(op, list(map(read, sources)))
        # Copies, because a view would keep its source's file mapped.
        return [
            dense(np.array(a, order="C"), r.element)
            for a, r in zip(arrays, op.results, strict=True)
        ]
    if all(source.size <= SMALL or source.splat() is not None for source in sources):
        if op.definition.semantics.elementwise and all(s.splat() is not None for s in sources):
            one = _detached(op, [()])
            value = run_kernel(one, [np.asarray(s.splat(), s.element.dtype) for s in sources])[0]
            return [dense(np.broadcast_to(value, shapes[0]), op.result.element)]
        arrays = run_kernel(op, [source.array() for source in sources])
        if not any(any(array.strides) for array in arrays):
            return [dense(a, r.element) for a, r in zip(arrays, op.results, strict=True)]
    twin = _detached(op, shapes)
    return [_defer(twin, index, sources, shape) for index, shape in enumerate(shapes)]


def _detached(op: Operation, shapes: list[tuple[int, ...]]) -> Operation:
    """What a kernel needs of `op`, with no ties to the graph."""
    results = [Value(r.element, shape) for r, shape in zip(op.results, shapes, strict=True)]
    return Operation(op.definition, [], results, op.attrs, location=op.location)


def _defer(op: Operation, index: int, sources: list[Dense], shape: tuple[int, ...]) -> Dense:
    def compute(*arrays: Any) -> Any:
        try:
            return run_kernel(op, arrays)[index]
        except KERNEL_FAILURES as problem:
            raise InvalidOp(problem).at(op.location) from None

    recipe = (op.definition, tuple(op.attrs.items()), index, len(sources))
    return derive(recipe, compute, sources, op.results[index].element, shape)
