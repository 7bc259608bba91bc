"""Joining tensors."""

import numpy as np

from tflower.dialects.stablehlo.dialect import declare
from tflower.ir import Inferred, Semantics, Value
from tflower.kernels.checks import require
from tflower.kernels.joining import infer_concatenation


def _infer(*values: Value, dimension: int) -> Inferred:
    require(dimension >= 0, f"its dimension must not be negative, but is {dimension}")
    ranks = sorted({value.rank for value in values if value.rank is not None})
    require(len(ranks) < 2, f"its inputs have different ranks, {ranks}")
    return infer_concatenation(values, dimension)


concatenate = declare(
    "concatenate",
    "values*",
    Semantics(
        _infer,
        lambda *values, dimension: np.concatenate(values, dimension),
        size_operands=slice(None),
    ),
    dimension=int,
)
