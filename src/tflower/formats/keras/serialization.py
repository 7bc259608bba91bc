"""Keras's JSON, with the Python objects that it stands for. None of them is code."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tflower.errors import Error, Unsupported, quote
from tflower.ir import ElementType, types

LARGEST_CONFIG = 1 << 28

_ELEMENTS = {
    element.numpy_name: element
    for element in types.BY_NAME.values()
    if element.is_number and element not in types.NARROW_BITS
} | {"string": types.STRING, "float": types.F32, "half": types.F16, "double": types.F64}


class Reference(NamedTuple):
    """One output of one call of a layer."""

    layer: str
    node: int
    output: int
    shape: Any = None
    """What Keras 3 took it to be."""


def element_named(name: object) -> ElementType:
    if not isinstance(name, str) or name not in _ELEMENTS:
        raise Unsupported(f"the data type {quote(str(name))} is not supported")
    return _ELEMENTS[name]


def _array(fields: Any) -> Any:
    element = element_named(fields["dtype"])
    return np.array(fields["value"], element.dtype)


def _items(fields: Any) -> tuple[Any, ...] | None:
    """Each release has its own place for them."""
    items = fields.get("items", fields.get("value")) if isinstance(fields, dict) else fields
    return None if items is None else tuple(items)


_OBJECTS: dict[str, Callable[[Any], Any]] = {
    "__tuple__": _items,
    "TensorShape": _items,
    "__numpy__": _array,
    "__tensor__": _array,
    "__slice__": lambda fields: slice(fields["start"], fields["stop"], fields["step"]),
    "__ellipsis__": lambda _: ...,
    "__bytes__": lambda fields: fields["value"],
    "__keras_tensor__": lambda fields: Reference(*fields["keras_history"])._replace(
        shape=fields.get("shape")
    ),
}


def _revive(fields: dict[str, Any]) -> Any:
    name = fields.get("class_name")
    if isinstance(name, str) and name in _OBJECTS:
        return _OBJECTS[name](fields.get("config", fields))
    if fields.keys() == {"type", "value"} and fields["type"] == "ndarray":
        return fields["value"]  # As Keras wrote a numpy number before 2.2.3.
    return fields


def decode(text: str | bytes, role: str) -> dict[str, Any]:
    try:
        decoded = json.loads(text, object_hook=_revive)
    except RecursionError:
        raise Error(f"its {role} is nested too deeply") from None
    except (ValueError, TypeError, KeyError, OverflowError, Unsupported) as problem:
        raise Error(f"its {role} is not valid: {problem}") from None
    if not isinstance(decoded, dict):
        raise Error(f"its {role} is not a JSON object")
    return decoded
