"""Ops that change a part of a variable."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.tf import scatter, updating
from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.state import writing
from tflower.ir import Array, OpDef
from tflower.ir.attributes import Derived
from tflower.kernels.checks import require
from tflower.kernels.elementwise import quotient_of

ON_TENSORS: dict[OpDef, OpDef] = {}
"""For an op on a variable, the one that does the same to a tensor."""


def _like(twin: OpDef, name: str) -> OpDef:
    assert twin.semantics.kernel
    operands = " ".join(["handle", *twin.operand_names[1:]])
    attributes: dict[str, Any] = twin.defaults | {
        k: Derived(twin.defaults[k], v) for k, v in twin.derived.items()
    }
    definition = declare(name, operands, writing(twin.semantics.kernel), **attributes)
    ON_TENSORS[definition] = twin
    return definition


def _on_rows(name: str, combine: Callable[[Any, Any], Any]) -> OpDef:
    def kernel(x: Array, rows: Array, updates: Array) -> Array:
        shape = rows.shape + x.shape[1:]
        require(x.ndim and updates.shape in (shape, ()), f"its updates must have shape {shape}")
        require(((rows >= 0) & (rows < len(x))).all(), "has an index that is out of range")
        result, spread = x.copy(), np.broadcast_to(updates, shape)
        for place, row in np.ndenumerate(rows):
            result[row] = combine(result[row], spread[place])
        return result

    return declare(name, "handle rows updates", writing(kernel))


ResourceScatterUpdate = _on_rows("ResourceScatterUpdate", lambda _, new: new)
ResourceScatterAdd = _on_rows("ResourceScatterAdd", np.add)
ResourceScatterSub = _on_rows("ResourceScatterSub", np.subtract)
ResourceScatterMul = _on_rows("ResourceScatterMul", np.multiply)
ResourceScatterDiv = _on_rows("ResourceScatterDiv", quotient_of)
ResourceScatterMax = _on_rows("ResourceScatterMax", lambda x, y: np.where(x < y, y, x))
ResourceScatterMin = _on_rows("ResourceScatterMin", lambda x, y: np.where(y < x, y, x))

ResourceScatterNdUpdate = _like(scatter.TensorScatterUpdate, "ResourceScatterNdUpdate")
ResourceScatterNdAdd = _like(scatter.TensorScatterAdd, "ResourceScatterNdAdd")
ResourceScatterNdSub = _like(scatter.TensorScatterSub, "ResourceScatterNdSub")
ResourceScatterNdMax = _like(scatter.TensorScatterMax, "ResourceScatterNdMax")
ResourceScatterNdMin = _like(scatter.TensorScatterMin, "ResourceScatterNdMin")
ResourceStridedSliceAssign = _like(updating.TensorStridedSliceUpdate, "ResourceStridedSliceAssign")
