"""The calls on which models are compared, and the entries that they go to."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from tflower.dialects import func
from tflower.errors import Error
from tflower.ir import Array, Module, Operation
from tflower.runtimes.entry import Entry, entry_for, require_arrays


class Call(NamedTuple):
    """A quantized tensor is given by its real values. `expected` has outputs by position."""

    key: str | None
    inputs: Sequence[Array]
    expected: Mapping[int, Array] = MappingProxyType({})
    is_made_up: bool = False


Entries = Mapping[str | None, Entry]
Results = Sequence[Sequence[Array]]
"""The outputs of each call."""


class Runner(NamedTuple):
    """`run` loads a model anew, and makes the calls in turn. It raises Error if one fails."""

    name: str
    run: Callable[[Sequence[Call]], Results]


def entries_of(module: Module) -> dict[str | None, Entry]:
    """By key. In a `.tflite` file without keys, only the first subgraph can be called."""
    functions = func.entries(module)
    if not functions:
        raise Error("it has no function to call")
    entries: dict[str | None, Entry] = {
        key: entry_for(function, key)
        for function in functions
        for key in function.attrs["signatures"]
    }
    entries = entries or {None: entry_for(functions[0])}
    for entry in entries.values():
        require_arrays(entry)
    return entries


def function_for(module: Module, key: str | None) -> Operation:
    functions = func.entries(module)
    return next((f for f in functions if key in f.attrs["signatures"]), functions[0])
