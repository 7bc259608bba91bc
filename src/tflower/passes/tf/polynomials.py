"""Polynomials that stand in for a smooth function. Each is fitted when it is first needed."""

from collections.abc import Callable
from functools import cache

import numpy as np

from tflower.ir import Value


@cache
def _fitted(function: Callable[[float], float], degree: int, low: int) -> list[float]:
    """Its interpolation at Chebyshev's points of [low, 1], highest power first."""
    series = np.polynomial.Chebyshev.interpolate(np.vectorize(function), degree, [low, 1])
    return list(series.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist())


def approximated(function: Callable[[float], float], x: Value, degree: int, low: int) -> Value:
    """`function` of an `x` in [low, 1]."""
    first, *middle, last = _fitted(function, degree, low)
    total = x * first
    for coefficient in middle:
        total = (total + coefficient) * x
    return total + last
