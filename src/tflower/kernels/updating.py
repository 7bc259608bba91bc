"""Ops that replace or change a slice or some rows of a tensor."""

from tflower.ir import Array, Effect, Inferred, Semantics, Value
from tflower.kernels.checks import (
    at_least_rank,
    broadcast,
    equal_shape,
    index_entries,
    of_rank,
    same_element,
)
from tflower.kernels.slicing import infer_strided_slice, strided_slice


def _infer_slice_update(
    x: Value, begin: Value, end: Value, strides: Value, update: Value, **masks: int
) -> Inferred:
    broadcast(infer_strided_slice(x, begin, end, strides, **masks)[1], update.shape)
    return same_element(x, update), x.shape


def _slice_update(
    x: Array, begin: Array, end: Array, strides: Array, update: Array, **masks: int
) -> Array:
    result = x.copy()
    strided_slice(result, begin, end, strides, **masks)[...] = update
    return result


def _infer_row_update(x: Value, rows: Value, updates: Value) -> Inferred:
    at_least_rank(x, 1, "input")
    index_entries(rows)
    count = of_rank(rows, 1, "indices")
    equal_shape([updates.shape, x.shape and (*count, *x.shape[1:])])
    return same_element(x, updates), x.shape


def on_wrapped_rows(scatter: Semantics) -> Semantics:
    """A tensor scatter whose indices are row numbers, modulo the number of rows."""
    write = scatter.kernel
    assert write
    return Semantics(
        _infer_row_update,
        lambda x, rows, updates: write(x, (rows % len(x))[:, None], updates, ""),
        effects=Effect.MAY_FAIL,
    )


STRIDED_SLICE_UPDATE = Semantics(_infer_slice_update, _slice_update, effects=Effect.MAY_FAIL)
