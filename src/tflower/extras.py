"""Dependencies that only some features need."""

from importlib import import_module

from tflower.errors import Error


def require_jax(feature: str) -> None:
    try:
        import_module("jax")
    except ImportError as problem:
        raise Error(f"{feature} needs jax ({problem}); install it with: pip install jax") from None
