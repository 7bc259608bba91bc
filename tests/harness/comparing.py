"""Comparing tensors: exactly, but for the rounding of floats."""

import numpy as np

_ROUNDING = {"float16": 4e-3, "bfloat16": 2e-2, "float64": 1e-9}


def _as_array(values):
    """LiteRT gives strings in a type of fixed width."""
    array = np.asarray(values)
    return array.astype(object) if array.dtype.kind == "S" else array


def assert_close(got, expected, context=""):
    got, expected = _as_array(got), _as_array(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape), context
    if expected.dtype.kind in "iubOSU":
        np.testing.assert_array_equal(got, expected, context)
        return
    unit = _ROUNDING.get(expected.dtype.name, 2e-5)
    got, expected = got.astype(complex), expected.astype(complex)
    # Sums round at the scale of their terms. The median keeps one huge value from hiding errors.
    sizes = np.abs(expected[np.isfinite(expected) & (expected != 0)])
    scale = min(sizes.max(), 10 * np.median(sizes)) if sizes.size else 0
    np.testing.assert_allclose(got, expected, 10 * unit, unit * scale, err_msg=context)
