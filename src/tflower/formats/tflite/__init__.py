"""LiteRT's `.tflite` flatbuffer."""

from pathlib import Path

from tflower.formats.tflite.writer import write_tflite
from tflower.ir import Module

__all__ = ["read_tflite", "write_tflite"]


def read_tflite(path: Path) -> Module:
    # Other conversions do not need the reader.
    from tflower.formats.tflite.reader import read_tflite

    return read_tflite(path)
