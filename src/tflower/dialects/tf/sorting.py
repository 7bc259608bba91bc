"""Ops that rank elements."""

from tflower.dialects.tf.dialect import DIALECT, declare
from tflower.dialects.tf.type_checks import with_ranks
from tflower.ir.attributes import result_element
from tflower.ir.types import I32
from tflower.kernels import sorting as k

DIALECT.neutral_attributes |= {"Tk"}

TopKV2 = declare(
    "TopKV2",
    "x k",
    with_ranks(k.TOP_K, k=[0]),
    "values indices",
    sorted=True,
    index_type=result_element(I32, index=1),
)
