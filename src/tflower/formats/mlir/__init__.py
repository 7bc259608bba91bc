"""MLIR's text form."""

from tflower.formats.mlir.printer import print_module

__all__ = ["print_module"]
