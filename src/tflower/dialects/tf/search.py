"""Ops that find elements."""

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import declare_numeric, with_kinds
from tflower.ir import OpDef, Semantics
from tflower.ir.attributes import List, result_element
from tflower.ir.types import I32
from tflower.kernels import search as k
from tflower.kernels.constant_shapes import exact_for_constants


def _listing(name: str, operands: str, semantics: Semantics, results: str) -> OpDef:
    index_type = result_element(I32, index=1)
    semantics = with_kinds(exact_for_constants(semantics), "out_idx")
    return declare(name, operands, semantics, results, out_idx=index_type)


Bucketize = declare_numeric("Bucketize", "x", k.BUCKETIZE, boundaries=List)
LowerBound = declare(
    "LowerBound", "rows values", with_kinds(k.LOWER_BOUND, "out_type"), out_type=result_element(I32)
)
UpperBound = declare(
    "UpperBound", "rows values", with_kinds(k.UPPER_BOUND, "out_type"), out_type=result_element(I32)
)
ListDiff = _listing("ListDiff", "x y", k.LIST_DIFF, "out idx")
Unique = _listing("Unique", "x", k.UNIQUE, "y idx")
UniqueV2 = _listing("UniqueV2", "x axis", k.UNIQUE, "y idx")
UniqueWithCounts = _listing("UniqueWithCounts", "x", k.UNIQUE_WITH_COUNTS, "y idx count")
UniqueWithCountsV2 = _listing("UniqueWithCountsV2", "x axis", k.UNIQUE_WITH_COUNTS, "y idx count")
Where = declare("Where", "condition", exact_for_constants(k.WHERE))
