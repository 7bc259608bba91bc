"""Parsing a model's protocol buffer, leaving its large tensors in the file."""

import re
from pathlib import Path
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from tflower.errors import Error, quote
from tflower.formats.mapped import MappedFile, Skimmer
from tflower.formats.tensorflow import protos
from tflower.formats.tensorflow.paths import is_text
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.varint import encode_varint, read_varint

# Below this, the two copies that protobuf makes cost less than looking for the tensors.
_WORTH_SEARCHING = 4 << 20
_LARGE_FIELD = 1 << 16
_LARGE_FILE, _LARGE_FIELD_OF_LARGE_FILE = 16 << 20, 1 << 10
"""Such a file may be all small tensors."""
_DEEPEST_MESSAGE = 100
"""protobuf's own limit."""
_SPELLED_OUT_ANY = r"\n([ \t]*)\[type\.googleapis\.com/([\w.]+)\]"
_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_CONTENT = protos.TensorProto.DESCRIPTOR.fields_by_name["tensor_content"]


def parse_file(path: Path, message_type: Any) -> tuple[Message, MappedFile]:
    """The message, and the file that its tensors' `content_offset` and `content_size` refer to."""
    file = MappedFile(path)
    kind = message_type.DESCRIPTOR.name
    if is_text(path):
        return _parse_text(path, message_type), file
    try:
        if file.size < _WORTH_SEARCHING:
            return message_type.FromString(path.read_bytes()), file
        slim = _without_large_tensors(Skimmer(file), 0, file.size, message_type.DESCRIPTOR, 0)
        return message_type.FromString(slim), file
    except (DecodeError, IndexError) as problem:
        if "depth" in str(problem).lower():
            raise _too_deep(path) from None
        raise Error(
            f"{path.name} is truncated or corrupt, or is not a binary {kind} "
            "(one in text needs the suffix .pbtxt)"
        ) from None


def _parse_text(path: Path, message_type: Any) -> Message:
    try:
        text = path.read_text("utf-8-sig")
        # TensorFlow 1 spells out what an `Any` holds. As a field, it is skipped if it is unknown.
        text = re.sub(
            _SPELLED_OUT_ANY, lambda any_: f"\n{any_[1]}{any_[2].replace('.', '_')}", text
        )
        return text_format.Parse(text, message_type(), allow_unknown_field=True)
    except RecursionError:
        raise _too_deep(path) from None
    except (text_format.ParseError, UnicodeDecodeError) as problem:
        kind = message_type.DESCRIPTOR.name
        raise Error(f"{path.name} is not a {kind} in UTF-8 text: {quote(str(problem))}") from None


def _too_deep(path: Path) -> Error:
    return Error(f"{path.name} has messages that are nested more than {_DEEPEST_MESSAGE} deep")


def _without_large_tensors(
    file: Skimmer, start: int, end: int, descriptor: Any, depth: int
) -> bytes:
    """The message from `start` to `end`, with the place of each large tensor for its bytes."""
    if depth > _DEEPEST_MESSAGE:
        raise DecodeError("the depth is above the limit")
    data, parts = file.data, []
    least = _LARGE_FIELD if len(data) < _LARGE_FILE else _LARGE_FIELD_OF_LARGE_FILE
    position = copied = start
    while position < end:
        field_start = position
        tag, position = read_varint(data, position)
        if tag & 7 in _FIXED_SIZES:
            position += _FIXED_SIZES[tag & 7]
            continue
        if tag & 7 not in (_VARINT, _LENGTH_DELIMITED):
            raise DecodeError
        size, body = read_varint(data, position)
        position = body + size * (tag & 7 == _LENGTH_DELIMITED)
        if position - body < least or position > end:
            continue
        field = descriptor.fields_by_number.get(tag >> 3)
        if field is _CONTENT:
            slim = protos.TensorProto(content_offset=body, content_size=size).SerializeToString()
        elif field is not None and field.message_type is not None:
            inner = _without_large_tensors(file, body, position, field.message_type, depth + 1)
            slim = encode_varint(tag) + encode_varint(len(inner)) + inner
        else:
            continue
        parts += [data[copied:field_start], slim]
        copied = position
        file.visit(position)
    if position != end:
        raise DecodeError
    return b"".join([*parts, data[copied:end]])
