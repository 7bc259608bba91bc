"""Fake quantization in small graphs, and how far their integer forms are from them."""

import numpy as np

from tests.harness.building import random
from tests.harness.quantizing import quantized
from tflower.dialects import tf, tfl
from tflower.ir import dense


def const(values, dtype=np.float32):
    return tf.Const(value=dense(np.asarray(values, dtype)))


def fake(x, low, high, **how):
    op = tf.FakeQuantWithMinMaxVarsPerChannel if np.ndim(low) else tf.FakeQuantWithMinMaxVars
    return op(x, const(low), const(high), **how)


def trained_weights(*shape, **how):
    """As tfmot's: symmetric and narrow, by the last axis."""
    values = random(*shape) / np.sqrt(np.prod(shape[:-1]), dtype=np.float32) / 2
    peaks = abs(values).reshape(-1, shape[-1]).max(0)
    return fake(const(values), -peaks, peaks, narrow_range=True, **how)


def layer(x, outputs=None):
    return tf.MatMul(x, trained_weights(x.shape[-1], outputs or x.shape[-1]))


def trained(body, *inputs, calibrated=False, **options):
    return quantized(body, *inputs, calibrated=calibrated, **options)


def integer_ops(result):
    """Without the conversions at the edges. None of the others may take floats."""
    inner = [op for op in result.module.body.walk() if op.definition is not tfl.dequantize]
    assert not [op for op in inner if any(str(y.element) == "f32" for y in op.results)]
    first, *ops, last = result.ops
    assert (first, last) == ("QUANTIZE", "DEQUANTIZE")
    return ops


def types_of(result, definition):
    """The scale and the zero point of each such op's result."""
    found = (op.result.element for op in result.module.body.walk() if op.definition is definition)
    return [(e.quantization.scales[0], e.quantization.zero_points[0]) for e in found]


def floats_in(result):
    return {x.kind: x.reason for x in result.report.layers if x.precision == "float32"}
