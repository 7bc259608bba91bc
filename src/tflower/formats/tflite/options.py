"""An op's attributes as the fields of its options table, and back."""

import struct
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import flatbuffers
import numpy as np

from tflower.dialects import tfl
from tflower.errors import quote
from tflower.formats.tflite.flatbuffer import Table, corrupt, slots
from tflower.formats.tflite.schema import element_of, generated, names_of, tensor_type
from tflower.ir import ElementType, InvalidOp
from tflower.ir.attributes import List, Symbol

_ENUMS = {
    "algorithm": generated.RngAlgorithm,
    "combiner": generated.CombinerType,
    "compareType": generated.StablehloComparisonType,
    "comparisonDirection": generated.StablehloComparisonDirection,
    "compositeAttributesFormat": generated.CustomOptionsFormat,
    "fusedActivationFunction": generated.ActivationFunctionType,
    "kernelType": generated.LSTMKernelType,
    "mode": generated.MirrorPadMode,
    "padding": generated.Padding,
    "reduceFunction": generated.ReduceWindowFunction,
    "type": generated.LSHProjectionType,
    "weightsFormat": generated.FullyConnectedOptionsWeightsFormat,
}
_ENUM_PREFIXES = ("STABLEHLO_COMPARISON_DIRECTION_", "STABLEHLO_COMPARISON_TYPE_")
_SUBGRAPH_FIELDS = ("SubgraphIndex", "SubgraphIndices", "calledComputations", "subgraph")
_UNIONS = {"builtin_options": generated.BuiltinOptions, "options_2": generated.BuiltinOptions2}


def _field_name(name: str) -> str:
    """The object API's spelling of a field of the schema."""
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))


@cache
def defaults_of(table: str) -> dict[str, Any]:
    return dict(vars(getattr(generated, f"{table}OptionsT")()))


@cache
def fields_of(definition: tfl.BuiltinOp) -> dict[str, str]:
    """The field for each attribute that has one. The file holds the others in its tensors."""
    known = defaults_of(definition.options) if definition.options else {}
    names = [*definition.attribute_types, *tfl.SUBGRAPH_FIELDS.get(definition, ())]
    fields = {name: _field_name(definition.fields.get(name, name)) for name in names}
    return {name: field for name, field in fields.items() if field in known}


@cache
def subgraph_attributes(definition: tfl.BuiltinOp) -> list[str]:
    return [n for n, field in fields_of(definition).items() if field.endswith(_SUBGRAPH_FIELDS)]


@cache
def union_of(table: str) -> tuple[str, int]:
    """The operator's field that holds such a table, and the table's number in that union."""
    name = f"{table}Options"
    return next((f, getattr(union, name)) for f, union in _UNIONS.items() if hasattr(union, name))


@cache
def _enum_values(field: str) -> dict[str, int]:
    values = {name: number for number, name in names_of(_ENUMS[field]).items()}
    for prefix in _ENUM_PREFIXES:
        values = {name.removeprefix(prefix): number for name, number in values.items()}
    return values


def pack_options(
    builder: flatbuffers.Builder, definition: tfl.BuiltinOp, attrs: Mapping[str, Any]
) -> int:
    """`attrs` has numbers in place of functions."""
    options = getattr(generated, f"{definition.options}OptionsT")()
    for name, field in fields_of(definition).items():
        value = attrs[name]
        if isinstance(value, ElementType):
            value = tensor_type(value)
        elif isinstance(value, str) and field in _ENUMS:
            if value not in _enum_values(field):
                raise InvalidOp(f"LiteRT has no {name} {quote(value)}")
            value = _enum_values(field)[value]
        elif isinstance(value, str):
            value = value.encode(errors="surrogateescape")
        elif isinstance(value, bytes):
            value = np.frombuffer(value, np.uint8)
        setattr(options, field, value)
    try:
        return int(options.Pack(builder))
    except (TypeError, OverflowError, struct.error):
        raise InvalidOp("has an attribute that its options cannot hold") from None


@cache
def _layout_of(table: str) -> dict[str, int]:
    """Only the number of fields matters, and that includes deprecated ones."""
    builder = flatbuffers.Builder(0)
    getattr(generated, f"{table}OptionsStart")(builder)
    return slots(" ".join(map(str, range(len(builder.current_vtable)))))


def read_fields(operator: Table, table: str) -> dict[str, Any] | None:
    """The fields of an operator's options, if it has a table of this kind."""
    union, number = union_of(table)
    is_there = operator.scalar(f"{union}_type", "B") == number
    found = operator.table(union, _layout_of(table)) if is_there else None
    if found is None:
        return None
    try:
        options = getattr(generated, f"{table}OptionsT").InitFromBuf(
            found.file.data, found.position
        )
    except (struct.error, TypeError, ValueError, IndexError):
        raise corrupt("an operator's options lie outside it") from None
    fields = vars(options)
    found.file.spend(sum(len(v) for v in fields.values() if isinstance(v, bytes | np.ndarray)))
    return dict(fields)


def read_attributes(
    definition: tfl.BuiltinOp, fields: Mapping[str, Any] | None, refer: Callable[[int], Any]
) -> dict[str, Any]:
    """`refer` gives what stands for a subgraph. Without options, LiteRT takes 0 for each.

    Attributes that the op's results tell are left out, unless the options give them.
    """
    declared = fields_of(definition)
    for field, value in (fields or {}).items():
        if value is None or field in declared.values():
            continue
        if np.any(value != defaults_of(definition.options)[field]):
            raise InvalidOp(f"its option {field} is not supported")
    attrs = {k: v for k, v in definition.defaults.items() if k not in definition.derived}
    for name, field in declared.items():
        kind = definition.attribute_types.get(name, Symbol)
        if kind is ElementType and name in definition.derived and not fields:
            continue
        value = fields[field] if fields else None
        if name not in subgraph_attributes(definition):
            attrs[name] = _attribute(field, value, kind)
        elif kind is List:
            attrs[name] = tuple(map(refer, _attribute(field, value, tuple)))
        else:
            attrs[name] = refer(value or 0)
    return attrs


def _attribute(field: str, value: Any, kind: type) -> Any:
    if kind in (tuple, List):
        return () if value is None else tuple(np.asarray(value).tolist())
    if kind is bytes:
        return b"" if value is None else bytes(value)
    if kind is ElementType:
        return element_of(value or 0)
    if kind is not str:
        return kind(0 if value is None else value)
    if field not in _ENUMS:
        return (value or b"").decode(errors="surrogateescape")
    for name, number in _enum_values(field).items():
        if number == (value or 0):
            return name
    raise InvalidOp(f"its option {field} has the unknown value {value}")
