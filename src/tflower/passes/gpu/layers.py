"""Convolutions, pools and matrix products in the forms that the delegate gets right."""

import math

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.quantization import is_per_axis
from tflower.ir import Operation, Value, one_of
from tflower.ir.types import ABSENT, F32
from tflower.passes.gpu import limits
from tflower.passes.gpu.constants import stored
from tflower.passes.gpu.elementwise import copy_of
from tflower.passes.gpu.table import POOLS
from tflower.passes.gpu.tensors import RANK, count, fits, is_computed, padded, sizes
from tflower.passes.tfl.activation import PLAIN, activated
from tflower.passes.tfl.rebuilding import rebuild, reshape_to, with_operand
from tflower.passes.tfl.replacing import in_place_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)


@rules(one_of(*limits.CONVOLUTIONS, tfl.transpose_conv, tfl.fully_connected)())
def add_computed_bias_apart(op: Operation, bias: Value) -> Replacement:
    if not is_computed(bias):
        return None
    zeros = np.zeros(sizes(bias), np.float32)
    return activated(op, op.rebuild(*op.operands[:-1], zeros, **PLAIN) + bias)


@rules(one_of(*limits.CONVOLUTIONS, *POOLS)(), opaque=True)
def keep_padding_apart(op: Operation, x: Value) -> Replacement:
    return with_operand(op, 0, copy_of(x)) if limits.merged_padding(op) else None


@rules(tfl.depthwise_conv_2d, opaque=True)
def repeat_channels_for_depthwise(
    op: Operation, x: Value, weights: Value, bias: Value
) -> Replacement:
    if not limits.depthwise(op) or (bias.element is ABSENT and x.element is not F32):
        return None
    *image, channels = sizes(x)
    multiplier = limits.depth_multiplier(op)
    if multiplier > 1:
        repeated = tfl.tile(
            reshape_to(x, (1, math.prod(image), channels, 1)), [1, 1, 1, multiplier]
        )
        x = reshape_to(repeated, (*image, channels * multiplier))
    zeros = np.zeros(channels * multiplier, np.float32)
    return rebuild(op, x, weights, zeros if bias.element is ABSENT else bias, depth_multiplier=1)


@rules(tfl.transpose_conv, opaque=True)
def activate_transposed_apart(op: Operation, fused_activation_function: str) -> Replacement:
    """A quantized result has the activation's range, so the op before it clamps already."""
    activation = tfl.FUSIBLE.get(fused_activation_function)
    return in_place_of(op, activation, rebuild(op, *op.operands, **PLAIN)) if activation else None


@rules(tfl.transpose_conv, opaque=True)
def crop_transposed_apart(op: Operation) -> Replacement:
    if not limits.transposed_padding(op):
        return None
    batch, *wanted, channels = sizes(op.result)
    (height, top), (width, left) = limits.crops(op)
    whole = (batch, max(height, wanted[0]), max(width, wanted[1]), channels)
    uncropped = rebuild(op, whole, *op.operands[1:], padding="VALID")
    return tfl.slice_(uncropped, [0, top, left, 0], sizes(op.result))


@rules(tfl.fully_connected, opaque=True)
def convolve_for_channel_scales(
    op: Operation, x: Value, weights: Value, bias: Value
) -> Replacement:
    """With float inputs, such weights need a version that is too new, but not in CONV_2D. On a CPU
    that rounds each image on its own scale, so each row is one.
    """
    if x.element is not F32 or weights.constant is None or not is_per_axis(weights):
        return None
    outputs, inputs = sizes(weights)
    filters = stored(weights.constant.reshape((outputs, 1, 1, inputs)), weights.element)
    product = tfl.conv_2d(
        reshape_to(x, (count(x) // inputs, 1, 1, inputs)),
        filters,
        np.zeros(outputs, np.float32) if bias.element is ABSENT else bias,
        padding="VALID",
        fused_activation_function=op.attrs["fused_activation_function"],
    )
    return reshape_to(product, sizes(op.result))


@rules(tfl.fully_connected, opaque=True)
def connect_plain_rows(op: Operation, x: Value, weights: Value, bias: Value) -> Replacement:
    rows = (count(x) // sizes(weights)[1], sizes(weights)[1])
    if x.shape == rows or (fits(x) and not limits.rows(op)):
        return None
    product = rebuild(op, reshape_to(x, rows), weights, bias, keep_num_dims=False)
    return reshape_to(product, sizes(op.result))


def _transposed(x: Value) -> Value:
    *batch, rows, columns = range(len(sizes(x)))
    return tfl.transpose(x, [*batch, columns, rows])


@rules(tfl.batch_matmul, opaque=True)
def multiply_equal_stacks(
    op: Operation, x: Value, y: Value, adj_x: bool, adj_y: bool
) -> Replacement:
    if x.element.is_opaque != y.element.is_opaque or is_per_axis(y):
        return None
    if adj_x or adj_y:
        x, y = _transposed(x) if adj_x else x, _transposed(y) if adj_y else y
        return rebuild(op, x, y, adj_x=False, adj_y=False)
    batch = sizes(op.result)[:-2]
    is_stacked = x.rank == RANK and sizes(x)[:-2] == sizes(y)[:-2]
    if is_stacked or (fits(op.result) and not limits.matrices(op)):
        return None
    if y.rank == 2:  # All rows meet the same matrix.
        matrix = reshape_to(y, padded(sizes(y))) if is_computed(y) else y
        stacks = [reshape_to(x, (1, 1, count(x) // sizes(y)[0], sizes(y)[0])), matrix]
    else:
        stacks = [
            reshape_to(
                each
                if sizes(each)[:-2] == batch
                else tfl.broadcast_to(each, batch + sizes(each)[-2:]),
                (1, math.prod(batch), *sizes(each)[-2:]),
            )
            for each in (x, y)
        ]
    return reshape_to(rebuild(op, *stacks), sizes(op.result))
