"""Printing IR: functions in their custom form, and every other op in the generic one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tflower.dialects import func
from tflower.formats.mlir.attributes import (
    spell_attribute,
    spell_location,
    spell_string,
    spell_symbol,
)
from tflower.ir import Module, Operation, Region, Value


def print_module(module: Module, locations: bool = False, elide_above: int | None = None) -> str:
    """Constants of more than `elide_above` elements are left out, and so never computed."""
    printer = _Printer(locations, elide_above)
    for function in module.body:
        printer.function(function)
    return "\n".join(["module {", *printer.lines, "}", ""])


def _types(values: Iterable[Value]) -> str:
    return ", ".join(repr(value.type) for value in values)


def _result_types(values: Sequence[Value]) -> str:
    return _types(values) if len(values) == 1 else f"({_types(values)})"


class _Printer:
    def __init__(self, locations: bool, elide_above: int | None) -> None:
        self.locations = locations
        self.elide_above = elide_above
        self.lines: list[str] = []
        self.names: dict[Value, str] = {}
        self.counts = {"%arg": 0, "%": 0}

    def function(self, op: Operation) -> None:
        self.names, self.counts = {}, dict.fromkeys(self.counts, 0)
        (body,) = op.regions
        visibility = "" if func.is_entry(op) else "private "
        line = (
            f"  func.func {visibility}{spell_symbol(op.attrs['sym_name'])}({self._arguments(body)})"
        )
        if body.yielded:
            line += f" -> {_result_types(body.yielded)}"
        attrs = {f"tflower.{k}": v for k, v in op.attrs.items() if v and k != "sym_name"}
        if attrs:
            line += f" attributes{self._attributes(op, attrs)}"
        self.lines.append(line + " {")
        for nested in body:
            self._op(nested, "    ")
        self.lines.append("  }")

    def _next_name(self, prefix: str) -> str:
        self.counts[prefix] += 1
        return f"{prefix}{self.counts[prefix] - 1}"

    def _arguments(self, region: Region) -> str:
        self.names |= {value: self._next_name("%arg") for value in region.arguments}
        return ", ".join(f"{self.names[value]}: {value.type}" for value in region.arguments)

    def _results(self, results: list[Value]) -> str:
        if not results:
            return ""
        name = self._next_name("%")
        if len(results) == 1:
            self.names[results[0]] = name
            return f"{name} = "
        self.names |= {result: f"{name}#{index}" for index, result in enumerate(results)}
        return f"{name}:{len(results)} = "

    def _op(self, op: Operation, indent: str) -> None:
        operands = ", ".join(self.names[operand] for operand in op.operands)
        line = f"{indent}{self._results(op.results)}{spell_string(op.definition.name)}({operands})"
        for region in op.regions:
            self.lines.append(line + (" ({" if region is op.regions[0] else ", {"))
            if region.arguments:
                self.lines.append(f"{indent}^bb0({self._arguments(region)}):")
            for nested in region:
                self._op(nested, indent + "  ")
            line = indent + ("})" if region is op.regions[-1] else "}")
        line += f"{self._attributes(op, op.attrs)} : ({_types(op.operands)})"
        line += f" -> {_result_types(op.results)}"
        self.lines.append(f"{line} loc({spell_location(op.location)})" if self.locations else line)

    def _attributes(self, op: Operation, attrs: Mapping[str, Any]) -> str:
        integers = op.definition.dialect.integer_attributes
        spelled = {
            name: spell_symbol(value)
            if op.definition is func.call
            else spell_attribute(value, integers, self.elide_above)
            for name, value in sorted(attrs.items())
        }
        return f" {{{', '.join(f'{k} = {v}' for k, v in spelled.items())}}}" if spelled else ""
