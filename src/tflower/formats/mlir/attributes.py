"""Parsing attributes. One that we have no model of is kept as it is written."""

import re
from typing import Any

from tflower.errors import quote
from tflower.formats.mlir.aliases import Aliases
from tflower.formats.mlir.constants import LITERAL, parse_dense
from tflower.formats.mlir.numbers import BadNumber, numbers_of
from tflower.formats.mlir.scanner import IDENTIFIER, NUMBER, Scanner
from tflower.formats.mlir.types import TypeParser, whole_type
from tflower.ir import ElementType, TensorType
from tflower.ir.attributes import (
    UNIT,
    Dictionary,
    OpaqueBytes,
    Symbol,
    TypedArray,
    TypedFloat,
    TypedInt,
    Verbatim,
)
from tflower.ir.types import BOOL, F64, I64, UNTYPED, Kind

_DIALECT_ATTRIBUTE = re.compile(r"#[A-Za-z_][\w$.]*", re.ASCII)
_BYTES = re.compile(r"#tfl<\s*const_bytes\s*:")
_SHAPE = re.compile(r"#tf(?:_type)?\.shape<")
_SYMBOL_NAME = re.compile(r"[\w$.-]+", re.ASCII)
_WORDS = {"true": True, "false": False, "unit": UNIT}
_BRACKETED = ("affine_map", "affine_set", "dense_resource", "distinct", "loc", "sparse", "strided")


class AttributeParser:
    def __init__(self, scanner: Scanner, aliases: Aliases, types: TypeParser) -> None:
        self.scanner = scanner
        self.aliases = aliases
        self.types = types

    def dictionary(self) -> dict[str, Any]:
        scanner, entries = self.scanner, {}

        def entry() -> None:
            start = scanner.at
            name = scanner.string() if scanner.sees('"') else scanner.need(IDENTIFIER, "a name")
            if name in entries:
                scanner.fail(f"the attribute {quote(name)} is given twice", start)
            entries[name] = self.attribute() if scanner.take("=") else UNIT

        scanner.bracketed("{", entry)
        return entries

    def optional_dictionary(self) -> dict[str, Any]:
        return self.dictionary() if self.scanner.sees("{") else {}

    def symbol(self) -> Symbol:
        scanner = self.scanner
        scanner.expect("@")
        return Symbol(
            scanner.string() if scanner.sees('"') else scanner.need(_SYMBOL_NAME, "a name")
        )

    def attribute(self) -> Any:
        scanner, start = self.scanner, self.scanner.at
        if scanner.sees('"'):
            text = scanner.string()
            return self._with_type(start) if scanner.sees(":") else text
        if scanner.sees("["):
            return tuple(scanner.bracketed("[", self.attribute))
        if scanner.sees("{"):
            return Dictionary(self.dictionary())
        if scanner.sees("@"):
            return self._reference()
        if scanner.sees("#"):
            return self._dialect_attribute()
        if number := scanner.match(NUMBER):
            return self._number(number[0], start)
        word = scanner.next_word()
        if word in _WORDS:
            scanner.take(word)
            return _WORDS[word]
        if word == "dense":
            return parse_dense(scanner, self.types)
        if word in ("array", "opaque"):
            return self._array() if word == "array" else self._opaque()
        if word in _BRACKETED:
            scanner.take(word)
            while scanner.sees(("<", "(", "[")):
                scanner.skip_brackets()
            return self._with_type(start)
        return (
            self.types.any_type() if self.types.sees_type() else scanner.fail_expecting("a value")
        )

    def _with_type(self, start: int) -> Verbatim:
        tensor = self.types.value_type() if self.scanner.take(":") else None
        return Verbatim(self.scanner.since(start), tensor)

    def _reference(self) -> Symbol | Verbatim:
        start, outermost = self.scanner.at, self.symbol()
        if not self.scanner.sees("::"):
            return outermost
        while self.scanner.take("::"):
            self.symbol()
        return Verbatim(self.scanner.since(start))

    def _numbers(self, literals: list[str], element: ElementType, start: int) -> list[Any]:
        try:
            values = numbers_of(literals, element)
        except BadNumber as problem:
            self.scanner.fail(str(problem), start)
        return list((values.astype(float) if element.is_float else values).tolist())

    def _number(self, literal: str, start: int) -> Any:
        element = F64 if "." in literal else I64
        if self.scanner.take(":"):
            element = self.types.element_type()
        if not _is_real(element):
            return Verbatim(f"{literal} : {element}", whole_type(element))
        (value,) = self._numbers([literal], element, start)
        if element.is_float:
            return TypedFloat(value, element)
        return value if element is BOOL else TypedInt(value, element)

    def _array(self) -> TypedArray:
        scanner, start = self.scanner, self.scanner.at
        scanner.expect("array")
        scanner.expect("<")
        element = self.types.element_type()
        if not _is_real(element):
            scanner.fail(f"an array cannot hold {element}", start)
        has_items = scanner.take(":")
        literals = scanner.items(lambda: scanner.need(LITERAL, "a number")) if has_items else []
        scanner.expect(">")
        return TypedArray(element, tuple(self._numbers(literals, element, start)))

    def _opaque(self) -> OpaqueBytes:
        scanner = self.scanner
        scanner.expect("opaque")
        scanner.expect("<")
        dialect = scanner.string()
        scanner.expect(",")
        data = scanner.hex_string()
        scanner.expect(">")
        scanner.expect(":")
        return OpaqueBytes(dialect, data, self.types.value_type())

    def _dialect_attribute(self) -> Any:
        scanner, start = self.scanner, self.scanner.at
        if (aliased := self.aliases.take_use()) is not None:
            return aliased
        if scanner.match(_BYTES):
            data = scanner.hex_string()
            scanner.expect(">")
            return data
        if scanner.match(_SHAPE):
            return self._shape()
        scanner.need(_DIALECT_ATTRIBUTE, "a value")
        if scanner.touches("<"):
            scanner.skip_brackets()
        return self._with_type(start)

    def _shape(self) -> TensorType:
        """`#tf_type.shape<2x?>`, as a type without an element type."""
        scanner, shape = self.scanner, None
        if not scanner.take("*"):
            shape = self.types.sizes() or ()
            if shape or not scanner.sees(">"):
                shape = (*shape, None if scanner.take("?") else scanner.natural())
        scanner.expect(">")
        return TensorType(UNTYPED, shape)


def _is_real(element: ElementType) -> bool:
    return element.is_number and element.kind is not Kind.COMPLEX
