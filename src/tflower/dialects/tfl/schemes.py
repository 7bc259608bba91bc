"""What an op declares of its quantized forms: the constraints of LiteRT's specification."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from tflower.dialects.tfl.releases import NEWEST
from tflower.ir import Operation, Value
from tflower.ir.sizes import Size
from tflower.ir.types import QuantizedType

MOST_WIDE_TERMS = 2**16
"""How many 16-bit elements a kernel can add up."""
MOST_PRODUCTS = 2**31 // 255**2
"""How many products of two 8-bit activations it can."""
TABLE_STRIDE = 128
"""The steps of its input between two entries of a 16-bit kernel's table."""
_NOTHING: Mapping[Any, Any] = MappingProxyType({})


class Range(NamedTuple):
    low: float
    high: float

    @property
    def width(self) -> float:
        """With 0, which every quantized type holds."""
        return max(self.high, 0) - min(self.low, 0)

    def joined(self, other: "Range") -> "Range":
        return Range(min(self.low, other.low), max(self.high, other.high))

    def clipped(self, limits: "Range") -> "Range":
        low, high = (min(max(end, limits.low), limits.high) for end in self)
        return Range(low, high)


UNBOUNDED = Range(-math.inf, math.inf)


ScaleRule = Callable[[Sequence[float], int], float]
"""Gives a scale for an op's result from those of its operands, and the width."""


class Weights(NamedTuple):
    """Operand 1 is symmetric, with a scale for each output channel on `axis`. The last operand is
    a bias, whose scales are the input's times the weights'.

    A release before `by_channel_since` takes only one scale. With `hybrid`, the kernel takes such
    weights with float data too, which it quantizes as it runs.
    """

    axis: int
    hybrid: bool = True
    by_channel_since: str = "1.5"


class Scheme(NamedTuple):
    """How an op computes in integers. Each of its float operands and results is then quantized
    per tensor: asymmetric in 8 bits, and symmetric in 16. The mappings are by width.
    """

    widths: tuple[int, ...] = (8, 16)
    same_scale: bool = False
    """Its operands and results share one scale and zero point."""
    selects: bool = False
    """Each element of a result is one of an operand, so clipping may as well come first."""
    fixed: Mapping[int, tuple[float, int]] = _NOTHING
    """The scale and zero point that the kernel demands of its result."""
    weights: Weights | None = None
    flat_beyond: Mapping[int, Range] = _NOTHING
    """Outside this range, a change of its input does not show in its quantized result."""
    keeps_channels: Callable[[Operation], bool] | None = None
    """Whether scaling each channel of the operands by a positive factor does that to the result."""
    attributes: Mapping[int, Mapping[str, Any]] = _NOTHING
    limit: Callable[[Operation], str | None] | None = None
    """Of the quantized op: why a kernel would fail, or be wrong, with these scales or shapes."""
    finest: ScaleRule | None = None
    """The least scale for its result. Below it the kernels refuse the op, abort or overflow."""
    coarsest: ScaleRule | None = None
    """The greatest scale for its result that the steps of its operand can make use of."""
    since: Mapping[int, str] = _NOTHING
    """The first release whose kernel has this width, where no op version tells."""
    lacking: str = ""
    """With no `widths`: what is wrong with the integer kernel that LiteRT has."""
    clamps: bool = False
    """A constant operand is a bound, so its type need hold no more of it than the result shows."""
    centres_weights: bool = False
    """XNNPACK takes it only if operand 1 has the zero point 0. Older releases take it, wrongly."""
    fails_below_zero: bool = False
    """Its kernel ends the run on a negative input, which rounding alone may bring about."""
    right_from: Mapping[int, int] = _NOTHING
    """In steps, the least input for which its kernel is near the function."""
    accurate_from: Mapping[int, int] = _NOTHING
    """Likewise, the least for which it is close. Below it, float is preferred."""
    counts: bool = False
    """It takes integers, and gives them in a type whose scale is 1."""


def always(_: Operation) -> bool:
    return True


def spares_channels(x: Value, axes: Iterable[int] | None) -> bool:
    """Whether these axes of `x` are known, and its last is not among them."""
    if axes is None or not x.rank:
        return False
    return not {-1, x.rank - 1} & set(axes)


def at_any_width(limits: Range) -> Mapping[int, Range]:
    return {8: limits, 16: limits}


def gains_at_most(
    narrow: float, wide: float, combined: Callable[[Sequence[float]], float] = max
) -> ScaleRule:
    """The greatest ratio of the operands' `combined` scales to the result's, in 8 and 16 bits."""
    return lambda scales, bits: combined(scales) / (narrow if bits == 8 else wide)


def unusable(lacking: str) -> Scheme:
    return Scheme(widths=(), lacking=lacking)


SHIFTED = gains_at_most(2**20, 2**13)
"""For kernels that shift an element left, within 32 bits."""
ACCUMULATED = gains_at_most(127, 1, math.prod)
"""For sums of products with weights. XNNPACK refuses 256, and the 16-bit kernels wrap around if a
result, before it is clipped, outgrows 32 bits."""

RESCALES = Scheme()
MOVES = Scheme(same_scale=True, selects=True)
KEEPS_ORDER = MOVES._replace(keeps_channels=always)
"""For ops that leave each element on its channel."""
AVERAGES = Scheme(same_scale=True, keeps_channels=always)
ONLY_8_BITS = Scheme(widths=(8,))
MOVES_BYTES = MOVES._replace(widths=(8,))
LATER_IN_16_BITS = MOVES._replace(since={16: NEWEST})


def scales_of(value: Value) -> tuple[float, ...]:
    assert isinstance(value.element, QuantizedType)
    return value.element.quantization.scales


def scale_of(value: Value) -> float:
    return scales_of(value)[0]


def width_of(value: Value) -> int:
    return 8 * value.element.dtype.itemsize


def sum_limit(x: Value, count: Size) -> str | None:
    """For kernels that add up `count` stored elements in 32 bits."""
    most = MOST_WIDE_TERMS if width_of(x) == 16 else 2**23
    overflows = isinstance(count, int) and count > most
    return f"could overflow in a sum of more than {most} elements" if overflows else None
