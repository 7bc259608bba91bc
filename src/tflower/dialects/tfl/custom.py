"""Ops whose kernels are not builtin, and builtins that are only carried through."""

import math
from typing import Any

from tflower.dialects.tfl.dialect import DIALECT, EVERY_TYPE, BuiltinOp
from tflower.interpreter import Interpreter
from tflower.ir import Effect, InvalidOp, Operation, Semantics
from tflower.ir.attributes import OpaqueBytes, Symbol
from tflower.kernels.checks import require

UNKNOWN_CODE = Semantics(None, effects=Effect.STATEFUL | Effect.MAY_FAIL)
"""For an op that runs a kernel or a subgraph which may do anything."""


def _verify_custom(op: Operation) -> None:
    option = op.attrs["custom_option"]
    require(isinstance(option, bytes | OpaqueBytes), "its custom_option must be bytes")
    if isinstance(option, OpaqueBytes):
        shape = option.type.shape
        if shape is None or None in shape:
            raise InvalidOp(f"its custom_option must have a static shape, not {option.type}")
        if math.prod(size or 0 for size in shape) != len(option.data):
            count = len(option.data)
            raise InvalidOp(f"its custom_option has {count} bytes, but the type {option.type}")


def _verify_wrapper(op: Operation) -> None:
    (body,) = op.regions
    require(len(body.arguments) == len(op.operands), "its region must take each of its operands")
    require(len(body.yielded) == len(op.results), "its region must yield each of its results")


def _run_wrapped(interpreter: Interpreter, op: Operation, *inputs: Any) -> list[Any]:
    return interpreter.run_region(op.regions[0], inputs)


custom = BuiltinOp(
    "custom",
    "inputs*",
    UNKNOWN_CODE._replace(verify=_verify_custom),
    "",
    also=EVERY_TYPE,
    attributes={"custom_code": str, "custom_option": object},
)
# Holds one op of another dialect, which sees its operands only as the region's arguments.
custom_tf = DIALECT.declare(
    "custom_tf",
    "inputs*",
    Semantics(None, interpret=_run_wrapped, verify=_verify_wrapper, regions=1),
)
call = BuiltinOp(
    "call",
    "inputs*",
    UNKNOWN_CODE,
    "",
    also=EVERY_TYPE,
    attributes={"subgraph": Symbol},
    options="Call",
)
delegate = BuiltinOp("delegate", "inputs*", UNKNOWN_CODE, "", also=EVERY_TYPE)


MICRO_CUSTOM_OPS = {
    "CIRCULAR_BUFFER": "CircularBuffer",
    "ethos-u": "EthosU",
    "TFLite_Detection_PostProcess": "DetectionPostprocess",
    "TFLM_DECODE": "Decode",
    **{
        f"Signal{name}": name
        for name in (
            "Delay Energy FftAutoScale FilterBank FilterBankLog FilterBankSpectralSubtraction "
            "FilterBankSquareRoot Framer Irfft OverlapAdd PCAN Rfft Stacker Window"
        ).split()
    },
}
"""Those that tflite-micro has kernels for, each with its name in the op resolver."""
