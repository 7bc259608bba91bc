"""Ops that find elements."""

from tflower.dialects.tf.dialect import declare
from tflower.kernels import search as k
from tflower.kernels.constant_shapes import exact_for_constants

Where = declare("Where", "condition", exact_for_constants(k.WHERE))
