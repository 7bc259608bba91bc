"""Matrix products and Einstein sums."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.ir import Array, Inferred, InvalidOp, Semantics, Size, Value
from tflower.ir.dense import SMALL
from tflower.ir.types import UNTYPED
from tflower.kernels.checks import FLOATS, as_shape, broadcast, equal_size, require, same_element

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"
# Double precision has this much to spare over single.
_MOST_CANCELLING = 2.0**29
Label = str | int
"""A letter, or for an axis under an ellipsis its position counted from the end: -1, -2, ..."""


def infer_batch_matmul(x: Value, y: Value, adj_x: bool, adj_y: bool, **_: Any) -> Inferred:
    element = same_element(x, y)
    if x.shape is None or y.shape is None:
        return element, None
    require(min(len(x.shape), len(y.shape)) >= 2, "its inputs must have rank 2 or more")
    rows, left = x.shape[:-3:-1] if adj_x else x.shape[-2:]
    right, columns = y.shape[:-3:-1] if adj_y else y.shape[-2:]
    equal_size(left, right, "the inner sizes of the matrices")
    return element, (*(broadcast(x.shape[:-2], y.shape[:-2]) or ()), rows, columns)


def batch_matmul(x: Array, y: Array, adj_x: bool, adj_y: bool, **_: Any) -> Any:
    return (x.swapaxes(-1, -2).conj() if adj_x else x) @ (y.swapaxes(-1, -2).conj() if adj_y else y)


def dot_rows(x: Array, weights: Array) -> Any:
    """`x @ weights.T` in double precision, and exactly where huge terms cancel."""
    if x.dtype.kind not in FLOATS:
        return x @ weights.T
    rows = x.reshape(math.prod(x.shape[:-1]), x.shape[-1]).astype(float)
    columns = weights.astype(float)
    sums = rows @ columns.T
    bounds = np.abs(rows) @ np.abs(columns).T
    is_lost = np.isfinite(bounds) & (bounds > _MOST_CANCELLING * np.maximum(np.abs(sums), 1))
    for row, column in np.argwhere(is_lost):
        sums[row, column] = math.fsum(rows[row] * columns[column])
    return sums.reshape(*x.shape[:-1], len(weights))


def einsum_labels(equation: str, ranks: Sequence[int]) -> tuple[list[list[Label]], list[Label]]:
    """A label for each axis of each input, and of the output."""
    equation = equation.replace(" ", "")
    if not re.fullmatch(rf"{_TERM}(?:,{_TERM}){{{len(ranks) - 1}}}->{_TERM}", equation):
        raise InvalidOp(f"{equation!r:.80} is no equation for {len(ranks)} inputs")
    *terms, result = re.split(",|->", equation)
    spare = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    inputs = [_labels(term, count) for term, count in zip(terms, spare, strict=True)]
    output = _labels(result, max(spare))
    require(set(output) <= set().union(*inputs), "its equation has an output label no input has")
    return inputs, output


def without_repeated_outputs(equation: str) -> str:
    """An output label that repeats puts the values on a diagonal. This gives only the values."""
    inputs, arrow, output = equation.partition("->")
    kept = (c for place, c in enumerate(output) if not (c.isalpha() and c in output[:place]))
    return inputs + arrow + "".join(kept)


def _labels(term: str, spare: int) -> list[Label]:
    before, ellipsis, after = term.partition("...")
    require(spare == 0 or (ellipsis and spare > 0), "its equation does not fit its inputs' ranks")
    return [*before, *range(-spare, 0), *after]


def _infer_einsum(*operands: Value, equation: str) -> Inferred:
    element = same_element(*operands)
    shapes = [operand.shape for operand in operands if operand.shape is not None]
    if len(shapes) < len(operands):
        return element, None
    inputs, output = einsum_labels(equation, [len(shape) for shape in shapes])
    sizes: dict[Label, Size] = {}
    for labels, shape in zip(inputs, shapes, strict=True):
        for label, size in zip(labels, shape, strict=True):
            known = sizes.get(label, size)
            if isinstance(label, int):
                (sizes[label],) = broadcast((known,), (size,)) or ()
            else:
                sizes[label] = equal_size(known, size, f"the sizes of {label}")
    return element, as_shape(sizes[label] for label in output)


def _einsum(*operands: Array, equation: str) -> Any:
    # numpy would broadcast a letter of size 1, which TensorFlow rejects.
    _infer_einsum(*(Value(UNTYPED, operand.shape) for operand in operands), equation=equation)
    plain = without_repeated_outputs(equation)
    values = np.einsum(plain, *operands, optimize=max(x.size for x in operands) > SMALL)
    if plain == equation:
        return values
    _, output = einsum_labels(equation, [operand.ndim for operand in operands])
    sizes = dict(zip(dict.fromkeys(output), values.shape, strict=True))
    result = np.zeros([sizes[label] for label in output], values.dtype)
    diagonal = "->".join(each.partition("->")[2] for each in (equation, plain))
    np.einsum(diagonal, result)[...] = values
    return result


BATCH_MATMUL = Semantics(infer_batch_matmul, batch_matmul)
EINSUM = Semantics(_infer_einsum, _einsum)
