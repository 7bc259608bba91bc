"""Ops that write elements to given positions."""

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import with_ranks
from tflower.ir import OpDef, Semantics
from tflower.ir.attributes import Derived
from tflower.kernels import scatter as k

# Text leaves it out while it has its default.
_POLICY = Derived("", lambda _: "")


def _tensor_scatter(name: str, semantics: Semantics) -> OpDef:
    return declare(name, "x positions updates", semantics, bad_indices_policy=_POLICY)


ScatterNd = declare(
    "ScatterNd", "positions updates shape", k.SCATTER_ND, bad_indices_policy=_POLICY
)
SparseToDense = declare(
    "SparseToDense",
    "positions shape values default",
    with_ranks(k.SPARSE_TO_DENSE, shape=[1], default=[0]),
)
TensorScatterAdd = _tensor_scatter("TensorScatterAdd", k.TENSOR_SCATTER_ADD)
TensorScatterSub = _tensor_scatter("TensorScatterSub", k.TENSOR_SCATTER_SUB)
TensorScatterMax = _tensor_scatter("TensorScatterMax", k.TENSOR_SCATTER_MAX)
TensorScatterMin = _tensor_scatter("TensorScatterMin", k.TENSOR_SCATTER_MIN)
TensorScatterUpdate = _tensor_scatter("TensorScatterUpdate", k.TENSOR_SCATTER_UPDATE)
XlaDynamicUpdateSlice = declare("XlaDynamicUpdateSlice", "x update starts", k.DYNAMIC_UPDATE_SLICE)
