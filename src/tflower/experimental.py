"""What a plugin is written with. Unlike the rest of the public surface, this may still change."""

from tflower.dialects import func, tf, tfl
from tflower.ir import Const, Dense, InvalidOp, Module, Operation, Val, Value, dense, one_of, types
from tflower.plugins import Plugin

__all__ = [
    "Const",
    "Dense",
    "InvalidOp",
    "Module",
    "Operation",
    "Plugin",
    "Val",
    "Value",
    "dense",
    "func",
    "one_of",
    "tf",
    "tfl",
    "types",
]
