"""Making an op from what its text says, and the attributes that its text shows."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tflower.dialects import func
from tflower.formats.mlir.types import signature_of
from tflower.ir import (
    Dense,
    Effect,
    Location,
    OpDef,
    Operation,
    Region,
    TensorType,
    UndeclaredOp,
    Value,
)
from tflower.ir.attributes import (
    Dictionary,
    Flags,
    List,
    Structured,
    Symbol,
    TypedArray,
    TypedFloat,
    TypedInt,
    Verbatim,
)
from tflower.ir.declarations import DIALECTS, find_op, undeclared_op
from tflower.ir.types import BOOL, F32, I64
from tflower.kernels.checks import HIGHEST_RANK

OWN_PREFIX = "tflower."
"""In text, this marks the attributes of a function that upstream's `func.func` lacks."""
SYMBOL_ATTRIBUTES = ("sym_name", "sym_visibility")
_UNREAD = "tflower.unread"
"""Marks an op whose attributes an importer left behind, so that none takes it for a whole one."""

_ENUM = re.compile(r"#(\w+)<\s*(\w+)\s+(\w+)\s*>")


@dataclass
class OpText:
    """The parts of an op, from its generic form or a custom one."""

    name: str
    operands: list[Value] = field(default_factory=list)
    properties: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    result_types: list[TensorType] = field(default_factory=list)


def declared_value(tensor: TensorType) -> Value:
    value = Value.of_type(tensor)
    value.declared = tensor
    return value


def make_op(text: OpText, location: Location) -> Operation:
    """Nothing is checked here: what is wrong with the op is for the verifier to say."""
    results = list(map(declared_value, text.result_types))
    given = text.attributes | text.properties
    definition = find_op(text.name)
    if isinstance(why := given.get(_UNREAD), str):
        return _undeclared(text, results, location, Effect.STATEFUL, why)
    if definition is func.func and text.regions and text.regions[0].first:
        given = _function_attributes(given, text.regions[0])
    elif definition is func.func or definition is None:
        return _undeclared(text, results, location, Effect.STATEFUL)
    if definition.semantics.is_constant and not isinstance(given.get("value"), Dense | None):
        return _undeclared(text, results, location, Effect.NONE, "its value cannot be read")
    if text.name != definition.name:
        given = {name: _under_own_prefix(value, definition) for name, value in given.items()}
    attrs = dict(definition.defaults)
    for name, from_results in definition.derived.items():
        if (told := from_results(results)) is not None:
            attrs[name] = told
    for name in definition.attribute_types.keys() & given.keys():
        # A derived one in another encoding, such as a type by its number, tells nothing new.
        if name not in definition.derived or isinstance(given[name], type(attrs.get(name))):
            attrs[name] = _as_declared(given.pop(name), definition, name)
    regions = text.regions
    if len(regions) == definition.semantics.unused_regions and not any(r.first for r in regions):
        regions = []
    op = Operation(definition, text.operands, results, attrs, regions, location)
    op.extra = given or op.extra
    return op


def _under_own_prefix(value: Any, definition: OpDef) -> Any:
    """`#mhlo<precision HIGH>` goes with its op to `#stablehlo<precision HIGH>`."""
    if isinstance(value, tuple):
        return tuple(_under_own_prefix(item, definition) for item in value)
    enum = isinstance(value, Verbatim) and _ENUM.fullmatch(value.text)
    if enum and DIALECTS.get(enum[1]) is definition.dialect:
        return Verbatim(f"#{definition.dialect.name}<{enum[2]} {enum[3]}>")
    return value


def _undeclared(
    text: OpText, results: list[Value], location: Location, effects: Effect, why: str = ""
) -> Operation:
    attrs, extra = dict(text.properties), dict(text.attributes)
    if isinstance(extra.get("sym_name"), str):
        attrs["sym_name"] = extra.pop("sym_name")
    definition = undeclared_op(text.name, effects, why)
    op = Operation(definition, text.operands, results, attrs, text.regions, location)
    op.extra = extra
    return op


def function_type_of(body: Region) -> Any:
    inputs, results = (
        [v.written_type for v in values] for values in (body.arguments, body.yielded)
    )
    return signature_of(inputs, results)


def _function_attributes(given: dict[str, Any], body: Region) -> dict[str, Any]:
    """A function's type is that of its body, so the written one is kept only to be rejected."""
    if given.get("function_type") is function_type_of(body):
        del given["function_type"]
    own = func.func.attribute_types.keys() - SYMBOL_ATTRIBUTES
    return {
        name.removeprefix(OWN_PREFIX) if name.removeprefix(OWN_PREFIX) in own else name: value
        for name, value in given.items()
    }


def _as_declared(value: Any, definition: OpDef, name: str) -> Any:
    """Kernels take plain numbers; the declaration says what their width is."""
    wanted = definition.attribute_types[name]
    if isinstance(value, Dense) and definition.dialect.has_array_attributes and wanted is not Dense:
        value = _as_array(value)
    if wanted is tuple and isinstance(value, TypedArray | tuple):
        items = value.items if isinstance(value, TypedArray) else value
        return tuple(int(item) if isinstance(item, TypedInt) else item for item in items)
    if wanted is Flags and isinstance(value, TypedArray) and value.element is BOOL:
        return Flags(value.items)
    if issubclass(wanted, Structured) and isinstance(value, Verbatim):
        return wanted.parse(value.text) or value
    if wanted is Symbol and isinstance(value, str):  # Upstream names some functions by a string.
        return Symbol(value)
    if wanted is int and isinstance(value, TypedInt):
        return int(value)
    if wanted is float and isinstance(value, TypedFloat):
        with np.errstate(all="ignore"):
            return float(np.float32(value))
    if wanted is str and isinstance(value, Verbatim) and (enum := _ENUM.fullmatch(value.text)):
        dialect = definition.dialect
        return enum[3] if (enum[1], enum[2]) == (dialect.name, dialect.enums.get(name)) else value
    return value


def _as_array(vector: Dense) -> TypedArray | Dense:
    """MHLO, and StableHLO before 2024, spell a list of integers as a tensor."""
    if len(vector.shape) != 1 or vector.size > HIGHEST_RANK:
        return vector
    return TypedArray(vector.element, tuple(vector.array().tolist()))


def shown_attributes(op: Operation) -> tuple[dict[str, Any], dict[str, Any]]:
    """The op's properties and other attributes, each with the type that its text shows."""
    definition = op.definition
    if definition is func.func:
        return _shown_of_function(op)
    if isinstance(definition, UndeclaredOp) and not op.location.position:
        return dict(op.attrs), {**op.extra, _UNREAD: definition.why}
    properties = {
        name: _as_written(value, definition, name)
        for name, value in op.attrs.items()
        if not _goes_without_saying(op, name, value)
    }
    return properties, dict(op.extra)


def _goes_without_saying(op: Operation, name: str, value: Any) -> bool:
    definition = op.definition
    if name in definition.derived:
        return bool(definition.derived[name](op.results) == value)
    return definition.dialect.omits_defaults and definition.defaults.get(name) == value


def _shown_of_function(op: Operation) -> tuple[dict[str, Any], dict[str, Any]]:
    own, extra = dict(op.attrs), dict(op.extra)
    properties = {name: own.pop(name) for name in SYMBOL_ATTRIBUTES if name in own}
    if properties["sym_visibility"] == "public":
        del properties["sym_visibility"]
    properties["function_type"] = function_type_of(op.regions[0])
    properties |= {
        n: extra.pop(n) for n in ("function_type", "arg_attrs", "res_attrs") if n in extra
    }
    return properties, extra | {OWN_PREFIX + name: value for name, value in own.items() if value}


def _as_written(value: Any, definition: OpDef, name: str) -> Any:
    dialect, default = definition.dialect, definition.defaults.get(name)
    if type(value) is int:
        element = default.element if isinstance(default, TypedInt) else dialect.integer_attributes
        fits = np.iinfo(element.dtype).min <= value <= np.iinfo(element.dtype).max
        return TypedInt(value, element) if fits else value
    if type(value) is float:
        return TypedFloat(value, F32)
    if isinstance(value, Structured):
        return Verbatim(value.spelling())
    if isinstance(value, Flags):
        return TypedArray(BOOL, tuple(value))
    if type(value) is tuple and dialect.has_array_attributes:
        is_integers = all(type(item) is int for item in value)
        return TypedArray(I64, value) if is_integers else value
    if (
        name in dialect.enums
        and isinstance(value, str)
        and value.isidentifier()
        and value.isascii()
    ):
        return Verbatim(f"#{dialect.name}<{dialect.enums[name]} {value}>")
    return value


def attributes_of_each(dictionaries: list[dict[str, Any]]) -> List | None:
    """For `arg_attrs` and `res_attrs`, which are left out if all are empty."""
    return List(map(Dictionary, dictionaries)) if any(dictionaries) else None
