"""A user's inputs and expected outputs, and which signature and tensor each array is for."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tflower.analysis.calls import Call, Entries, Results
from tflower.analysis.evaluation import Evaluator
from tflower.analysis.judging import error_of
from tflower.analysis.samples import calls_of
from tflower.errors import Error, Located, quote
from tflower.formats.arrays import ArrayFile
from tflower.formats.files import naming_the_input
from tflower.formats.request import DEFAULT_SIGNATURE
from tflower.ir import Array, Module
from tflower.runtimes.entry import Entry
from tflower.telling import warn

Data = str | os.PathLike[str] | Mapping[str, Any]

_MOST_ORDERS = 120
_RECOGNISABLE = 0.05
"""The error up to which outputs are taken for those that the data has."""


class _Reading(NamedTuple):
    """One way to take arrays that name no signature. `renamed` has their keys for it."""

    entry: Entry
    renamed: Mapping[str, str]
    first: Call


def calls_from(data: Data, module: Module, entries: Entries, has_order: bool) -> list[Call]:
    """Without `has_order`, as in a SavedModel, tensors have names but no positions of their own."""
    try:
        with naming_the_input("the data" if isinstance(data, Mapping) else os.fspath(data)):
            arrays, is_sole = _read(data)
            calls = []
            for key, group in _by_signature(arrays, entries).items():
                candidates = [entries[key]] if key else _default_first(entries)
                entry, renamed, _ = _choose(
                    module, _readings(group, is_sole, candidates, has_order)
                )
                if renamed and max(len(entry.inputs), len(entry.outputs)) > 1:
                    warn(f"note: taking {_spelled(entry, renamed)}")
                calls += calls_of(entry, _under(renamed, group), is_sole, warn)
            return calls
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


def _by_signature(
    arrays: Mapping[str, Array], entries: Entries
) -> dict[str | None, dict[str, Array]]:
    """Those whose names start with no key and slash are under None."""
    names = {name for entry in entries.values() for name in (*entry.inputs, *entry.outputs)}
    groups: dict[str | None, dict[str, Array]] = {}
    for name, array in arrays.items():
        prefixes = [key for key in entries if name.startswith(f"{key}/") and name not in names]
        key = max(filter(None, prefixes), key=len, default=None)
        groups.setdefault(key, {})[name.removeprefix(f"{key}/") if key else name] = array
    return groups or {None: {}}


def _default_first(entries: Entries) -> list[Entry]:
    return sorted(entries.values(), key=lambda entry: entry.key != DEFAULT_SIGNATURE)


def _readings(
    arrays: Mapping[str, Array], is_sole: bool, entries: Iterable[Entry], has_order: bool
) -> list[_Reading]:
    """Those in which types and shapes fit, and that leave the fewest arrays unused."""
    readings, problems = [], []
    for entry in entries:
        for renamed in _orders(arrays, 1 if has_order else _MOST_ORDERS):
            try:
                calls = calls_of(entry, _under(renamed, arrays), is_sole, lambda _: None)
                readings.append(_Reading(entry, renamed, calls[0]))
            except Error as problem:
                problems.append(problem)
    if not readings:
        raise problems[0]
    most = max(len(reading.first.expected) for reading in readings)
    return [reading for reading in readings if len(reading.first.expected) == most]


def _orders(keys: Iterable[str], most: int) -> Iterator[dict[str, str]]:
    ins, outs = (
        sorted(filter(re.compile(f"(?:{prefix})[0-9]{{1,9}}").fullmatch, keys))
        for prefix in ("in|arr_", "out")
    )
    for new_ins in islice(permutations(ins), most):
        for new_outs in islice(permutations(outs), most):
            yield dict(zip((*ins, *outs), (*new_ins, *new_outs), strict=True))


def _choose(module: Module, readings: Sequence[_Reading]) -> _Reading:
    """The first that gives the expected outputs or, if none does, the first."""
    if len(readings) > 1 and readings[0].first.expected:
        results: dict[object, Results] = {}
        for reading in readings:
            call, inputs = reading.first, [new for new in reading.renamed.values() if new[0] != "o"]
            with suppress(Error):
                if (given := (call.key, *inputs)) not in results:
                    results[given] = []
                    results[given] = Evaluator(module).run([call])
                for got in results[given]:
                    if all(
                        error_of([(x, got[n])]) <= _RECOGNISABLE for n, x in call.expected.items()
                    ):
                        return reading
    return readings[0]


def _under(renamed: Mapping[str, str], arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {renamed.get(key, key): array for key, array in arrays.items()}


def _name(entry: Entry, key: str) -> str:
    """Of the tensor at the position that `key` gives."""
    names = list(entry.outputs if key.startswith("out") else entry.inputs)
    place = int(re.sub("[^0-9]", "", key))
    return names[place] if place < len(names) else key


def _spelled(entry: Entry, renamed: Mapping[str, str]) -> str:
    return ", ".join(f"{old} as {quote(_name(entry, new))}" for old, new in renamed.items())
