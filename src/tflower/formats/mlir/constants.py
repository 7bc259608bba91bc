"""Parsing `dense<...> : type`."""

import math
import re
from typing import Any

import numpy as np

from tflower.formats.mlir.numbers import BadNumber, numbers_of, wrapped
from tflower.formats.mlir.scanner import NUMBER, Scanner
from tflower.formats.mlir.types import TypeParser
from tflower.ir import Array, Dense, ElementType, dense
from tflower.ir.attributes import Verbatim
from tflower.ir.types import BOOL, C64, F32, F64, NARROW_BITS, STRING, Kind

MOST_ELEMENTS = 1 << 48

LITERAL = re.compile(f"true|false|{NUMBER.pattern}")
_ROW = re.compile(rf"\[\s*+(?:{LITERAL.pattern})(?:\s*+,\s*+(?:{LITERAL.pattern}))*+\s*+\]")


def parse_dense(scanner: Scanner, types: TypeParser) -> Dense | Verbatim:
    """The type comes last, and says how to read the elements. So they are passed over first."""
    start = scanner.at
    scanner.expect("dense")
    bracket = scanner.at
    if not scanner.sees("<"):
        scanner.fail_expecting("'<'")
    scanner.skip_brackets()
    scanner.expect(":")
    type_start = scanner.at
    element, shape = tensor = types.value_type()
    if not (element.is_number or element is STRING):
        return Verbatim(scanner.since(start), tensor)
    sizes = tuple(size for size in shape or () if size is not None)
    if sizes != shape:
        scanner.fail("a constant's shape must be static", type_start)
    if math.prod(filter(None, sizes)) > MOST_ELEMENTS:
        scanner.fail(f"a constant may have at most {MOST_ELEMENTS:,} elements", type_start)
    end = scanner.last_end
    scanner.advance_to(bracket + 1)
    try:
        array = _elements(scanner, element, sizes)
    except BadNumber as problem:
        scanner.fail(str(problem), start)
    scanner.expect(">")
    scanner.advance_to(end)
    return dense(array, element)


def _elements(scanner: Scanner, element: ElementType, shape: tuple[int, ...]) -> Array:
    start, count = scanner.at, math.prod(shape)
    if scanner.sees('"') and element is not STRING:
        values = _from_bytes(scanner.hex_string(), element, count)
        if values is None:
            scanner.fail(f"these bytes are neither one nor {count} elements of {element}", start)
        return values.reshape(shape) if len(values) == count else np.broadcast_to(values[0], shape)
    literals: list[Any] = []
    found = (0,) if scanner.sees(">") else _nested(scanner, element, literals)
    is_empty = not count and found in ((0,), shape[: len(found)]) and 0 in found
    if found and found != shape and not is_empty:
        scanner.fail(f"these elements have the shape {list(found)}, not {list(shape)}", start)
    if element is STRING:
        values = np.array(literals, object)
    elif element.kind is Kind.COMPLEX:
        values = numbers_of(literals, F32 if element is C64 else F64).view(element.dtype)
    else:
        values = numbers_of(literals, element)
    return values.reshape(shape) if found else np.broadcast_to(values.reshape(()), shape)


def _from_bytes(data: bytes, element: ElementType, count: int) -> Array | None:
    raw = np.frombuffer(data, np.uint8)
    if element is BOOL:
        # MLIR has written booleans both as bytes and as bits, with 0xFF for a splat of true.
        if len(data) == count or data in (b"\x00", b"\xff"):
            truths: Array = raw != 0
            return truths
        is_packed = len(data) == -(-count // 8)
        return np.unpackbits(raw, count=count, bitorder="little").view(bool) if is_packed else None
    if len(data) not in (element.dtype.itemsize * n for n in (1, count)):
        return None
    values = raw.view(element.dtype)
    return wrapped(values, element) if element in NARROW_BITS else values


def _nested(scanner: Scanner, element: ElementType, literals: list[Any]) -> tuple[int, ...]:
    """Append the elements that come next to `literals`, and give their shape."""
    start = scanner.at
    is_complex = element.kind is Kind.COMPLEX
    if not (is_complex or element is STRING) and (row := scanner.match(_ROW)):
        found = LITERAL.findall(row[0])
        literals += found
        return (len(found),)
    if scanner.sees("["):
        shapes = scanner.bracketed("[", lambda: _nested(scanner, element, literals))
        if len(set(shapes)) > 1:
            scanner.fail("the items of this list have different shapes", start)
        return (len(shapes), *(shapes[0] if shapes else ()))
    if element is STRING:
        literals.append(scanner.byte_string())
    elif is_complex:
        parts = scanner.bracketed("(", lambda: scanner.need(NUMBER, "a number"))
        if len(parts) != 2:
            scanner.fail("a complex number has two parts", start)
        literals += parts
    else:
        literals.append(scanner.need(LITERAL, "a number"))
    return ()
