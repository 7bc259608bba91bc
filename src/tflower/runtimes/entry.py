"""The function of a model that a user calls, and the names that go with it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tflower.dialects import func
from tflower.errors import Error, quote_all
from tflower.formats.tflite import notes
from tflower.ir import Module, Operation, TensorType

_DEFAULT_KEY = "serving_default"


class Entry(NamedTuple):
    """Inputs and outputs are in the order of their positions. A `.tflite` may have no `key`."""

    key: str | None
    is_first: bool
    inputs: Mapping[str, TensorType]
    outputs: Mapping[str, TensorType]

    def function(self, module: Module) -> Operation:
        return _function(module, self.key)


def keys_of(module: Module) -> list[str]:
    return [key for function in func.entries(module) for key in function.attrs["signatures"]]


def entry_of(module: Module, key: str | None = None) -> Entry:
    """By default that of `serving_default`, or the only one."""
    keys = keys_of(module)
    if key is None and keys:
        if len(keys) > 1 and _DEFAULT_KEY not in keys:
            raise Error(f"choose one of its signatures with --signature: {quote_all(keys)}")
        key = _DEFAULT_KEY if _DEFAULT_KEY in keys else keys[0]
    function = _function(module, key)
    body = function.regions[0]
    inputs, outputs = (
        dict(zip(_names(function, key, role, len(values)), (v.type for v in values), strict=True))
        for role, values in (("input", body.arguments), ("output", body.yielded))
    )
    return Entry(key, function is func.entries(module)[0], inputs, outputs)


def _function(module: Module, key: str | None) -> Operation:
    return next(f for f in func.entries(module) if key is None or key in f.attrs["signatures"])


def _names(function: Operation, key: str | None, role: str, count: int) -> Sequence[str]:
    """In a `.tflite`, each key has its own names, and tensors may have none or share one."""
    names = dict(enumerate(function.attrs[f"{role}_names"]))
    of_key = function.extra.get(notes.SIGNATURE_MAPS, {}).get(key, {})
    names |= {position: name for name, position in of_key.get(f"{role}s", ())}
    if len(set(filter(None, names.values()))) == count:
        return list(names.values())
    return [f"{role}_{index}" for index in range(count)]
