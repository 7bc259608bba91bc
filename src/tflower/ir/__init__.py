"""The intermediate representation. It names no dialect's op."""

from tflower.ir.declarations import (
    Dialect,
    Effect,
    Inferred,
    InvalidOp,
    OpDef,
    Operand,
    Semantics,
    UndeclaredOp,
    effects_of,
)
from tflower.ir.dense import Array, Dense, dense
from tflower.ir.graph import Operation, Region, Value
from tflower.ir.locations import Location
from tflower.ir.module import Module, clone_region
from tflower.ir.patterns import Const, Val, one_of
from tflower.ir.sizes import UNKNOWN, Shape, Size, is_static
from tflower.ir.types import ElementType, TensorType

__all__ = [
    "UNKNOWN",
    "Array",
    "Const",
    "Dense",
    "Dialect",
    "Effect",
    "ElementType",
    "Inferred",
    "InvalidOp",
    "Location",
    "Module",
    "OpDef",
    "Operand",
    "Operation",
    "Region",
    "Semantics",
    "Shape",
    "Size",
    "TensorType",
    "UndeclaredOp",
    "Val",
    "Value",
    "clone_region",
    "dense",
    "effects_of",
    "is_static",
    "one_of",
]
