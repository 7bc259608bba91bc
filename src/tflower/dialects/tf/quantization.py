"""Ops that round floats to the values that a quantized type can hold."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import float_of_rank
from tflower.interpreter import Interpreter
from tflower.ir import Array, Inferred, OpDef, Operation, Semantics, Value
from tflower.kernels.checks import equal_size, require

_FEWEST_BITS, _MOST_BITS = 2, 16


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


def _fake_quantize(x: Array, low: Any, high: Any, num_bits: int, narrow_range: bool) -> Any:
    """The range is first nudged so that 0 is one of the values."""
    first, last = np.float32(narrow_range), np.float32(2**num_bits - 1)
    step = (high - low) / (last - first)
    zero = np.floor(np.clip(first - low / step, first, last) + np.float32(0.5))
    lowest, highest = (first - zero) * step, (last - zero) * step
    steps = (np.clip(x, lowest, highest) - lowest) * ((last - first) / (high - low))
    return np.where((low == 0) & (high == 0), 0, (np.floor(steps + 0.5) + first - zero) * step)


def _run(interpreter: Interpreter, op: Operation, x: Array, *limits: Array) -> list[Any]:
    low, high = limits or (np.float32(op.attrs["min"]), np.float32(op.attrs["max"]))
    with np.errstate(all="ignore"):
        y = _fake_quantize(x, low, high, op.attrs["num_bits"], op.attrs["narrow_range"])
    return [np.asarray(y, x.dtype)]


def _fake_quant(name: str, operands: str, infer: Callable[..., Inferred], **attrs: Any) -> OpDef:
    """It has no kernel for folding: a weight would lose the range that it is to be stored in."""
    semantics = Semantics(infer, interpret=_run)
    return declare(name, operands, semantics, num_bits=8, narrow_range=False, **attrs)


FakeQuantWithMinMaxArgs = _fake_quant(
    "FakeQuantWithMinMaxArgs", "x", _infer_with_args, min=-6.0, max=6.0
)
FakeQuantWithMinMaxVars = _fake_quant("FakeQuantWithMinMaxVars", "x low high", _infer_with_vars)
FakeQuantWithMinMaxVarsPerChannel = _fake_quant(
    "FakeQuantWithMinMaxVarsPerChannel", "x low high", _infer_per_channel
)
