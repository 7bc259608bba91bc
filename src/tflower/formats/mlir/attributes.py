"""Attributes and names as MLIR spells them."""

import re
from typing import Any

import numpy as np

from tflower.ir import Array, Dense, ElementType, Location, TensorType
from tflower.ir.types import BOOL, F32, F64, STRING, Kind

_LONGEST_LISTED = 100


def spell_string(text: str | bytes) -> str:
    data = text.encode() if isinstance(text, str) else text
    plain = re.sub(rb"[^ !#-\[\]-~]", lambda match: b"\\%02X" % match[0][0], data)
    return f'"{plain.decode()}"'


def spell_symbol(name: str) -> str:
    return "@" + (name if re.fullmatch(r"[A-Za-z_][\w$.]*", name, re.ASCII) else spell_string(name))


def spell_location(location: Location) -> str:
    own = spell_string(location.name)
    if not location.fused:
        return own if location.name else "unknown"
    names, todo = [], [location]
    while todo:
        part = todo.pop()
        names.append(spell_string(part.name))
        todo += reversed(part.fused)
    return f"fused[{', '.join(dict.fromkeys(names))}]"


def spell_attribute(value: Any, integers: ElementType, elide_above: int | None = None) -> str:
    """`integers` is the type that the op's dialect gives to whole numbers."""
    match value:
        case bool():
            return str(value).lower()
        case int():
            return f"{value} : {integers}"
        case float():
            return f"{_spell_element(np.float32(value), F32)} : f32"
        case str():
            return spell_string(value)
        case Dense():
            return _spell_dense(value, elide_above)
        case TensorType() | ElementType():
            return repr(value)
        case tuple():
            items = (spell_attribute(item, integers).removesuffix(" : i64") for item in value)
            return f"[{', '.join(items)}]"
    raise TypeError(f"{value!r} is no attribute")


def _spell_dense(value: Dense, elide_above: int | None) -> str:
    element = value.element
    tensor = TensorType(element, value.shape)
    if (splat := value.splat()) is not None:
        return f"dense<{_spell_element(splat, element)}> : {tensor}"
    if elide_above is not None and value.size > elide_above:
        return f"dense_resource<__elided__> : {tensor}"
    if not value.size:
        return f"dense<> : {tensor}"
    if value.size > _LONGEST_LISTED and element not in (BOOL, STRING):
        return f'dense<"0x{value.array().tobytes().hex().upper()}"> : {tensor}'
    return f"dense<{_spell_nested(value.array(), element)}> : {tensor}"


def _spell_nested(array: Array, element: ElementType) -> str:
    spell = _spell_nested if array.ndim > 1 else _spell_element
    return f"[{', '.join(spell(item, element) for item in array)}]"


def _spell_element(item: Any, element: ElementType) -> str:
    if element is STRING:
        return spell_string(item)
    if element is BOOL:
        return str(bool(item)).lower()
    if element.kind is Kind.COMPLEX:
        part = F32 if item.itemsize == 8 else F64
        return f"({_spell_element(item.real, part)},{_spell_element(item.imag, part)})"
    if not element.is_float:
        return str(item)
    if not np.isfinite(item):
        return f"0x{item.tobytes()[::-1].hex().upper()}"
    # The shortest digits that read back as the same number.
    exact = item if element is F64 else np.float32(item)
    return np.format_float_scientific(exact, trim="0")
