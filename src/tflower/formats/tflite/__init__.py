"""LiteRT's `.tflite` flatbuffer."""

from tflower.formats.tflite.reader import read_tflite
from tflower.formats.tflite.writer import write_tflite

__all__ = ["read_tflite", "write_tflite"]
