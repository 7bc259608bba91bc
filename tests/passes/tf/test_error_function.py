import math

import numpy as np
import pytest

from tests.harness import build, interpret
from tests.harness.xla import XLA
from tflower.dialects import tf
from tflower.formats.mlir import print_module
from tflower.pipelines import TO_STABLEHLO
from tflower.rewrite import run_passes


@pytest.mark.parametrize("op, exact", [(tf.Erf, math.erf), (tf.Erfc, math.erfc)])
@pytest.mark.parametrize("dtype, end, units", [(np.float32, 9, 8), (np.float64, 26, 64)])
def test_the_relative_error_is_that_of_rounding(op, exact, dtype, end, units):
    """Rounding x² alone moves exp(-x²) by x² units in the last place.

    In f64 the fit itself rounds, since it is made in that type.
    """
    x = np.concatenate([np.linspace(-end, end, 4000), np.geomspace(1e-30, 1, 100)]).astype(dtype)
    module = build(op, x)
    run_passes(module, TO_STABLEHLO)
    expected = np.array(list(map(exact, x.tolist())))
    allowed = np.finfo(dtype).eps * (units + np.square(x)) * np.abs(expected)
    for (got,) in (XLA(print_module(module))(x), interpret(module, x)):
        assert (np.abs(got - expected) <= allowed).all()


@pytest.mark.parametrize(
    "op, expected", [(tf.Erf, [-1, 1, 1, np.nan]), (tf.Erfc, [2, 0, 0, np.nan])]
)
def test_the_ends(op, expected):
    x = np.float32([-np.inf, np.inf, 3e38, np.nan])
    module = build(op, x)
    run_passes(module, TO_STABLEHLO)
    np.testing.assert_array_equal(XLA(print_module(module))(x)[0], expected)
