"""The gamma function's logarithm and its derivative, and the inverse of the error function."""

import math

from tflower.kernels.elementwise import in_double, unary

# The Bernoulli numbers B(2n) / 2n. From _ASYMPTOTIC on, they give digamma to double precision.
_DIGAMMA_SERIES = (1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132)
_ASYMPTOTIC = 20


def normal_quantile(p: float) -> float:
    from statistics import NormalDist  # Slow to import, and seldom needed.

    if not 0 < p < 1:
        return (p - 0.5) * math.inf if p in (0, 1) else math.nan
    return NormalDist().inv_cdf(p)


def inverse_erf(y: float) -> float:
    x = math.copysign(normal_quantile((1 - abs(y)) / 2) / math.sqrt(2), y)
    # Near 0 that has lost digits, which one step of Newton's method brings back.
    return x - (math.erf(x) - y) * math.sqrt(math.pi) / 2 * math.exp(x * x) if abs(y) < 0.5 else x


def _log_gamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):  # A pole, or too large.
        return math.inf


def digamma(x: float) -> float:
    if x <= 0:
        is_pole = math.isinf(x) or x == round(x)
        return (
            math.nan if is_pole else digamma(1 - x) - math.pi / math.tan(math.pi * (x - round(x)))
        )
    if x < _ASYMPTOTIC:
        return digamma(x + _ASYMPTOTIC) - math.fsum(1 / (x + n) for n in range(_ASYMPTOTIC))
    series = sum(factor * x ** (-2 * n) for n, factor in enumerate(_DIGAMMA_SERIES, 1))
    return math.log(x) - 0.5 / x - series


DIGAMMA = unary(in_double(digamma))
ERFINV = unary(in_double(inverse_erf))
LGAMMA = unary(in_double(_log_gamma))
NDTRI = unary(in_double(normal_quantile))
