"""MLIR's text form."""

from tflower.formats.mlir.entries import parse_model, read_mlir
from tflower.formats.mlir.parser import parse_module
from tflower.formats.mlir.printer import print_module, write_mlir
from tflower.formats.mlir.sources import decode_source, read_source

__all__ = [
    "decode_source",
    "parse_model",
    "parse_module",
    "print_module",
    "read_mlir",
    "read_source",
    "write_mlir",
]
