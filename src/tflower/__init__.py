"""Convert TensorFlow models to LiteRT `.tflite` files and to StableHLO, without TensorFlow."""

from tflower.errors import Error

TYPE_CHECKING = False  # `typing` is slow to import, and `--help` needs none of it.
if TYPE_CHECKING:
    from tflower import lite
    from tflower.conversion import convert
    from tflower.jax_function import to_jax

__all__ = ["Error", "convert", "lite", "to_jax"]
__version__ = "0.1.0"

# Each brings in numpy and the whole compiler.
_MODULES = {"convert": "tflower.conversion", "to_jax": "tflower.jax_function"}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name == "lite":
        return import_module("tflower.lite")
    if name not in _MODULES:
        raise AttributeError(f"module 'tflower' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
