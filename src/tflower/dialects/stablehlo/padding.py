"""Adding a border, and gaps between elements. A negative border crops."""

from collections.abc import Sequence

import numpy as np

from tflower.dialects.stablehlo.dialect import (
    check_length,
    declare,
    if_ranked,
    shape_of,
    sizes_or_indices_in,
)
from tflower.ir import UNKNOWN, Array, Inferred, Semantics, Shape, Size, Value
from tflower.kernels.checks import as_shape, of_rank, require, same_element

_AMOUNTS = ("edge_padding_low", "edge_padding_high", "interior_padding")


def spread_size(size: Size, gap: Size) -> Size:
    if gap == 0 or size == 0:
        return size
    return size + (size - 1) * gap if isinstance(size, int) and isinstance(gap, int) else UNKNOWN


def _infer(x: Value, fill: Value, low: Shape, high: Shape, gaps: Shape) -> Inferred:
    of_rank(fill, 0, "padding value")
    for role, amounts in zip(_AMOUNTS, (low, high, gaps), strict=True):
        check_length(amounts, len(shape_of(x)), role)
    negative = [gap for gap in gaps if isinstance(gap, int) and gap < 0]
    require(not negative, f"its interior_padding must not be negative, but has {negative}")
    axes = zip(shape_of(x), low, high, gaps, strict=True)
    return same_element(x, fill), as_shape(spread_size(n, gap) + (a + b) for n, a, b, gap in axes)


@if_ranked
def _infer_static(x: Value, fill: Value, **amounts: Shape) -> Inferred:
    return _infer(x, fill, *map(amounts.__getitem__, _AMOUNTS))


@if_ranked
def _infer_dynamic(x: Value, fill: Value, *amounts: Value) -> Inferred:
    return _infer(x, fill, *map(sizes_or_indices_in, amounts, _AMOUNTS))


def padded(
    x: Array, fill: Array, low: Sequence[int], high: Sequence[int], gaps: Sequence[int]
) -> Array:
    shape, sources, targets = [], [], []
    for size, before, after, gap in zip(x.shape, low, high, gaps, strict=True):
        shape.append(before + size + max(size - 1, 0) * gap + after)
        places = before + np.arange(size) * (gap + 1)
        sources.append(np.flatnonzero((places >= 0) & (places < shape[-1])))
        targets.append(places[sources[-1]])
    result = np.full(shape, fill, x.dtype)
    result[np.ix_(*targets)] = x[np.ix_(*sources)]
    return result


pad = declare(
    "pad",
    "x fill",
    Semantics(_infer_static, lambda x, fill, **by: padded(x, fill, *map(by.__getitem__, _AMOUNTS))),
    edge_padding_low=tuple,
    edge_padding_high=tuple,
    interior_padding=tuple,
)
dynamic_pad = declare(
    "dynamic_pad",
    "x fill low high gaps",
    Semantics(_infer_dynamic, lambda x, fill, *by: padded(x, fill, *(a.tolist() for a in by))),
)
