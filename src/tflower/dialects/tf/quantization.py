"""Ops that round floats to the values that a quantized type can hold."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import float_of_rank
from tflower.ir import Array, Inferred, OpDef, Operation, Semantics, Value
from tflower.kernels.checks import equal_size, of_rank, one_of_choices, require, same_element
from tflower.kernels.reduction import finite_extreme

_FEWEST_BITS, _MOST_BITS = 2, 16
MOST_SCALED_BITS = 62
_ROUNDINGS: dict[str, Callable[[Array], Any]] = {
    "HALF_TO_EVEN": np.round,
    "HALF_UP": lambda x: np.floor(x + x.dtype.type(0.5)),
}


def _infer(x: Value, num_bits: int, **_: Any) -> Inferred:
    require(x.element.is_float, f"its input must be of floats, not {x.element}")
    in_range = _FEWEST_BITS <= num_bits <= _MOST_BITS
    require(in_range, f"its num_bits must be from {_FEWEST_BITS} to {_MOST_BITS}, not {num_bits}")
    return x.element, x.shape


def _infer_with_args(x: Value, **attrs: Any) -> Inferred:
    low, high = attrs["min"], attrs["max"]
    require(low < high, f"its range from {low} to {high} is empty")
    return _infer(x, **attrs)


def _infer_with_vars(x: Value, low: Value, high: Value, **attrs: Any) -> Inferred:
    float_of_rank(low, 0, "min")
    float_of_rank(high, 0, "max")
    return _infer(x, **attrs)


def _infer_per_channel(x: Value, low: Value, high: Value, **attrs: Any) -> Inferred:
    require(x.rank != 0, "its input must have rank 1 or more")
    for role, limit in (("min", low), ("max", high)):
        (length,) = float_of_rank(limit, 1, role)
        if x.shape:
            equal_size(x.shape[-1], length, f"the last size of its input and that of its {role}")
    return _infer(x, **attrs)


def _nudged(low: Any, high: Any, num_bits: int, narrow_range: bool) -> tuple[Any, ...]:
    """The step, its inverse, and the ends of the range once it is moved to have 0 as a value."""
    first, last = np.float32(narrow_range), np.float32(2**num_bits - 1)
    step = (high - low) / (last - first)
    exact_zero = np.clip(first - low / step, first, last).astype(float)
    zero = np.floor(exact_zero + 0.5).astype(np.float32)
    return step, (last - first) / (high - low), (first - zero) * step, (last - zero) * step


def _fake_quantize(
    x: Array, *limits: Array, num_bits: int, narrow_range: bool, **args: float
) -> Any:
    """At a tie it matters that, for a range of scalar inputs, TensorFlow divides by the step."""
    low, high = limits or (np.float32(args["min"]), np.float32(args["max"]))
    step, inverse, lowest, highest = _nudged(low, high, num_bits, narrow_range)
    shifted = np.clip(x, lowest, highest) - lowest
    steps = shifted / step if limits and not low.ndim else shifted * inverse
    rounded = np.floor(steps - np.floor(-lowest * inverse + 0.5) + 0.5) * step
    return np.where((low == 0) & (high == 0), 0, rounded)


def _infer_scaled(x: Value, low: Value, high: Value, range_given: bool, axis: int) -> Inferred:
    require(x.element.is_float, f"its input must be of floats, not {x.element}")
    require(axis >= -1 and (x.rank is None or axis < x.rank), f"its input has no axis {axis}")
    for role, limit in (("min", low), ("max", high)) if range_given else ():
        sizes = float_of_rank(limit, int(axis != -1), role)
        if sizes and x.shape:
            equal_size(x.shape[axis], sizes[0], f"the size of its axis and that of its {role}")
    return same_element(x, low, high), x.shape


def _require_bits(num_bits: int, signed_input: bool) -> None:
    most = MOST_SCALED_BITS - signed_input
    require(1 <= num_bits <= most, f"its num_bits must be from 1 to {most}, not {num_bits}")


def _infer_v2(
    *operands: Value, num_bits: int, round_mode: str, range_given: bool, axis: int, **how: bool
) -> Inferred:
    _require_bits(num_bits, how["signed_input"])
    one_of_choices(round_mode, _ROUNDINGS, "round_mode")
    x, low, high = operands
    return _infer_scaled(x, low, high, range_given, axis)


def _infer_v3(
    x: Value, low: Value, high: Value, num_bits: Value, range_given: bool, axis: int, **how: bool
) -> Inferred:
    of_rank(num_bits, 0, "num_bits")
    for bits in num_bits.ints() or ():
        _require_bits(bits, how["signed_input"])
    return _infer_scaled(x, low, high, range_given, axis)


def integer_range(num_bits: int, signed_input: bool, narrow_range: bool) -> tuple[int, int]:
    if not signed_input:
        return 0, (1 << num_bits) - 1
    return narrow_range - (1 << num_bits - 1), (1 << num_bits - 1) - 1


def _scaled_steps(first: Any, last: Any, low: Any, high: Any) -> tuple[Array, Array, Array]:
    """The step, its inverse, and whether `low` decides them.

    0 stays where it is, so that falls to the end of the range that needs the coarser steps.
    """
    from_low = np.where(first * low > 0, first / low, np.inf)
    from_high = np.where(last * high > 0, last / high, np.inf)
    by_low = from_low < from_high
    return np.where(by_low, low / first, high / last), np.minimum(from_low, from_high), by_low


def _quantize_by_scale(
    x: Array,
    low: Any,
    high: Any,
    num_bits: Any,
    *,
    range_given: bool,
    axis: int,
    round_mode: str = "HALF_TO_EVEN",
    **how: bool,
) -> Any:
    _require_bits(num_bits, how["signed_input"])
    first, last = np.array(integer_range(int(num_bits), **how), float).astype(x.dtype)
    others = tuple(other for other in range(x.ndim) if other != axis)
    if not range_given:
        low, high = x.min(others, initial=np.inf), x.max(others, initial=-np.inf)
    low, high = np.expand_dims(low, others), np.expand_dims(high, others)
    step, scale, by_low = _scaled_steps(first, last, low, high)
    if range_given:
        x = np.minimum(x, np.where(by_low, last * step, high))
        x = np.maximum(x, np.where(by_low, low, first * step))
    scale = np.minimum(scale, finite_extreme(x.dtype, largest=True))
    return _ROUNDINGS[round_mode](x * scale.astype(x.dtype)) * step


def _unfolded(infer: Callable[..., Inferred], kernel: Callable[..., Any]) -> Semantics:
    """A weight that was folded would lose the range that it is to be stored in."""
    return Semantics(infer, kernel, is_foldable=lambda _: False)


def _fake_quant(name: str, operands: str, infer: Callable[..., Inferred], **attrs: Any) -> OpDef:
    semantics = _unfolded(infer, _fake_quantize)
    return declare(name, operands, semantics, num_bits=8, narrow_range=False, **attrs)


def _scaled(name: str, operands: str, infer: Callable[..., Inferred], **attrs: Any) -> OpDef:
    semantics = _unfolded(infer, _quantize_by_scale)
    attrs |= {"signed_input": True, "narrow_range": False, "axis": -1}
    return declare(name, f"x low high {operands}", semantics, **attrs)


FakeQuantWithMinMaxArgs = _fake_quant(
    "FakeQuantWithMinMaxArgs", "x", _infer_with_args, min=-6.0, max=6.0
)
FakeQuantWithMinMaxVars = _fake_quant("FakeQuantWithMinMaxVars", "x low high", _infer_with_vars)
FakeQuantWithMinMaxVarsPerChannel = _fake_quant(
    "FakeQuantWithMinMaxVarsPerChannel", "x low high", _infer_per_channel
)
_V2 = {"num_bits": 8, "range_given": False, "round_mode": "HALF_TO_EVEN"}
QuantizeAndDequantizeV2 = _scaled("QuantizeAndDequantizeV2", "", _infer_v2, **_V2)
QuantizeAndDequantizeV3 = _scaled(
    "QuantizeAndDequantizeV3", "num_bits", _infer_v3, range_given=True
)
QuantizeAndDequantizeV4 = _scaled("QuantizeAndDequantizeV4", "", _infer_v2, **_V2)

_NUDGED = (FakeQuantWithMinMaxArgs, FakeQuantWithMinMaxVars, FakeQuantWithMinMaxVarsPerChannel)
FAKE_QUANTS = {*_NUDGED, QuantizeAndDequantizeV2, QuantizeAndDequantizeV3, QuantizeAndDequantizeV4}


class Levels(NamedTuple):
    """The values `step * (level - zero)`, for each level from `first` to `last`.

    There is one step and one zero, or one for each index of `axis`. A step of 0 leaves only 0.
    """

    steps: Array
    zeros: Array
    first: int
    last: int
    axis: int | None


def levels_of(op: Operation) -> Levels | None:
    """What one of the `FAKE_QUANTS` rounds to. None unless its range is constant and valid."""
    x, *others = op.operands
    given = [other.constant.array() for other in others if other.constant is not None]
    if len(given) < len(others) or not op.attrs.get("range_given", True):
        return None
    low, high = map(np.ravel, given[:2] or np.array([op.attrs["min"], op.attrs["max"]], np.float32))
    bits, is_narrow = int(op.attrs.get("num_bits") or given[2]), op.attrs["narrow_range"]
    if low.size > 1 and x.rank is None:
        return None
    axis = op.attrs.get("axis", (x.rank or 0) - 1) if low.size > 1 else None
    with np.errstate(all="ignore"):
        if op.definition in _NUDGED:
            first, last = int(is_narrow), 2**bits - 1
            steps, _, lowest, _ = _nudged(low, high, bits, is_narrow)
            zeros = first - np.rint(np.where(steps == 0, 0, lowest / steps))
        else:
            first, last = integer_range(bits, op.attrs["signed_input"], is_narrow)
            steps, _, _ = _scaled_steps(np.float32(first), np.float32(last), low, high)
            zeros = np.zeros(low.size)
    is_valid = ((steps > 0) & (low <= high)) | ((low == 0) & (high == 0))
    is_usable = low.size and is_valid.all() and np.isfinite(steps + zeros).all()
    return Levels(steps, zeros, first, last, axis) if is_usable else None
