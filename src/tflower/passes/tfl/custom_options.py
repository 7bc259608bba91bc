"""An op's attributes as the flexbuffer map that a custom kernel reads."""

from typing import Any

import numpy as np
from ai_edge_litert.schema_py_generated import TensorType
from flatbuffers import flexbuffers

from tflower.dialects.tfl.tensor_types import TENSOR_TYPES
from tflower.ir import ElementType, Operation
from tflower.ir.attributes import TypedArray
from tflower.rewrite import warn


class _Text(str):
    """TensorFlow's strings are any bytes, but the builder insists on UTF-8."""

    __slots__ = ()

    def encode(self, encoding: str = "utf-8", errors: str = "strict") -> bytes:
        return super().encode(encoding, "surrogateescape")


def options_of(op: Operation) -> bytes:
    builder = flexbuffers.Builder()
    with builder.Map():
        for name, attribute in sorted({**op.extra, **op.attrs}.items()):
            if name.startswith("_") or "." in name or name == "device":
                continue
            items = attribute.items if isinstance(attribute, TypedArray) else attribute
            plain = list(map(_plain, items if isinstance(items, tuple) else [items]))
            kinds = set(map(type, plain))
            if type(None) in kinds or len(kinds) > 1 or not name.isascii():
                warn(op, f"a custom op cannot hold its attribute {name!r:.80}, which is left out")
            elif not isinstance(items, tuple):
                builder.Key(name)
                builder.Add(plain[0])
            elif plain:  # TensorFlow's converter leaves an empty list out, and kernels expect that.
                builder.Key(name)
                builder.TypedVectorFromElements(plain)
    return bytes(builder.Finish())


def _plain(item: Any) -> _Text | float | None:
    if isinstance(item, ElementType) and item in TENSOR_TYPES:
        return int(getattr(TensorType, TENSOR_TYPES[item]))
    if isinstance(item, str | bytes):
        return _Text(item if isinstance(item, str) else item.decode(errors="surrogateescape"))
    if isinstance(item, float):
        with np.errstate(over="ignore"):
            return float(np.float32(item))
    if isinstance(item, int) and -(2**63) <= item < 2**63:
        return item if isinstance(item, bool) else int(item)
    return None
