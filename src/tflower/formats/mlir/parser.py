"""Parsing MLIR text into a module: ops, regions and the names of values."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import tflower.dialects.stablehlo
import tflower.dialects.tf
import tflower.dialects.tfl  # noqa: F401  (so that their ops are known)
from tflower.errors import quote
from tflower.formats.mlir.aliases import ALIAS, Aliases
from tflower.formats.mlir.attributes import AttributeParser
from tflower.formats.mlir.custom_forms import SHORT_NAMES, custom_form
from tflower.formats.mlir.locations import LocationParser
from tflower.formats.mlir.operations import OpText, make_op
from tflower.formats.mlir.scanner import IDENTIFIER, Scanner
from tflower.formats.mlir.types import TypeParser
from tflower.ir import Location, Module, Operation, Region, TensorType, Value
from tflower.ir.attributes import Verbatim
from tflower.ir.locations import Position, Source

RESOURCES = "{-#"
"""Opens the section that holds the data of `dense_resource` attributes."""

_FORMAT = 1
_VALUE = re.compile(r"%[\w$.-]+", re.ASCII)
_USE = re.compile(r"(%[\w$.-]+)(?:#([0-9]{1,9}))?", re.ASCII)
_DEFINITION = re.compile(r"%[\w$.-]+\s*(?::\s*[0-9]+\s*)?=", re.ASCII)
_BLOCK = re.compile(r"\^[\w$.-]+", re.ASCII)
_ISOLATED = ("func.func", "builtin.module")
_ONE_BLOCK = "branches between blocks are not supported; use ops with regions"


class Use(NamedTuple):
    value: Value
    name: str
    at: int


class Argument(NamedTuple):
    name: str
    at: int
    type: TensorType
    attributes: dict[str, Any]


def parse_module(source: Source) -> Module:
    """The module as it is written. Call its `verify(refine=True)` before running passes on it."""
    return Parser(source).module()


class Parser:
    def __init__(self, source: Source) -> None:
        self.scanner: Scanner = Scanner(source)
        self.aliases = Aliases(self.scanner)
        self.types = TypeParser(self.scanner, self.aliases)
        self.attributes: AttributeParser = AttributeParser(self.scanner, self.aliases, self.types)
        self.locations = LocationParser(self.scanner)
        self._values: dict[str, list[Value]] = {}
        self._defined_here: list[str] = []
        self._located: list[Operation] = []

    def module(self) -> Module:
        scanner, body, resources = self.scanner, Region(), ""
        while not scanner.at_end:
            start = scanner.at
            if scanner.sees(RESOURCES):
                scanner.skip_brackets()
                resources = scanner.since(start)
            elif alias := scanner.match(ALIAS):
                self._define_alias(alias[0], start)
            else:
                body.insert(self._op())
        for op in self._located:
            op.location = op.location._replace(name=self.locations.name_of(op.location.written))
        module, only = Module(body), body.first if body.first is body.last else None
        if only and only.definition.name == "builtin.module" and len(only.regions) == 1:
            module = Module(only.regions[0], only.attrs | dict(only.extra))
            module.body.owner = None
            if module.body.arguments:
                scanner.fail("a module takes no arguments", 0)
        if module.attrs.get("tflower.format", _FORMAT) != _FORMAT:
            scanner.fail("this text is in the format of a later release of tflower", 0)
        module.aliases = self.aliases.texts() | ({RESOURCES: resources} if resources else {})
        return module

    def _define_alias(self, name: str, at: int) -> None:
        scanner = self.scanner
        scanner.expect("=")
        start, scanner.deepest = scanner.at, 0
        if name.startswith("!"):
            value: Any = self.types.any_type()
        elif written := self.locations.optional():
            self.locations.define(name, written)
            value = Verbatim(name)
        else:
            value = self.attributes.attribute()
        self.aliases.define(name, at, value, scanner.since(start))

    def _op(self) -> Operation:
        scanner, start = self.scanner, self.scanner.at
        names = []
        if scanner.sees("%"):
            names = scanner.items(self._result_name)
            scanner.expect("=")
        position = Position(scanner.source, scanner.at)
        text = self._generic_form() if scanner.sees('"') else self._custom_form()
        if twice := sorted(text.properties.keys() & text.attributes.keys()):
            scanner.fail(f"the attribute {quote(twice[0])} is given twice", position.offset)
        written = self.locations.optional()
        op = make_op(text, Location("", text.name, (), position, written))
        if written:
            self._located.append(op)
        named = sum(count for _, count, _ in names)
        if names and named != len(op.results):
            scanner.fail(f"this names {named} results, but the op has {len(op.results)}", start)
        first = 0
        for name, count, at in names:
            self._define(name, at, op.results[first : first + count])
            first += count
        return op

    def _result_name(self) -> tuple[str, int, int]:
        scanner, at = self.scanner, self.scanner.at
        name = scanner.need(_VALUE, "a value's name")
        return name, scanner.natural() if scanner.take(":") else 1, at

    def _generic_form(self) -> OpText:
        scanner, start = self.scanner, self.scanner.at
        op = OpText(scanner.string())
        if not op.name:
            scanner.fail("an op's name cannot be empty", start)
        uses = scanner.bracketed("(", self.use)
        if scanner.sees("["):
            scanner.fail(_ONE_BLOCK)
        self.properties(op)
        if scanner.take("("):
            op.regions = scanner.items(lambda: self.region(isolated=op.name in _ISOLATED))
            scanner.expect(")")
        op.attributes = self.attributes.optional_dictionary()
        scanner.expect(":")
        inputs, op.result_types = self.types.function_type()
        op.operands = self.resolve(uses, inputs)
        return op

    def _custom_form(self) -> OpText:
        scanner, start = self.scanner, self.scanner.at
        name = scanner.need(IDENTIFIER, "an op")
        op = OpText(SHORT_NAMES.get(name, name))
        form = custom_form(op.name)
        if form is None:
            generic = f'write it as "{name}"(...) : (...) -> ...'
            advice = _ONE_BLOCK if name.startswith("cf.") else generic
            scanner.fail(f"no custom form of {quote(name)} is known; {advice}", start)
        form(self, op)
        return op

    def properties(self, op: OpText) -> None:
        if self.scanner.take("<"):
            op.properties |= self.attributes.dictionary()
            self.scanner.expect(">")

    def region(self, arguments: Sequence[Argument] = (), isolated: bool = False) -> Region:
        """Ops in an `isolated` one see no value from outside."""
        scanner, outer = self.scanner, (self._values, self._defined_here)
        self._values, self._defined_here = {} if isolated else self._values, []
        with scanner.nested():
            scanner.expect("{")
            if not arguments and scanner.match(_BLOCK):
                arguments = scanner.bracketed("(", self.argument) if scanner.sees("(") else ()
                scanner.expect(":")
            region = Region(argument.type for argument in arguments)
            for argument, value in zip(arguments, region.arguments, strict=True):
                if not argument.name:
                    scanner.fail("a block's argument needs a name", argument.at)
                self._define(argument.name, argument.at, [value])
            while not scanner.take("}"):
                if scanner.sees("^"):
                    scanner.fail(_ONE_BLOCK)
                region.insert(self._op())
        for name in self._defined_here:
            del self._values[name]
        self._values, self._defined_here = outer
        return region

    def argument(self) -> Argument:
        scanner, at = self.scanner, self.scanner.at
        name = scanner.match(_VALUE)
        if name:
            scanner.expect(":")
        tensor, attributes = self.types.value_type(), self.attributes.optional_dictionary()
        self.locations.optional()
        return Argument(name[0] if name else "", at, tensor, attributes)

    def initialized_argument(self) -> tuple[Argument, Use]:
        """`%name = %value`."""
        at, name = self.scanner.at, self.scanner.need(_VALUE, "a value's name")
        self.scanner.expect("=")
        use = self.use()
        return Argument(name, at, use.value.written_type, {}), use

    def _define(self, name: str, at: int, values: list[Value]) -> None:
        if name in self._values:
            self.scanner.fail(f"{quote(name)} is defined twice", at)
        self._values[name] = values
        self._defined_here.append(name)

    def use(self) -> Use:
        scanner, at = self.scanner, self.scanner.at
        use = scanner.match(_USE) or scanner.fail_expecting("a value")
        values, index = self._values.get(use[1]), int(use[2] or 0)
        if values is None:
            scanner.fail(f"{quote(use[1])} is not defined before this use", at)
        if index >= len(values):
            scanner.fail(f"{quote(use[1])} names only {len(values)} results", at)
        return Use(values[index], use[0], at)

    def uses(self) -> list[Use]:
        """The values that are listed next, if any are."""
        scanner = self.scanner
        is_use = scanner.sees("%") and not _DEFINITION.match(scanner.text, scanner.at)
        return scanner.items(self.use) if is_use else []

    def resolve(self, uses: Sequence[Use], types: Sequence[TensorType]) -> list[Value]:
        if len(uses) != len(types):
            at = uses[0].at if uses else self.scanner.last_end
            self.scanner.fail(f"there are {len(uses)} operands, but {len(types)} types", at)
        for (value, name, at), tensor in zip(uses, types, strict=True):
            if value.written_type != tensor:
                problem = f"{quote(name)} is used as {tensor}, but is {value.written_type}"
                self.scanner.fail(problem, at)
        return [use.value for use in uses]
