"""MLIR's text form."""

from tflower.formats.mlir.parser import parse_module
from tflower.formats.mlir.printer import module_lines, print_module
from tflower.formats.mlir.sources import decode_source, read_source

__all__ = ["decode_source", "module_lines", "parse_module", "print_module", "read_source"]
