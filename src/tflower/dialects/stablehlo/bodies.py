"""Regions that are functions of scalars, as reductions, scatters and sorts have."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.control_flow import require_alike, require_scalar
from tflower.dialects.stablehlo.numbers import is_computable
from tflower.interpreter import Interpreter
from tflower.ir import Array, InvalidOp, Operation, Region, Value
from tflower.ir.types import BOOL, bits_of
from tflower.kernels.checks import of_rank, require


def check_combiner(body: Region, inputs: Sequence[Value], others: Sequence[Value]) -> None:
    """It takes a total and an element for each input, in that input's type or a wider one."""
    for x, other in zip(inputs, others, strict=True):
        require(x.element is other.element, f"cannot combine {x.element} with {other.element}")
    given = len(body.yielded)
    require(given == len(inputs), f"its body must give {len(inputs)} results, but gives {given}")
    require_alike(body.arguments, body.yielded * 2, "body's arguments and its results, twice,")
    for x, total in zip(inputs, body.yielded, strict=True):
        of_rank(total, 0, "body's result")
        if total.element.kind is not x.element.kind or bits_of(total.element) < bits_of(x.element):
            raise InvalidOp(f"cannot combine {x.element} in a body of {total.element}")


def check_comparator(body: Region, inputs: Sequence[Value]) -> None:
    pairs = [Value(x.element, ()) for x in inputs for _ in range(2)]
    require_alike(body.arguments, pairs, "comparator's arguments and its pairs of elements")
    require_scalar(body.yielded, BOOL, "comparator's result")


def _takes_arrays(op: Operation) -> bool:
    semantics = op.definition.semantics
    is_scalar = all(result.shape == () for result in op.results)
    return (semantics.elementwise or semantics.is_constant) and is_scalar and is_computable(op)


def apply(interpreter: Interpreter, body: Region, arguments: Sequence[Array]) -> list[Array]:
    """The body on whole arrays at once, if it can be. A scalar at a time is very slow."""
    shape, ops = arguments[0].shape, list(body)[:-1]
    if not all(map(_takes_arrays, ops)):
        results = [np.empty(shape, value.element.dtype) for value in body.yielded]
        for index in np.ndindex(shape):
            scalars = interpreter.run_region(body, [np.asarray(x[index]) for x in arguments])
            for result, scalar in zip(results, scalars, strict=True):
                result[index] = scalar
        return results
    values: dict[Value, Any] = dict(zip(body.arguments, arguments, strict=True))

    def read(value: Value) -> Any:
        return values[value] if value in values else interpreter.values[value]

    for op in ops:
        kernel = op.definition.semantics.kernel
        assert kernel
        with np.errstate(all="ignore"):
            computed = kernel(*np.broadcast_arrays(*map(read, op.operands)), **op.attrs)
            values[op.result] = np.asarray(computed).astype(op.result.element.dtype, copy=False)
    return [np.broadcast_to(read(value), shape) for value in body.yielded]


def accumulate(
    interpreter: Interpreter,
    body: Region,
    initial: Sequence[Array],
    places: Array,
    updates: Sequence[Array],
) -> list[Array]:
    """`initial` with each update combined into the element at its flat place, unless that is -1."""
    totals = [x.astype(v.element.dtype).ravel() for x, v in zip(initial, body.yielded, strict=True)]
    flat = [x.astype(total.dtype).ravel() for x, total in zip(updates, totals, strict=True)]
    places = places.ravel()
    order = np.argsort(places, kind="stable")[np.count_nonzero(places < 0) :]
    # The updates of one place take turns, and those of different places go together.
    turns = np.arange(len(order)) - np.searchsorted(places[order], places[order])
    order = order[np.argsort(turns, kind="stable")]
    for start, end in itertools.pairwise([0, *np.cumsum(np.bincount(turns))]):
        chosen = order[start:end]
        sides = [total[places[chosen]] for total in totals] + [x[chosen] for x in flat]
        for total, combined in zip(totals, apply(interpreter, body, sides), strict=True):
            total[places[chosen]] = combined
    return [total.reshape(initial[0].shape) for total in totals]
