"""LiteRT's `.tflite` flatbuffer."""

from tflower.formats.tflite.writer import write_tflite

__all__ = ["write_tflite"]
