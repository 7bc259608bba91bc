"""The clauses of StableHLO's custom forms. Each gives properties as the generic form has them."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tflower.dialects.stablehlo.windows import padding_of
from tflower.errors import quote
from tflower.formats.mlir.constants import LITERAL
from tflower.formats.mlir.numbers import BadNumber, numbers_of
from tflower.formats.mlir.scanner import IDENTIFIER, NUMBER, Scanner
from tflower.ir import Dense, ElementType
from tflower.ir.attributes import TypedArray, TypedInt, Verbatim
from tflower.ir.types import BOOL, I32, I64

if TYPE_CHECKING:
    from tflower.formats.mlir.parser import Parser

Reader = Callable[["Parser"], Any]
Clause = Callable[["Parser"], dict[str, Any]]

_ENUMS = {
    "comparison_direction": "EQ NE GE GT LE LT",
    "comparison_type": "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED",
    "fft_type": "FFT IFFT RFFT IRFFT",
    "precision": "DEFAULT HIGH HIGHEST",
    "rng_algorithm": "DEFAULT THREE_FRY PHILOX",
    "rng_distribution": "UNIFORM NORMAL",
}
_ALGORITHM_FIELDS = (
    "lhs_precision_type rhs_precision_type accumulation_type lhs_component_count "
    "rhs_component_count num_primitive_operations allow_imprecise_accumulation"
).split()
_FLOAT_FORMAT = re.compile(r"e([0-9]{1,9})m([0-9]{1,9})\b")
_LABEL = re.compile(r"\w+", re.ASCII)


def take_comma_before(scanner: Scanner, literal: str) -> bool:
    end = scanner.last_end
    if scanner.take(",") and scanner.sees(literal):
        return True
    scanner.advance_to(end)
    return False


def expect_key(scanner: Scanner, key: str) -> None:
    scanner.expect_word(key)
    scanner.expect("=")


def bare(name: str, read: Reader) -> Clause:
    return lambda parser: {name: read(parser)}


def keyed(key: str, name: str, read: Reader) -> Clause:
    """`, key = value`."""

    def clause(parser: Parser) -> dict[str, Any]:
        parser.scanner.expect(",")
        expect_key(parser.scanner, key)
        return {name: read(parser)}

    return clause


def optional(key: str, name: str, read: Reader) -> Clause:
    def clause(parser: Parser) -> dict[str, Any]:
        if not take_comma_before(parser.scanner, key):
            return {}
        expect_key(parser.scanner, key)
        return {name: read(parser)}

    return clause


def _number(scanner: Scanner, element: ElementType = I64) -> Any:
    start = scanner.at
    literal = scanner.need(*((LITERAL, "a boolean") if element is BOOL else (NUMBER, "an integer")))
    try:
        return numbers_of([literal], element).item()
    except BadNumber as problem:
        scanner.fail(str(problem), start)


def _numbers(scanner: Scanner, element: ElementType = I64) -> list[Any]:
    return scanner.bracketed("[", lambda: _number(scanner, element))


def boolean(parser: Parser) -> bool:
    return bool(_number(parser.scanner, BOOL))


def integer(parser: Parser) -> TypedInt:
    return TypedInt(_number(parser.scanner), I64)


def integers(parser: Parser) -> TypedArray:
    return TypedArray(I64, tuple(_numbers(parser.scanner)))


def string(parser: Parser) -> str:
    return parser.scanner.string()


def enum(kind: str) -> Reader:
    choices = _ENUMS[kind].split()

    def read(parser: Parser) -> Verbatim:
        scanner = parser.scanner
        if scanner.next_word() not in choices:
            scanner.fail_expecting(f"one of {', '.join(choices)}")
        return Verbatim(f"#stablehlo<{kind} {scanner.need(IDENTIFIER, 'a name')}>")

    return read


def comparison_direction(parser: Parser) -> dict[str, Any]:
    direction = enum("comparison_direction")(parser)
    parser.scanner.expect(",")
    return {"comparison_direction": direction}


def comparison_type(parser: Parser) -> dict[str, Any]:
    return {"compare_type": enum("comparison_type")(parser)} if parser.scanner.take(",") else {}


def iota_dimension(parser: Parser) -> dict[str, Any]:
    expect_key(parser.scanner, "dim")
    return {"iota_dimension": integer(parser)}


def tuple_index(parser: Parser) -> dict[str, Any]:
    parser.scanner.expect("[")
    index = TypedInt(_number(parser.scanner, I32), I32)
    parser.scanner.expect("]")
    return {"index": index}


def float_format(parser: Parser) -> dict[str, Any]:
    scanner = parser.scanner
    scanner.expect(",")
    expect_key(scanner, "format")
    bits = scanner.match(_FLOAT_FORMAT) or scanner.fail_expecting("a format such as e8m23")
    exponent, mantissa = (TypedInt(int(count), I32) for count in bits.groups())
    return {"exponent_bits": exponent, "mantissa_bits": mantissa}


def slice_ranges(parser: Parser) -> dict[str, Any]:
    scanner = parser.scanner

    def bounds() -> tuple[int, int, int]:
        start = _number(scanner)
        scanner.expect(":")
        return start, _number(scanner), _number(scanner) if scanner.take(":") else 1

    ranges = scanner.bracketed("[", bounds)
    return {
        name: TypedArray(I64, tuple(each[index] for each in ranges))
        for index, name in enumerate(("start_indices", "limit_indices", "strides"))
    }


def precisions(parser: Parser) -> tuple[Verbatim, ...]:
    return tuple(parser.scanner.bracketed("[", lambda: enum("precision")(parser)))


def dot_algorithm(parser: Parser) -> Verbatim:
    scanner = parser.scanner
    fields: list[str] = []
    for name in _ALGORITHM_FIELDS:
        scanner.expect("," if fields else "<")
        expect_key(scanner, name)
        fields.append(f"{name} = {scanner.need(_LABEL, 'a value')}")
    scanner.expect(">")
    return Verbatim(f"#stablehlo.dot_algorithm<{', '.join(fields)}>")


def dot_dimensions(parser: Parser) -> dict[str, Any]:
    scanner = parser.scanner
    fields: dict[str, list[int]] = {}
    scanner.expect(",")
    for role in ("batching", "contracting") if scanner.sees("batching") else ("contracting",):
        if fields:
            scanner.expect(",")
        expect_key(scanner, f"{role}_dims")
        fields[f"lhs_{role}_dimensions"] = _numbers(scanner)
        scanner.expect_word("x")
        fields[f"rhs_{role}_dimensions"] = _numbers(scanner)
    listed = ", ".join(f"{name} = {axes}" for name, axes in fields.items() if axes)
    return {"dot_dimension_numbers": Verbatim(f"#stablehlo.dot<{listed}>")}


def _layout(scanner: Scanner, letters: str) -> str:
    start = scanner.at
    labels = scanner.bracketed("[", lambda: scanner.need(_LABEL, "a dimension"))
    if sorted(labels) != sorted([*letters, *map(str, range(len(labels) - 2))]):
        wanted = f"{letters[0]}, {letters[1]} and the spatial dimensions from 0 on"
        scanner.fail(f"this layout must list {wanted}, each once", start)
    return f"[{', '.join(labels)}]"


def convolution_dimensions(parser: Parser) -> dict[str, Any]:
    scanner = parser.scanner
    expect_key(scanner, "dim_numbers")
    lhs = _layout(scanner, "bf")
    scanner.expect_word("x")
    rhs = _layout(scanner, "io")
    scanner.expect("->")
    return {
        "dimension_numbers": Verbatim(f"#stablehlo.conv<{lhs}x{rhs}->{_layout(scanner, 'bf')}>")
    }


def _padding(parser: Parser) -> Dense:
    scanner, start = parser.scanner, parser.scanner.at
    pairs = scanner.bracketed("[", lambda: _numbers(scanner))
    if any(len(pair) != 2 for pair in pairs):
        scanner.fail("each dimension's padding must be a pair, [low, high]", start)
    return padding_of([(low, high) for low, high in pairs])


_WINDOW: dict[str, tuple[str, Reader]] = {
    "stride": ("window_strides", integers),
    "pad": ("padding", _padding),
    "lhs_dilate": ("lhs_dilation", integers),
    "rhs_dilate": ("rhs_dilation", integers),
    "reverse": ("window_reversal", lambda p: TypedArray(BOOL, tuple(_numbers(p.scanner, BOOL)))),
}


def convolution_window(parser: Parser) -> dict[str, Any]:
    scanner, found = parser.scanner, {}
    scanner.expect(",")
    expect_key(scanner, "window")
    scanner.expect("{")
    while not scanner.sees("}"):
        if (key := scanner.next_word()) not in _WINDOW:
            scanner.fail_expecting(f"one of {', '.join(_WINDOW)}")
        name, read = _WINDOW[key]
        if name in found:
            scanner.fail(f"{quote(key)} is given twice")
        expect_key(scanner, key)
        found[name] = read(parser)
        if not scanner.take(","):
            break
    scanner.expect("}")
    return found
