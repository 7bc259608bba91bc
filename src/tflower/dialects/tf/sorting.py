"""Ops that rank elements."""

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import with_kinds, with_ranks
from tflower.ir.attributes import result_element
from tflower.ir.types import I32
from tflower.kernels import sorting as k

TopKV2 = declare(
    "TopKV2",
    "x k",
    with_kinds(with_ranks(k.TOP_K, k=[0]), "index_type"),
    "values indices",
    sorted=True,
    index_type=result_element(I32, index=1),
)
TopK = declare("TopK", "x", k.TOP_FIXED_K, "values indices", k=int, sorted=True)
NthElement = declare("NthElement", "x n", with_ranks(k.NTH_ELEMENT, n=[0]), reverse=False)
InTopK = declare("InTopK", "predictions targets", k.IN_TOP_K, k=int)
InTopKV2 = declare("InTopKV2", "predictions targets k", with_ranks(k.IN_TOP_K, k=[0]))
