"""Functions that are written out in others, over the whole range of f32 and on every runtime."""

import numpy as np
import pytest

from tests.harness import LiteRT, build, interpret, to_bytes
from tests.harness.xla import XLA
from tflower.dialects import tf
from tflower.formats.mlir import print_module
from tflower.pipelines import TO_STABLEHLO, TO_TFLITE
from tflower.rewrite import observing, run_passes

LARGEST = np.finfo(np.float32).max
NEAR = np.geomspace(1e-7, 1, 50)
EDGES = [*(1 - NEAR), *(1 + NEAR), *(np.arange(99) * np.pi / 2), 1, 2, 89.4, np.inf, np.nan]
POSITIVE = np.float32([*np.geomspace(1e-36, 3e38, 400), *EDGES])
# Those that go through Log1p have its error on LiteRT.
ERRORS = {
    **dict.fromkeys((tf.Tan, tf.Atan, tf.Asin, tf.Acos), 5e-7),
    **dict.fromkeys((tf.Erfinv, tf.Ndtri, tf.Lgamma), 3e-6),
    **dict.fromkeys((tf.Sinh, tf.Cosh), 7e-6),
    **dict.fromkeys((tf.Asinh, tf.Acosh, tf.Atanh), 2e-5),
}


def lowered(op, x, passes):
    module = build(op, x)
    with observing(None):  # Between the steps, such a range overflows.
        run_passes(module, passes)
    return module


@pytest.mark.parametrize("op", ERRORS, ids=str)
def test_the_relative_error(op):
    # Near its negative roots, only the absolute error of Lgamma is small.
    x = POSITIVE if op is tf.Lgamma else np.concatenate([POSITIVE, -POSITIVE])
    (exact,) = interpret(build(op, x.astype(float)), x.astype(float))
    results = XLA(print_module(lowered(op, x, TO_STABLEHLO)))(x)
    for interpreter in LiteRT(to_bytes(lowered(op, x, TO_TFLITE))).interpreters:
        results += interpreter.get_signature_runner()(in0=x).values()
    for got in results:  # The builtin kernels clamp infinity.
        np.testing.assert_allclose(*np.clip([got, exact], -LARGEST, LARGEST), ERRORS[op])
