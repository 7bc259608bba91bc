"""Printing IR as MLIR text."""

from binascii import hexlify
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

from tflower.dialects import func
from tflower.formats.mlir.aliases import needed_by
from tflower.formats.mlir.custom_forms import TFL_BINARY
from tflower.formats.mlir.operations import function_type_of, shown_attributes
from tflower.formats.mlir.parser import RESOURCES
from tflower.formats.mlir.spelling import GAP, Speller, spell_location, spell_string, spell_symbol
from tflower.formats.mlir.types import spell_function_type, spell_results
from tflower.ir import Array, Dense, Module, Operation, Region, TensorType, Value
from tflower.ir.attributes import Dictionary, Symbol

_INDENT = "  "
_HEX_PIECE = 1 << 17


class _Style(NamedTuple):
    locations: bool
    generic: bool
    short_binary: frozenset[str]


def print_module(
    module: Module, locations: bool = False, elide_above: int | None = None, generic: bool = False
) -> str:
    """Constants of more than `elide_above` elements are left out, and so never computed."""
    style = _Style(locations, generic, TFL_BINARY)
    return "".join(_lines(module, style, Speller(elide_above)))


def write_mlir(module: Module, file: BinaryIO) -> None:
    """With the names of nodes as locations, and readable by tools that lack the `tfl` dialect."""
    style = _Style(locations=True, generic=False, short_binary=frozenset())
    speller = Speller(streams=True)
    for line in _lines(module, style, speller):
        for place, part in enumerate(line.split(GAP)):
            if place % 2:
                _write_hex(speller.gaps[int(part)], file)
            else:
                file.write(part.encode())
        speller.gaps.clear()


def _write_hex(data: Array, file: BinaryIO) -> None:
    """A piece at a time: the text of a whole tensor is twice its size, in every copy."""
    for start in range(0, len(data), _HEX_PIECE):
        file.write(hexlify(data[start : start + _HEX_PIECE].data).upper())


def _lines(module: Module, style: _Style, speller: Speller) -> Iterator[str]:
    """The text a line at a time, so that only one constant is in memory at once."""
    if module.aliases:
        # Definitions come first, so a draft without the weights tells which are in use.
        draft = _Printer(style, Speller(elide_above=0)).module(module)
        for name, text in needed_by(draft, module.aliases).items():
            yield f"{name} = {text}\n"
    for line in _Printer(style, speller).module(module):
        yield line + "\n"
    if RESOURCES in module.aliases:
        yield module.aliases[RESOURCES] + "\n"


def _types(values: Iterable[Value]) -> list[TensorType]:
    return [value.written_type for value in values]


class _Printer:
    def __init__(self, style: _Style, speller: Speller) -> None:
        self.style = style
        self.speller = speller
        self.names: dict[Value, str] = {}
        self.counts = {"%arg": 0, "%": 0, "%cst": 0}
        self.plain_bodies: set[Region] = set()

    def module(self, module: Module) -> Iterator[str]:
        attributes = dict(module.attrs)
        name = attributes.pop("sym_name") if isinstance(attributes.get("sym_name"), str) else None
        if self.style.generic:
            properties = {} if name is None else {"sym_name": name}
            yield f'"builtin.module"(){self._dictionary(properties, "<", ">")} ({{'
        else:
            label = "" if name is None else f" {spell_symbol(name)}"
            yield f"module{label}{self._dictionary(attributes, 'attributes ')} {{"
        if self.style.generic and not module.body.first:
            yield "^bb0:"
        for op in module.body:
            yield from self._op(op, _INDENT)
        yield f"}}){self._dictionary(attributes)} : () -> ()" if self.style.generic else "}"

    def _dictionary(self, entries: Mapping[str, Any], before: str = "", after: str = "") -> str:
        return f" {before}{self.speller.dictionary(entries)}{after}" if entries else ""

    def _next_name(self, prefix: str) -> str:
        number = self.counts[prefix]
        self.counts[prefix] += 1
        if prefix == "%cst":
            return f"%cst_{number - 1}" if number else prefix
        return f"{prefix}{number}"

    def _arguments(self, region: Region, attributes: Sequence[Mapping[str, Any]] = ()) -> str:
        self.names |= {value: self._next_name("%arg") for value in region.arguments}
        return ", ".join(
            f"{self.names[value]}: {value.written_type}{self._dictionary(given)}"
            for value, given in zip(
                region.arguments, attributes or [{}] * len(region.arguments), strict=True
            )
        )

    def _results(self, results: list[Value], prefix: str = "%") -> str:
        if not results:
            return ""
        name = self._next_name(prefix)
        if len(results) == 1:
            self.names[results[0]] = name
            return f"{name} = "
        self.names |= {result: f"{name}#{index}" for index, result in enumerate(results)}
        return f"{name}:{len(results)} = "

    def _op(self, op: Operation, indent: str) -> Iterator[str]:
        properties, attributes = shown_attributes(op)
        location = f" loc({spell_location(op.location)})" if self.style.locations else ""
        outer = self.counts
        if op.definition.name == "func.func" and not op.results:
            self.counts = dict.fromkeys(outer, 0)
        if not self.style.generic and _has_plain_signature(op, properties):
            yield from self._function(op, properties, attributes, indent, location)
        elif not self.style.generic and (line := self._custom_form(op, properties, attributes)):
            yield indent + line + location
        else:
            yield from self._generic_form(op, properties, attributes, indent, location)
        self.counts = outer

    def _function(
        self,
        op: Operation,
        properties: dict[str, Any],
        attributes: dict[str, Any],
        indent: str,
        location: str,
    ) -> Iterator[str]:
        visibility = properties.get("sym_visibility")
        line = f"{indent}func.func {visibility + ' ' if visibility else ''}"
        line += spell_symbol(properties["sym_name"])
        (body,) = op.regions
        if not body.first:
            signature = properties["function_type"].name.removesuffix(" -> ()")
            yield f"{line}{signature}{self._dictionary(attributes, 'attributes ')}{location}"
            return
        line += f"({self._arguments(body, properties.get('arg_attrs', ()))})"
        if "res_attrs" in properties:
            pairs = zip(_types(body.yielded), properties["res_attrs"], strict=True)
            line += f" -> ({', '.join(f'{t}{self._dictionary(given)}' for t, given in pairs)})"
        elif body.yielded:
            line += f" -> {spell_results(_types(body.yielded))}"
        yield f"{line}{self._dictionary(attributes, 'attributes ')} {{"
        self.plain_bodies.add(body)
        for nested in body:
            yield from self._op(nested, indent + _INDENT)
        yield f"{indent}}}{location}"

    def _custom_form(
        self, op: Operation, properties: dict[str, Any], attributes: dict[str, Any]
    ) -> str | None:
        """None if the op has no custom form, or is too malformed for it."""
        if op.regions:
            return None
        name, inputs, results = op.definition.name, _types(op.operands), _types(op.results)
        operands = ", ".join(self.names[operand] for operand in op.operands)
        others = self._dictionary(attributes)
        # Upstream drops the prefix only directly inside a function that is in its custom form.
        prefix = "" if op.parent in self.plain_bodies else "func."
        if op.definition is func.return_ and not results:
            listed = f" {operands} : {', '.join(map(repr, inputs))}" if inputs else ""
            return f"{prefix}return{others}{listed}"
        if op.definition is func.call and isinstance(callee := properties.get("callee"), Symbol):
            call = f"{self._results(op.results)}{prefix}call {spell_symbol(callee)}({operands})"
            return f"{call}{others} : {spell_function_type(inputs, results)}"
        if name == "arith.constant" and isinstance(value := properties.get("value"), Dense):
            if inputs or results != [TensorType(value.element, value.shape)]:
                return None
            spelled = self.speller.attribute(value)
            return f"{self._results(op.results, '%cst')}{name}{others} {spelled}"
        if name not in self.style.short_binary or len(inputs) != 2 or len(results) != 1:
            return None
        start = f"{self._results(op.results)}{name}"
        if set(inputs) == set(results):
            return f"{start} {operands}{self._dictionary(attributes | properties)} : {results[0]}"
        start += f"({operands}){self._dictionary(properties, '<', '>')}"
        return f"{start}{others} : {spell_function_type(inputs, results)}"

    def _generic_form(
        self,
        op: Operation,
        properties: dict[str, Any],
        attributes: dict[str, Any],
        indent: str,
        location: str,
    ) -> Iterator[str]:
        operands = ", ".join(self.names[operand] for operand in op.operands)
        line = f"{indent}{self._results(op.results)}{spell_string(op.definition.name)}({operands})"
        line += self._dictionary(properties, "<", ">")
        regions = op.regions or [Region() for _ in range(op.definition.semantics.unused_regions)]
        for region in regions:
            yield line + (" ({" if region is regions[0] else ", {")
            if region.arguments:
                yield f"{indent}^bb0({self._arguments(region)}):"
            for nested in region:
                yield from self._op(nested, indent + _INDENT)
            line = indent + ("})" if region is regions[-1] else "}")
        signature = spell_function_type(_types(op.operands), _types(op.results))
        yield f"{line}{self._dictionary(attributes)} : {signature}{location}"


def _has_plain_signature(op: Operation, properties: Mapping[str, Any]) -> bool:
    """Whether `op` is a function, and one whose custom form would lose nothing."""
    if op.definition.name != "func.func" or op.operands or op.results or len(op.regions) != 1:
        return False
    (body,) = op.regions
    visibility = properties.get("sym_visibility", "private")
    if type(properties.get("sym_name")) is not str or visibility not in ("private", "nested"):
        return False
    if not body.first:
        is_function = getattr(properties.get("function_type"), "name", "").startswith("(")
        others = properties.keys() - {"sym_name", "sym_visibility", "function_type"}
        return is_function and not (others or body.arguments)
    return properties["function_type"] is function_type_of(body) and all(
        _is_one_dictionary_each(properties[name], values)
        for name, values in (("arg_attrs", body.arguments), ("res_attrs", body.yielded))
        if name in properties
    )


def _is_one_dictionary_each(given: Any, values: Sequence[Value]) -> bool:
    is_list = isinstance(given, tuple) and len(given) == len(values) and any(given)
    return is_list and all(isinstance(item, Dictionary) for item in given)
