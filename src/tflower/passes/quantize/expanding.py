"""Taking a model whose weights are stored in fewer bits back to plain floats."""

from tflower.ir import Module


def expand_weights(module: Module) -> None:
    """Refuses a model that computes in integers."""
