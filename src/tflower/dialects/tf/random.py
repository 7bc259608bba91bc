"""Ops that draw random numbers."""

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.ir import Effect, Semantics
from tflower.ir.attributes import result_element
from tflower.kernels.checks import shape_operand

RandomUniform = declare(
    "RandomUniform",
    "shape",
    Semantics(
        lambda shape, dtype, **_: (dtype, shape_operand(shape)),
        lambda shape, **_: np.random.default_rng().random(shape.tolist(), np.float32),
        effects=Effect.RANDOM,
    ),
    dtype=result_element(),
    seed=0,
    seed2=0,
)
