"""Ops that read a tensor's shape, or rearrange its elements into another."""

from tflower.dialects.tf.dialect import declare
from tflower.ir.attributes import result_element
from tflower.ir.types import I32
from tflower.kernels import shape as k

BroadcastArgs = declare("BroadcastArgs", "first second", k.BROADCAST_ARGS)
BroadcastTo = declare("BroadcastTo", "x shape", k.BROADCAST_TO)
ExpandDims = declare("ExpandDims", "x axis", k.EXPAND_DIMS)
Rank = declare("Rank", "x", k.RANK)
Reshape = declare("Reshape", "x shape", k.RESHAPE)
ReverseV2 = declare("ReverseV2", "x axes", k.REVERSE)
Shape = declare("Shape", "x", k.SHAPE, out_type=result_element(I32))
Size = declare("Size", "x", k.SIZE, out_type=result_element(I32))
Squeeze = declare("Squeeze", "x", k.SQUEEZE, squeeze_dims=())
Tile = declare("Tile", "x multiples", k.TILE)
Transpose = declare("Transpose", "x perm", k.TRANSPOSE)
