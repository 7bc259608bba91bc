"""Text from files and streams."""

import io
from pathlib import Path
from typing import BinaryIO

from tflower.errors import Error
from tflower.ir.locations import Source

_BYTECODE = "ML\xefR".encode("latin-1")


def read_source(path: Path) -> Source:
    with path.open("rb") as file:
        return decode_source(str(path), file)


def decode_source(name: str, file: BinaryIO) -> Source:
    try:
        return Source(name, io.TextIOWrapper(file, encoding="utf-8-sig").read())
    except UnicodeDecodeError as problem:
        if problem.object.startswith(_BYTECODE):
            raise Error("it is MLIR bytecode, and only text can be read") from None
        raise Error("it is not text in UTF-8") from None
