"""Parsing types. One that we have no model of is kept as it is spelt."""

import math
import re
from typing import Any

from tflower.formats.mlir.aliases import Aliases
from tflower.formats.mlir.scanner import IDENTIFIER, NUMBER, Scanner
from tflower.ir import ElementType, TensorType
from tflower.ir import types as t
from tflower.ir.sizes import LARGEST_SIZE
from tflower.kernels.checks import HIGHEST_RANK

_SIZE = re.compile(r"(\?|[0-9]+)\s*x")
_PLAIN_TENSOR = re.compile(r"tensor<[\w?*]{1,80}>", re.ASCII)
_UNRANKED = re.compile(r"\*\s*x")
_SCALAR = re.compile(r"[su]?i[0-9]+|f[0-9]+(?:E[0-9A-Z]+)?|bf16|tf32|index")
_CONTAINERS = ("complex", "memref", "tuple", "vector")
_DIALECT_TYPE = re.compile(r"![A-Za-z_][\w$.]*", re.ASCII)
_STORAGE = {name.replace("ui", "u"): e for name, e in t.BY_NAME.items() if e.is_integer} | {
    name: e for name, e in t.BY_NAME.items() if e.is_integer
}
_REFERENCED = {
    **{e.numpy_name: e for e in (t.BOOL, t.I8, t.I16, t.I32, t.I64, t.U8, t.U16, t.U32, t.U64)},
    **{e.numpy_name: e for e in (t.BF16, t.C64, t.C128)},
    **{"half": t.F16, "f32": t.F32, "f64": t.F64, "string": t.STRING, "variant": t.VARIANT},
    "resource": t.resource_type(None),
}
_REFERENCES = {f"!tf_type.{name}ref": element for name, element in _REFERENCED.items()}

FunctionType = tuple[list[TensorType], list[TensorType]]


def whole_type(element: ElementType) -> TensorType:
    """The type of a value that is an `element` itself, and no tensor of them."""
    return TensorType(element if element is t.ABSENT else t.foreign_type(element.name, False), ())


def spell_function_type(inputs: list[TensorType], results: list[TensorType]) -> str:
    return f"({', '.join(map(repr, inputs))}) -> {spell_results(results)}"


def signature_of(inputs: list[TensorType], results: list[TensorType]) -> t.Signature:
    return t.signature_type(spell_function_type(inputs, results), tuple(inputs), tuple(results))


def spell_results(types: list[TensorType]) -> str:
    listed = ", ".join(map(repr, types))
    return listed if len(types) == 1 and not listed.startswith("(") else f"({listed})"


class TypeParser:
    def __init__(self, scanner: Scanner, aliases: Aliases) -> None:
        self.scanner = scanner
        self.aliases = aliases
        self._seen: dict[str, TensorType] = {}

    def sees_type(self) -> bool:
        word = self.scanner.next_word()
        is_named = word in ("tensor", "none", *_CONTAINERS) or _SCALAR.fullmatch(word)
        return bool(is_named) or self.scanner.sees(("!", "("))

    def value_type(self) -> TensorType:
        scanner = self.scanner
        plain = _PLAIN_TENSOR.match(scanner.text, scanner.at)
        if plain and plain[0] in self._seen:  # Most of a text is the same few types.
            scanner.advance_to(plain.end())
            return self._seen[plain[0]]
        parsed = self.any_type()
        tensor = parsed if isinstance(parsed, TensorType) else whole_type(parsed)
        if plain:
            self._seen[plain[0]] = tensor
        return tensor

    def function_type(self) -> FunctionType:
        inputs = self.scanner.bracketed("(", self.value_type)
        self.scanner.expect("->")
        return inputs, self.result_types()

    def result_types(self) -> list[TensorType]:
        scanner = self.scanner
        return scanner.bracketed("(", self.value_type) if scanner.sees("(") else [self.value_type()]

    def any_type(self) -> TensorType | ElementType:
        scanner, start = self.scanner, self.scanner.at
        if scanner.take_word("tensor"):
            with scanner.nested():
                return self._tensor(start)
        if scanner.sees("("):
            with scanner.nested():
                return signature_of(*self.function_type())
        if scanner.sees("!"):
            aliased: TensorType | ElementType | None = self.aliases.take_use()
            return aliased or self._dialect_type()
        if not self.sees_type():
            scanner.fail_expecting("a type")
        if scanner.need(IDENTIFIER, "a type") in _CONTAINERS:
            if not scanner.sees("<"):
                scanner.fail_expecting("'<'")
            scanner.skip_brackets()
        name = scanner.since(start)
        return t.BY_NAME.get("".join(name.split())) or t.foreign_type(name)

    def element_type(self) -> ElementType:
        start = self.scanner.at
        element = self.any_type()
        if isinstance(element, TensorType) or not element.in_tensor:
            self.scanner.fail(f"there are no elements of type {element}", start)
        return element

    def sizes(self) -> tuple[int | None, ...] | None:
        """The sizes that come next, each followed by `x`."""
        scanner, start = self.scanner, self.scanner.at
        if scanner.match(_UNRANKED):
            return None
        sizes: list[int | None] = []
        while size := scanner.match(_SIZE):
            if size[1] != "?" and (len(size[1]) > 19 or int(size[1]) > LARGEST_SIZE):
                scanner.fail("this size does not fit in 64 bits", size.start())
            if len(sizes) == HIGHEST_RANK:
                scanner.fail(f"this rank is above the limit of {HIGHEST_RANK}", start)
            sizes.append(None if size[1] == "?" else int(size[1]))
        return tuple(sizes)

    def _tensor(self, start: int) -> TensorType | ElementType:
        scanner = self.scanner
        bracket = scanner.at
        scanner.expect("<")
        shape, element = self.sizes(), self.element_type()
        if scanner.sees(","):  # An encoding, which may change what the elements mean.
            scanner.advance_to(bracket)
            scanner.skip_brackets()
            return t.foreign_type(scanner.since(start))
        scanner.expect(">")
        return TensorType(element, shape)

    def _dialect_type(self) -> ElementType:
        scanner, start = self.scanner, self.scanner.at
        name = scanner.need(_DIALECT_TYPE, "a type")
        name = name.replace("!tf.", "!tf_type.")  # As TensorFlow wrote it before 2.7.
        if not scanner.touches("<"):
            if name in _REFERENCES:
                return t.reference_type(name, _REFERENCES[name])
            return t.resource_type(None) if name == "!tf_type.resource" else _named(name)
        bracket = scanner.at
        if name == "!tf_type.resource":
            held = scanner.bracketed("<", self.any_type)
            if len(held) == 1 and isinstance(held[0], TensorType):
                return t.resource_type(held[0])
            return t.foreign_type(f"{name}<{', '.join(map(repr, held))}>")
        if name == "!quant.uniform":
            with scanner.nested():
                if quantization := self._quantization():
                    return t.quantized_type(quantization)
        scanner.advance_to(bracket)
        scanner.skip_brackets()
        return t.foreign_type(scanner.since(start).replace("!tf.", "!tf_type.", 1))

    def _quantization(self) -> t.Quantization | None:
        """`<i8<-127:127>:f32:0, {0.5:3, 0.25}>`; None if no array holds its storage type."""
        scanner = self.scanner
        scanner.expect("<")
        storage = _STORAGE.get(scanner.need(IDENTIFIER, "a storage type"))
        if storage is None:
            return None
        storage_range = None
        if scanner.take("<"):
            storage_range = self._pair()
            scanner.expect(">")
        scanner.expect(":")
        expressed = self.element_type()
        blocks: list[tuple[int, int]] = []
        if scanner.take(":"):
            by_blocks = scanner.sees("{")
            blocks = scanner.bracketed("{", self._pair) if by_blocks else [(self._integer(), 1)]
        scanner.expect(",")
        start = scanner.at
        grid, parameters = self._parameters()
        if bool(grid) != bool(blocks):
            scanner.fail(
                "a quantized type has a list of scales if, and only if, it has axes", start
            )
        scanner.expect(">")
        scales, zero_points = zip(*parameters, strict=True)
        grid = grid if len(grid) > 1 else ()
        return t.Quantization(
            storage, expressed, scales, zero_points, tuple(blocks), grid, storage_range
        )

    def _parameters(self) -> tuple[tuple[int, ...], list[tuple[float, int]]]:
        """The lengths of the nested lists, and the scale and zero point of each item."""
        scanner, start = self.scanner, self.scanner.at
        if not scanner.sees("{"):
            return (), [(self._scale(), self._integer() if scanner.take(":") else 0)]
        parts: list[Any] = scanner.bracketed("{", self._parameters)
        if len({grid for grid, _ in parts}) != 1:
            scanner.fail("these lists of scales must be equally long, and not empty", start)
        return (len(parts), *parts[0][0]), [item for _, items in parts for item in items]

    def _scale(self) -> float:
        start = self.scanner.at
        literal = self.scanner.need(NUMBER, "a scale")
        if "x" in literal or not 0 <= float(literal) < math.inf:
            self.scanner.fail("a scale must be a finite decimal number, and not negative", start)
        return float(literal)

    def _integer(self) -> int:
        return -self.scanner.natural() if self.scanner.take("-") else self.scanner.natural()

    def _pair(self) -> tuple[int, int]:
        first = self._integer()
        self.scanner.expect(":")
        return first, self._integer()


def _named(name: str) -> ElementType:
    return t.BY_NAME.get(name) or t.foreign_type(name)
