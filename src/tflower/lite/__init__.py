"""`tf.lite`, for scripts that convert: `from tflower import lite`."""

from typing import TYPE_CHECKING

from tflower.lite.converter import TFLiteConverter
from tflower.lite.specs import OpsSet, Optimize, RepresentativeDataset, TargetSpec

if TYPE_CHECKING:
    from ai_edge_litert.interpreter import Interpreter

__all__ = [
    "Interpreter",
    "OpsSet",
    "Optimize",
    "RepresentativeDataset",
    "TFLiteConverter",
    "TargetSpec",
]


def __getattr__(name: str) -> object:
    if name != "Interpreter":
        raise AttributeError(f"module 'tflower.lite' has no attribute {name!r}")
    from ai_edge_litert.interpreter import Interpreter  # It brings in numpy and the runtime.

    return Interpreter
