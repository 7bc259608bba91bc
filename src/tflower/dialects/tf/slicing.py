"""Ops that select some of a tensor's elements."""

from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.ir import Array, Effect, Inferred, Semantics, Value
from tflower.kernels import slicing as k
from tflower.kernels.checks import index_entries, indices, require, shape_operand


def _infer_band_part(x: Value, below: Value, above: Value) -> Inferred:
    require(x.shape is None or len(x.shape) >= 2, "its input must have rank 2 or more")
    indices(below, 1)
    indices(above, 1)
    return x.element, x.shape


def _band_part(x: Array, below: Array, above: Array) -> Any:
    depth = np.arange(x.shape[-2])[:, None] - np.arange(x.shape[-1])
    inside = ((below < 0) | (depth <= below)) & ((above < 0) | (-depth <= above))
    return np.where(inside, x, np.zeros((), x.dtype))


def _infer_dynamic_slice(x: Value, starts: Value, sizes: Value) -> Inferred:
    index_entries(starts, x.rank, "start_indices")
    index_entries(sizes, x.rank, "size_indices")
    shape = shape_operand(sizes)
    for whole, size in zip(x.shape or (), shape or (), strict=False):
        if isinstance(whole, int) and isinstance(size, int):
            require(size <= whole, f"cannot take {size} elements of {whole}")
    return x.element, shape


def _dynamic_slice(x: Array, starts: Array, sizes: Array) -> Any:
    corner = np.clip(starts, 0, x.shape - sizes)
    return x[tuple(map(slice, corner, corner + sizes))]


XlaDynamicSlice = declare(
    "XlaDynamicSlice", "x starts sizes", Semantics(_infer_dynamic_slice, _dynamic_slice)
)
Slice = declare("Slice", "x begin size", k.SLICE)
StridedSlice = declare("StridedSlice", "x begin end strides", k.STRIDED_SLICE, "", **k.MASKS)
Gather = declare(
    "Gather",
    "params positions",
    Semantics(
        lambda params, positions: k.infer_gather(params, positions, 0, 0),
        lambda params, positions: k.gather(params, positions, 0, 0),
        effects=Effect.MAY_FAIL,
    ),
)
GatherV2 = declare(
    "GatherV2",
    "params positions axis",
    Semantics(
        lambda x, at, axis, batch_dims: k.infer_gather(x, at, indices(axis, 1)[0], batch_dims),
        lambda x, at, axis, batch_dims: k.gather(x, at, axis.item(), batch_dims),
        effects=Effect.MAY_FAIL,
        size_operands=slice(1),
    ),
    batch_dims=0,
)
GatherNd = declare("GatherNd", "params positions", k.GATHER_ND)
MatrixBandPart = declare("MatrixBandPart", "x below above", Semantics(_infer_band_part, _band_part))
