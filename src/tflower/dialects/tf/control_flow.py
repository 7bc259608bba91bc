"""Branches and loops. Importers turn TensorFlow's calls of functions into these regions."""

from tflower.dialects.tf.dialect import declare
from tflower.kernels import control_flow as k

IfRegion = declare("IfRegion", "condition", k.IF)
WhileRegion = declare("WhileRegion", "initial*", k.WHILE)
Yield = declare("Yield", "results*", k.TERMINATOR)
