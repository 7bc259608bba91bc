"""The function of a model that a user calls, and the names that go with it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tflower.dialects import func
from tflower.errors import Error, quote
from tflower.formats.tflite import notes
from tflower.ir import Module, Operation, TensorType
from tflower.ir.types import Kind


class Entry(NamedTuple):
    """Inputs and outputs are in the order of their positions. A `.tflite` may have no `key`."""

    key: str | None
    subgraph: int
    inputs: Mapping[str, TensorType]
    outputs: Mapping[str, TensorType]


def entry_of(module: Module) -> Entry:
    """The first, which is the chosen one once a request has been applied."""
    return entry_for(func.entries(module)[0])


def entry_for(function: Operation, key: str | None = None) -> Entry:
    """By default under its first key."""
    key = next(iter(function.attrs["signatures"]), None) if key is None else key
    body = function.regions[0]
    inputs, outputs = (
        dict(zip(_names(function, key, role, len(values)), (v.type for v in values), strict=True))
        for role, values in (("input", body.arguments), ("output", body.yielded))
    )
    subgraph = notes.note(notes.section(function.extra, notes.SUBGRAPH), "index", int, 0)
    return Entry(key, subgraph, inputs, outputs)


def require_arrays(entry: Entry) -> None:
    for name, tensor in (*entry.inputs.items(), *entry.outputs.items()):
        if tensor.element.kind in (Kind.RESOURCE, Kind.VARIANT, Kind.ABSENT):
            raise Error(f"{quote(name)} has the type {tensor}, which no array can hold")


def _names(function: Operation, key: str | None, role: str, count: int) -> Sequence[str]:
    """In a `.tflite`, each key has its own names, and tensors may have none or share one."""
    names = list(function.attrs[f"{role}_names"] or function.attrs[f"{role}_tensors"])
    of_key = notes.section(notes.section(function.extra, notes.SIGNATURE_MAPS), key or "")
    for pair in notes.listed(of_key, f"{role}s", tuple):
        match pair:
            case (str(name), int(position)) if 0 <= position < len(names):
                names[position] = name
    if len(set(filter(None, names))) == count:
        return names
    return [f"{role}_{index}" for index in range(count)]
