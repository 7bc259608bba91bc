"""With seeds set, LiteRT's first call gives TensorFlow's numbers."""

import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, floats, op


def seeded(name, *operands, **attrs):
    refused = {"StableHLO": rf"{name} \(1 node"}
    op(name, *operands, seed=7, seed2=11, refused=refused, **attrs)


def record():
    for dtype in (tf.float32, tf.float16):
        seeded("RandomUniform", [3, 5], dtype=dtype)
        seeded("RandomStandardNormal", Fed([7], np.int64), dtype=dtype)
    seeded("Multinomial", floats(3, 6), 5)
    seeded("Multinomial", Fed([[-np.inf, 0, 1, np.nan]]), 9, output_dtype=tf.int32)
