"""Ops that count how often each number occurs."""

from tflower.dialects.tf.dialect import declare
from tflower.kernels import bincount as k

Bincount = declare("Bincount", "bins size weights", k.BINCOUNT)
DenseBincount = declare("DenseBincount", "bins size weights", k.DENSE_BINCOUNT, binary_output=False)
