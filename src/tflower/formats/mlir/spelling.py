"""Attributes, names and locations as MLIR spells them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tflower.formats.mlir.scanner import IDENTIFIER
from tflower.ir import Array, Dense, ElementType, Location, TensorType
from tflower.ir.attributes import (
    UNIT,
    OpaqueBytes,
    Symbol,
    TypedArray,
    TypedFloat,
    TypedInt,
    Unit,
    Verbatim,
)
from tflower.ir.types import BOOL, F32, F64, I64, NARROW_BITS, STRING, UNTYPED, Kind

GAP = "\0"
"""Stands on each side of an index into `Speller.gaps`. No text has this character unescaped."""

_LONGEST_LISTED = 100


def spell_string(text: str | bytes) -> str:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    plain = re.sub(rb"[^ !#-\[\]-~]", lambda match: b"\\%02X" % match[0][0], data)
    return f'"{plain.decode()}"'


def _spell_name(name: str) -> str:
    return name if IDENTIFIER.fullmatch(name) else spell_string(name)


def spell_symbol(name: str) -> str:
    return "@" + _spell_name(name)


def _spell_hex(data: bytes) -> str:
    return f'"0x{data.hex().upper()}"'


def spell_location(location: Location) -> str:
    parts: dict[str, None] = {}
    todo = [location]
    while todo:
        part = todo.pop()
        parts[_spell_own_location(part)] = None
        todo += reversed(part.fused)
    return f"fused[{', '.join(parts)}]" if len(parts) > 1 else next(iter(parts))


def _spell_own_location(location: Location) -> str:
    if location.written or location.name:
        return location.written or spell_string(location.name)
    if not location.position:
        return "unknown"
    line, column = location.position.line_and_column()
    return f"{spell_string(location.position.source.name)}:{line}:{column}"


class Speller:
    """With `streams`, the hex digits of a constant are left out, for its index in `gaps`."""

    def __init__(self, elide_above: int | None = None, streams: bool = False) -> None:
        self.elide_above = elide_above
        self.streams = streams
        self.gaps: list[Array] = []

    def dictionary(self, entries: Mapping[str, Any]) -> str:
        spelled = (
            _spell_name(name) + ("" if value is UNIT else f" = {self.attribute(value)}")
            for name, value in sorted(entries.items())
        )
        return f"{{{', '.join(spelled)}}}"

    def attribute(self, value: Any) -> str:
        match value:
            case bool():
                return str(value).lower()
            case int():
                return f"{int(value)} : {value.element if isinstance(value, TypedInt) else I64}"
            case float():
                element = value.element if isinstance(value, TypedFloat) else F32
                return f"{_spell_number(value, element)} : {element}"
            case Symbol():
                return spell_symbol(value)
            case str():
                return spell_string(value)
            case bytes():
                return f"#tfl<const_bytes : {_spell_hex(value)}>"
            case Dense():
                return self._dense(value)
            case TensorType() if value.element is UNTYPED:
                sizes = ("?" if size is None else str(size) for size in value.shape or ())
                return f"#tf_type.shape<{'*' if value.shape is None else 'x'.join(sizes)}>"
            case TensorType() | ElementType():
                return repr(value)
            case tuple():
                return f"[{', '.join(map(self._item, value))}]"
            case Mapping():
                return self.dictionary(value)
            case TypedArray(element=element, items=items):
                listed = ", ".join(_spell_number(item, element) for item in items)
                return f"array<{element}{': ' if items else ''}{listed}>"
            case OpaqueBytes(dialect=dialect, data=data, type=tensor):
                return f"opaque<{spell_string(dialect)}, {_spell_hex(data)}> : {tensor}"
            case Verbatim(text=text):
                return text
            case Unit():
                return "unit"
        raise TypeError(f"{value!r} is no attribute")

    def _item(self, value: Any) -> str:
        spelled = self.attribute(value)
        return spelled.removesuffix(" : i64") if isinstance(value, int) else spelled

    def _dense(self, value: Dense) -> str:
        element = value.element
        tensor = TensorType(element, value.shape)
        if not value.size:
            return f"dense<> : {tensor}"
        if (splat := value.splat()) is not None:
            return f"dense<{_spell_element(splat, element)}> : {tensor}"
        if self.elide_above is not None and value.size > self.elide_above:
            return f"dense_resource<__elided__> : {tensor}"
        array = value.array()
        if not any(array.strides):
            return f"dense<{_spell_element(array.flat[0], element)}> : {tensor}"
        if value.size <= _LONGEST_LISTED or element in (BOOL, STRING):
            return f"dense<{_spell_nested(array, element)}> : {tensor}"
        stored = array & (1 << NARROW_BITS[element]) - 1 if element in NARROW_BITS else array
        rows = np.ascontiguousarray(stored).reshape(-1, 1).view(np.uint8)
        if (rows[:_LONGEST_LISTED] == rows[0]).all() and (rows == rows[0]).all():
            return f"dense<{_spell_element(array.flat[0], element)}> : {tensor}"
        if not self.streams:
            return f"dense<{_spell_hex(rows.tobytes())}> : {tensor}"
        self.gaps.append(rows.reshape(-1))
        return f'dense<"0x{GAP}{len(self.gaps) - 1}{GAP}"> : {tensor}'


def _spell_nested(array: Array, element: ElementType) -> str:
    spell = _spell_nested if array.ndim > 1 else _spell_element
    return f"[{', '.join(spell(item, element) for item in array)}]"


def _spell_number(number: float, element: ElementType) -> str:
    with np.errstate(all="ignore"):
        return _spell_element(element.dtype.type(number), element)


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
    # Seven digits, as upstream prints, or more if those do not read back as the same number.
    exact = item if element is F64 else np.float32(item)
    usual = f"{float(exact):.6e}"
    if type(exact)(float(usual)) == exact:
        return usual
    return f"{float(exact):.{16 if element is F64 else 8}e}"
