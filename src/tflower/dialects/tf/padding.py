"""Ops that add a border."""

from tflower.dialects.tf.dialect import declare
from tflower.kernels import padding as k

Pad = declare("Pad", "x paddings", k.PAD)
PadV2 = declare("PadV2", "x paddings fill", k.PAD)
MirrorPad = declare("MirrorPad", "x paddings", k.MIRROR_PAD, mode=str)
