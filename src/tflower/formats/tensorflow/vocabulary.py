"""Reading a table's keys and values from a text file, with one entry on each line."""

import re
from pathlib import Path

import numpy as np

from tflower.errors import quote
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tensors import element_type
from tflower.ir import Dense, ElementType, InvalidOp, dense
from tflower.ir.types import F32, F64, I32, I64, STRING
from tflower.kernels.checks import require

_WHOLE_LINE, _LINE_NUMBER = -2, -1
_INTEGER = re.compile(rb"\s*-?[0-9]{1,19}\s*")
_FLOAT = re.compile(rb"\s*[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*")


def read_vocabulary(path: Path, table: Message, reader: Message) -> tuple[Dense, Dense]:
    try:
        lines = _lines(path.read_bytes(), reader)
        keys, values = (
            _column(lines, reader, role, element_type(table.attr[f"{role}_dtype"].type))
            for role in ("key", "value")
        )
        entries = set(zip(keys.array().tolist(), values.array().tolist(), strict=True))
        require(len(entries) == len(dict(entries)), "a key has two values")
    except OSError as problem:
        raise InvalidOp(f"cannot read {quote(path.name)}: {problem.strerror}") from None
    except InvalidOp as problem:
        raise InvalidOp(f"in {quote(path.name)}, {problem}") from None
    return keys, values


def _lines(text: bytes, reader: Message) -> list[bytes]:
    lines = text.replace(b"\r", b"").removesuffix(b"\n").split(b"\n")
    count = reader.attr["vocab_size"].i if "vocab_size" in reader.attr else -1
    if count >= 0:
        require(0 < count <= len(lines), f"there are {len(lines)} lines, and not {count}")
        lines = lines[:count]
    if b"" in lines:
        raise InvalidOp(f"line {lines.index(b'') + 1} is empty")
    return lines


def _column(lines: list[bytes], reader: Message, role: str, element: ElementType) -> Dense:
    index, offset = reader.attr[f"{role}_index"].i, reader.attr["offset"].i
    if index == _LINE_NUMBER:
        require(element is I64, f"line numbers cannot be {role}s of {element}")
        return dense(np.arange(len(lines)) + offset, I64)
    fields = lines
    if index != _WHOLE_LINE:
        delimiter = reader.attr["delimiter"].s if "delimiter" in reader.attr else b"\t"
        require(index >= 0 and len(delimiter) == 1, "the columns cannot be told apart")
        rows = [line.split(delimiter) for line in lines]
        require(all(len(row) > index for row in rows), f"a line has no column {index}")
        fields = [row[index] for row in rows]
    if element is STRING:
        return dense(np.array(fields, object), STRING)
    return _numbers(fields, element, offset)


def _numbers(fields: list[bytes], element: ElementType, offset: int) -> Dense:
    require(element in (I32, I64, F32, F64), f"a column cannot be of {element}")
    form = _FLOAT if element.is_float else _INTEGER
    for number, field in enumerate(fields, 1):
        require(form.fullmatch(field), f"line {number} has no number of {element}")
    if element.is_float:
        with np.errstate(over="ignore"):
            return dense(np.array(list(map(float, fields))), element)
    # TensorFlow shifts only those of i32.
    numbers = [int(field) + (offset if element is I32 else 0) for field in fields]
    limits = np.iinfo(element.dtype)
    require(all(limits.min <= n <= limits.max for n in numbers), f"a number exceeds {element}")
    return dense(np.array(numbers, element.dtype), element)
