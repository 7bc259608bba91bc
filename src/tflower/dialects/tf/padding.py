"""Ops that add a border."""

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import with_ranks
from tflower.kernels import padding as k

Pad = declare("Pad", "x paddings", with_ranks(k.PAD, paddings=[2]))
PadV2 = declare("PadV2", "x paddings fill", with_ranks(k.PAD, paddings=[2], fill=[0]))
MirrorPad = declare("MirrorPad", "x paddings", with_ranks(k.MIRROR_PAD, paddings=[2]), mode=str)
