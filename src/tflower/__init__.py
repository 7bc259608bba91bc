"""Convert TensorFlow models to LiteRT `.tflite` files, without TensorFlow."""

from typing import TYPE_CHECKING

from tflower.errors import Error

if TYPE_CHECKING:
    from tflower.conversion import convert

__all__ = ["Error", "convert"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    if name != "convert":
        raise AttributeError(f"module 'tflower' has no attribute {name!r}")
    from tflower.conversion import convert  # Brings in numpy and the whole compiler.

    return convert
