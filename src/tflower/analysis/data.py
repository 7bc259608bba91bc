"""A user's inputs and expected outputs, as calls."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tflower.analysis.calls import Call
from tflower.analysis.telling import warn
from tflower.errors import Error, Located, quote, quote_all
from tflower.formats.arrays import ArrayFile
from tflower.formats.files import naming_the_input
from tflower.formats.tensorflow.request import DEFAULT_SIGNATURE
from tflower.ir import Array, TensorType
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible
from tflower.ir.types import F32, QuantizedType
from tflower.quantization.bench import real_values
from tflower.runtimes import inputs
from tflower.runtimes.entry import Entry

MOST_CALLS = 16
"""For one signature. The reference interpreter is slow."""

Data = str | os.PathLike[str] | Mapping[str, Any]


def calls_from(data: Data, entries: Mapping[str | None, Entry]) -> list[Call]:
    """Arrays are named as their tensors are, with `signature/` before if that is needed."""
    try:
        with naming_the_input("the data" if isinstance(data, Mapping) else os.fspath(data)):
            arrays, is_sole = _read(data)
            return list(_calls(arrays, is_sole, entries))
    except Error as problem:
        raise Located(problem) from None


def _read(data: Data) -> tuple[dict[str, Array], bool]:
    if not isinstance(data, Mapping):
        file = ArrayFile(Path(data))
        return {key: file.read(key) for key in file.keys}, file.is_npy
    try:
        return {str(key): np.asarray(array) for key, array in data.items()}, False
    except ValueError as problem:
        raise Error(f"it holds something that is no array: {problem}") from None


def _calls(
    arrays: dict[str, Array], is_sole: bool, entries: Mapping[str | None, Entry]
) -> Iterator[Call]:
    names = {name for entry in entries.values() for name in (*entry.inputs, *entry.outputs)}
    groups: dict[str | None, dict[str, Array]] = {}
    for name, array in arrays.items():
        prefixes = [key for key in entries if name.startswith(f"{key}/") and name not in names]
        key = max(filter(None, prefixes), key=len, default=None)
        groups.setdefault(key, {})[name.removeprefix(f"{key}/") if key else name] = array
    for key, group in (groups or {None: {}}).items():
        entry = entries[key] if key else _addressee(group, is_sole, entries)
        yield from _calls_of(entry, group, is_sole, is_telling=True)


def _addressee(
    arrays: dict[str, Array], is_sole: bool, entries: Mapping[str | None, Entry]
) -> Entry:
    """Of arrays that name no signature."""
    fitting, problems = {}, {}
    for key, entry in entries.items():
        try:
            _calls_of(entry, arrays, is_sole, is_telling=False)
            fitting[key] = entry
        except Error as problem:
            problems[key] = problem
    if not fitting:
        raise problems.get(DEFAULT_SIGNATURE) or next(iter(problems.values()))
    named = {k: e for k, e in fitting.items() if not arrays.keys().isdisjoint(e.outputs)} or fitting
    if len(named) > 1 and DEFAULT_SIGNATURE not in named:
        raise Error(
            f"its arrays fit the signatures {quote_all(map(str, named))}; "
            "name them signature/input, or choose one with --signature"
        )
    return named.get(DEFAULT_SIGNATURE) or next(iter(named.values()))


def _calls_of(
    entry: Entry, arrays: dict[str, Array], is_sole: bool, is_telling: bool
) -> list[Call]:
    tell = warn if is_telling else lambda _: None
    keys = inputs.keys_by_input(list(arrays), is_sole, entry.inputs, tell)
    spare = arrays.keys() - keys.values()
    expected = {}
    for place, name in enumerate(entry.outputs):
        if key := inputs.matching_name(name, spare) or inputs.matching_name(f"out{place}", spare):
            expected[place] = key
    if unused := sorted(spare - set(expected.values())):
        outputs = quote_all(entry.outputs)
        tell(f"warning: {quote_all(unused)} in the data is not checked; the outputs are {outputs}")
    given = [(name, tensor, arrays[keys[name]]) for name, tensor in entry.inputs.items()]
    count = _count_of_samples(given)
    if count > MOST_CALLS:
        tell(f"note: taking the first {MOST_CALLS} of {count:,} samples")
    outputs_by_place = list(entry.outputs.items())
    return [
        Call(
            entry.key,
            [
                _input(name, tensor, _sample(array, tensor, n, count))
                for name, tensor, array in given
            ],
            {
                place: _output(*outputs_by_place[place], arrays[key], n, count)
                for place, key in expected.items()
            },
        )
        for n in range(min(count, MOST_CALLS))
    ]


def _count_of_samples(given: Sequence[tuple[str, TensorType, Array]]) -> int:
    """Arrays that are too long for their inputs, or that have one more axis, hold several."""
    for _, tensor, array in given:
        if tensor.shape is None or compatible(array.shape, shape_of_type(tensor)):
            continue
        if array.ndim == len(tensor.shape) + 1:
            return max(len(array), 1)
        if array.ndim and array.ndim == len(tensor.shape) and tensor.shape[0]:
            return max(len(array) // tensor.shape[0], 1)
    return 1


def _sample(array: Array, tensor: TensorType, number: int, count: int) -> Array:
    if tensor.shape is not None and array.ndim == len(tensor.shape) + 1 and len(array) == count:
        return array[number, ...]
    if count == 1 or not array.ndim or len(array) % count:
        return array
    return np.split(array, count)[number]


def _input(name: str, tensor: TensorType, array: Array) -> Array:
    element = tensor.element
    if isinstance(element, QuantizedType):
        if array.dtype.kind == "f":
            return inputs.fitted(name, tensor._replace(element=F32), array, F32.dtype)
        return real_values(inputs.fitted(name, tensor, array, element.dtype), element)
    return inputs.fitted(name, tensor, _as_bytes(array), element.dtype)


def _output(name: str, tensor: TensorType, array: Array, number: int, count: int) -> Array:
    """In the output's own type, if it is of that kind. Its shape is for the comparison to judge."""
    array, element = _sample(array, tensor, number, count), tensor.element
    if element.is_float and inputs.kind_of(array.dtype) == "f":
        with np.errstate(over="ignore"):
            return array.astype(element.dtype)
    if element.is_opaque and not isinstance(element, QuantizedType):
        return array
    try:
        return _input(name, tensor._replace(shape=None), array)
    except Error:
        found = "strings" if array.dtype.kind in "SUO" else array.dtype.name
        wanted = inputs.describe(tensor)
        raise Error(f"output {quote(name)} is {wanted}, which its {found} do not fit") from None


def _as_bytes(array: Array) -> Array:
    """From Python, strings may come as objects."""
    is_text = array.dtype.hasobject and all(isinstance(x, str | bytes) for x in array.flat)
    if not is_text:
        return array
    encoded = [x.encode() if isinstance(x, str) else x for x in array.flat]
    return np.array(encoded, bytes).reshape(array.shape)
