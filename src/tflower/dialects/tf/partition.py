"""Ops that deal rows out to several tensors, and put them together again."""

from tflower.dialects.tf.dialect import declare
from tflower.ir.attributes import RESULT_COUNT
from tflower.kernels import partition as k

DynamicPartition = declare(
    "DynamicPartition", "x partitions", k.DYNAMIC_PARTITION, num_partitions=RESULT_COUNT
)
DynamicStitch = declare("DynamicStitch", "operands*", k.DYNAMIC_STITCH)
ParallelDynamicStitch = declare("ParallelDynamicStitch", "operands*", k.DYNAMIC_STITCH)
