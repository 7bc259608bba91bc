import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats, op, raw, weights


def record_fake_quant():
    x = floats(40, 3)
    for how in ({}, {"num_bits": 3, "narrow_range": True}, {"num_bits": 16}):
        op("FakeQuantWithMinMaxArgs", x, min=-1.3, max=2.9, **how)
        op("FakeQuantWithMinMaxVars", x, Fed(-3.1), Fed(0.7), **how)
        op("FakeQuantWithMinMaxVarsPerChannel", x, Fed([-1.1, 0, 0.2]), Fed([2.3, 0, 3.1]), **how)
    for low, high in ((0.4, 2.1), (-2.2, -0.3), (0, 0)):
        op("FakeQuantWithMinMaxVars", x, Fed(low), Fed(high))
    op("FakeQuantWithMinMaxArgs", Fed([-1.5, -0.5, 0.5, 1.5, 2.5]), min=-3.5, max=3.5, num_bits=3)
    op("FakeQuantWithMinMaxArgs", Fed([-7, -1, 0.3, 7]))
    # Half way between two steps, but for rounding.
    ties = Fed((np.arange(-80, 177)[:, None] + 0.5) * (4.2 / 255))
    op("FakeQuantWithMinMaxArgs", ties, min=-1.3, max=2.9)
    op("FakeQuantWithMinMaxVars", ties, -1.3, 2.9)
    op("FakeQuantWithMinMaxVarsPerChannel", ties, [-1.3], [2.9])
    per_channel = raw("FakeQuantWithMinMaxVarsPerChannel", num_bits=4, narrow_range=True)
    case(
        "quantized_weights",
        lambda x: tf.matmul(x, per_channel(weights(3, 2), [-3.0, -1.0], [3.0, 1.0])),
        floats(None, 3),
    )


def record_quantize_and_dequantize():
    x, halves = floats(None, 3, 2), Fed(np.arange(-10, 10) / 2)
    op("QuantizeAndDequantizeV2", x, 0.0, 0.0)
    op("QuantizeAndDequantizeV2", x, [0.0] * 3, [0.0] * 3, axis=1, num_bits=4, narrow_range=True)
    op("QuantizeAndDequantizeV2", Fed([0, 0]), 0.0, 0.0)
    for mode in ("HALF_UP", "HALF_TO_EVEN"):
        op(
            "QuantizeAndDequantizeV4",
            halves,
            -4.0,
            3.0,
            num_bits=3,
            range_given=True,
            round_mode=mode,
        )
    op("QuantizeAndDequantizeV4", x, Fed(-1), Fed(2.5), signed_input=False, range_given=True)
    op("QuantizeAndDequantizeV3", x, [-3.0, -1.0, 0.5], [1.0, 3.0, 2.0], 5, axis=1)
    op("QuantizeAndDequantizeV3", x, -2.0, 1.0, Fed(6, np.int32))


def record():
    record_fake_quant()
    record_quantize_and_dequantize()
