"""Evaluating ops at conversion time, without bulk copies of weights."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tflower.interpreter import run_kernel
from tflower.ir import Array, Dense, Effect, InvalidOp, Operation, Value, dense, is_static
from tflower.ir.declarations import KERNEL_FAILURES
from tflower.ir.dense import MOST_REUSE, SMALL, derive, held_by
from tflower.ir.types import STRING, Kind
from tflower.rewrite.rules import has_opaque_values

MOST_GROWTH = 1 << 20
"""A fold may give this many more elements than it takes. Past that, the op is the smaller form."""
MOST_BUILTIN_GROWTH = 1 << 16
"""The bytes that folding may add to a file in place of an op that the runtime can run itself."""
MOST_ELEMENTS = 1 << 31
"""The most that a fold reads. A splat can claim any size in a few bytes."""

_MOST_MADE_UP = 1 << 24
_MOST_GROWN = 1 << 22
_MOST_STEPS = 1 << 28
_STEPS_OF_A_TAP = 1 << 10
_SPEED_OF_BLAS = 32
_WINDOW_SIZES = (
    "ksize",
    "ksizes",
    "window_dimensions",
    "filter_height",
    "filter_width",
    "depth_radius",
    "radius",
)
_DEEPEST_CHAIN = 128
_MOST_TEXT = 1 << 24

_FEWEST_WEIGHTS = 1 << 10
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


def fold(op: Operation, read: Reader, for_file: bool = True) -> list[Dense] | None:
    """The op's results as constants, if they can be known now. A file spells splats out."""
    if not op.operands or not op.results or _plainly_varies(op):
        return None
    semantics = op.definition.semantics
    if not semantics.kernel:
        return None
    if op.definition.stateful_operands or op.definition.is_stateful:
        return None
    sources = [operand.constant for operand in op.operands if operand.constant is not None]
    is_known = len(sources) == len(op.operands)
    if len(op.results) == 1 and (known := _known_from_shapes(op.result)) is not None:
        # Having no elements to give does not make constants valid, so the kernel must see them.
        may_fail = is_known and semantics.effects & Effect.MAY_FAIL and not known.size
        if not may_fail or any(source.size > SMALL for source in sources):
            return [known]
    if not is_known or has_opaque_values(op):
        return None
    if semantics.is_foldable and not semantics.is_foldable(op):
        return None
    shapes = [result.shape for result in op.results if is_static(result.shape)]
    if len(shapes) < len(op.results):
        return None
    size = sum(map(math.prod, shapes))
    taken = sum({id(source): source.size for source in sources}.values())
    if size > taken + MOST_GROWTH and (for_file or not _maps_splats(op, sources)):
        return None
    if max(size, taken) > SMALL and _is_costly(op, sources, taken, size):
        return None
    if op.result.element is STRING and _makes_long_text(op, sources, size):
        return None
    if for_file and op.definition.is_builtin and _enlarges_file(op, shapes):
        return None
    try:
        return _evaluate(op, sources, shapes, read)
    except KERNEL_FAILURES:
        return None  # The op fails at run time, as it does in the source model.


def _plainly_varies(op: Operation) -> bool:
    """The quick answer for nearly all ops: an operand is not known, and no shape tells enough."""
    result = op.results[0]
    if result.contents is not None or 0 in (result.shape or ()):
        return False
    return op.operands[0].constant is None or op.operands[-1].constant is None


def _is_costly(op: Operation, sources: list[Dense], taken: int, given: int) -> bool:
    """Whether the work is out of proportion to the numbers that the model holds."""
    if _maps_splats(op, sources):
        return False
    # Each read of a deferred constant runs its whole chain.
    if taken > MOST_ELEMENTS or any(source.depth >= _DEEPEST_CHAIN for source in sources):
        return True
    is_slice = op.definition.operand_names[1:2] == ["begin"] and given <= _MOST_GROWN
    if is_slice and sources[0].splat() is not None:
        return False
    largest, due = max(source.size for source in sources), MOST_REUSE * held_by(sources)
    if given > max(largest, due + _MOST_GROWN) or taken > due + _MOST_MADE_UP:
        return True
    is_join = op.definition.variadic is not None and given >= sum(s.size for s in sources)
    if taken <= due or op.definition.semantics.elementwise or is_join:
        return False
    return _steps(op, sources, given) > _MOST_STEPS


def _steps(op: Operation, sources: list[Dense], given: int) -> float:
    """A guess that is right for products of matrices, convolutions and pools."""
    window = math.prod(np.prod(op.attrs.get(name, 1), dtype=float) for name in _WINDOW_SIZES)
    if len(sources) < 2 or window > 1:
        return float(window * (given + _STEPS_OF_A_TAP))
    smaller, larger = sorted(sources, key=lambda source: source.size)[-2:]
    steps = math.sqrt(smaller.size * larger.size * given)
    if len(smaller.shape) > 3 and is_static(shape := op.result.shape) and shape:
        return max(steps, given * smaller.size / max(shape[-1], 1))  # Each meets a whole filter.
    return steps / _SPEED_OF_BLAS if op.result.element.is_float else steps


def _makes_long_text(op: Operation, sources: list[Dense], size: int) -> bool:
    texts = [source for source in sources if source.element is STRING]
    if not op.definition.semantics.elementwise and size <= sum(text.size for text in set(texts)):
        return False
    strings = (text.array().flat if text.splat() is None else [text.splat()] for text in texts)
    return size * sum(max(map(len, each), default=0) for each in strings) > _MOST_TEXT


def _enlarges_file(op: Operation, shapes: list[tuple[int, ...]]) -> bool:
    """Weights that are stored narrow stay so, and those that other ops need are not doubled."""
    width = max(result.element.dtype.itemsize for result in op.results)
    size = sum(map(math.prod, shapes))
    freed = 0
    for operand in set(op.operands):
        source = operand.constant
        assert source is not None
        own_width = source.element.dtype.itemsize
        # A file spells every element out, so a large splat comes from elsewhere.
        is_free = source.size > SMALL and source.splat() is not None
        if own_width < width and _FEWEST_WEIGHTS < source.size <= size and not is_free:
            return True
        if is_free or len(operand.users) <= 1:
            freed += source.size * (width if is_free else own_width)
    return size * width > freed + MOST_BUILTIN_GROWTH


def _maps_splats(op: Operation, sources: list[Dense]) -> bool:
    return op.definition.semantics.elementwise and all(s.splat() is not None for s in sources)


def _known_from_shapes(result: Value) -> Dense | None:
    if result.contents is not None and result.ints() is not None and is_static(result.shape):
        return dense(result.contents.reshape(result.shape), result.element)
    if result.shape and 0 in result.shape and is_static(result.shape):
        if result.element.is_opaque or result.element.kind in _NOT_DATA:
            return None
        return dense(np.empty(result.shape, result.element.dtype), result.element)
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
        if _maps_splats(op, sources):
            one = _detached(op, [()])
            value = run_kernel(one, [np.asarray(s.splat(), s.element.dtype) for s in sources])[0]
            return [dense(np.broadcast_to(value, shapes[0]), op.result.element)]
        arrays = run_kernel(op, [source.array() for source in sources])
        if not any(any(array.strides) for array in arrays):
            return [dense(a, r.element) for a, r in zip(arrays, op.results, strict=True)]
    semantics = op.definition.semantics
    if (
        semantics.elementwise
        and semantics.effects & Effect.MAY_FAIL
        and op.result.element.is_integer
    ):
        run_kernel(op, [source.array() for source in sources])  # Only to see that it succeeds.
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
