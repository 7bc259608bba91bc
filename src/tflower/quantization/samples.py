"""Calibration data, in any of its forms, as a stream of calls of a model."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from tflower.dialects import func
from tflower.errors import Error, Located, quote, quote_all, shortened
from tflower.formats.arrays import ArrayFile
from tflower.formats.files import naming_the_input
from tflower.ir import Array, Module, TensorType
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible
from tflower.ir.types import F32
from tflower.runtimes import inputs
from tflower.runtimes.entry import entry_for

_Shape = tuple[int, ...]


class Callee(NamedTuple):
    """An entry function of the model, with all its signature keys."""

    keys: Sequence[str]
    inputs: Mapping[str, TensorType]


def callees_of(module: Module) -> list[Callee]:
    return [Callee(f.attrs["signatures"], entry_for(f).inputs) for f in func.entries(module)]


class Call(NamedTuple):
    callee: int
    arrays: Sequence[Array]


class _Arrays(Protocol):
    keys: list[str]
    is_npy: bool

    def read(self, key: str) -> Array: ...
    def shape_of(self, key: str) -> _Shape: ...
    def pieces(self, key: str, rows: int) -> Iterator[Array]: ...


class _InMemory:
    def __init__(self, given: Any, takes_several: bool) -> None:
        is_listed = isinstance(given, list | tuple) and (takes_several or _wraps_one_array(given))
        self.is_npy = not (is_listed or isinstance(given, Mapping))
        if not isinstance(given, Mapping):
            given = {f"arr_{n}": each for n, each in enumerate(given if is_listed else [given])}
        self._arrays = {str(key): _as_array(array) for key, array in given.items()}
        self.keys = list(self._arrays)

    def read(self, key: str) -> Array:
        return self._arrays[key]

    def shape_of(self, key: str) -> _Shape:
        return tuple(self._arrays[key].shape)

    def pieces(self, key: str, rows: int) -> Iterator[Array]:
        array = self._arrays[key]
        return (array[start : start + rows] for start in range(0, len(array) - rows + 1, rows))


def _wraps_one_array(given: Sequence[Any]) -> bool:
    return any(hasattr(each, "shape") and each.shape != () for each in given) or len(given) == 1


def _as_array(given: Any) -> Array:
    try:
        array = np.asarray(given)
    except (ValueError, TypeError) as problem:
        raise Error(f"it holds something that is no array: {shortened(str(problem))}") from None
    if array.dtype.hasobject and all(isinstance(each, bytes | str) for each in array.flat):
        encoded = [each.encode() if isinstance(each, str) else each for each in array.flat]
        return np.array(encoded, bytes).reshape(array.shape)
    return array


class _Cut(NamedTuple):
    """An array as `number` samples of `shape`, each from `rows` of its first axis, or from all."""

    number: int
    rows: int | None
    shape: _Shape


class Samples:
    """`expected` is their number, if that is known ahead."""

    def __init__(self, data: Any, callees: Sequence[Callee], tell: Callable[[str], None]) -> None:
        self._callees = callees
        self._told: set[str] = set()
        self._tell = tell
        self.name = str(data) if isinstance(data, str | os.PathLike) else "the calibration data"
        self.expected: int | None = None
        with self._blaming(self.name):
            if isinstance(data, str | os.PathLike):
                self._calls = self._of_arrays(ArrayFile(Path(data)))
            elif isinstance(data, Mapping) or hasattr(data, "__array__"):
                self._calls = self._of_arrays(_InMemory(data, takes_several=False))
            elif isinstance(items := data() if callable(data) else data, Iterable):
                self._calls = self._of_items(items)
            else:
                kind = type(items).__name__
                raise Error(f"it must be a file, arrays or an iterable of samples, not {kind}")

    def __iter__(self) -> Iterator[Call]:
        count = 0
        with self._blaming(self.name):
            for count, call in enumerate(self._calls, 1):
                yield self._checked(call, count - 1)
            if not count:
                wanted = inputs.listed(self._callees[0].inputs)
                raise Error(f"it has no samples; the model's inputs are {wanted}")

    @staticmethod
    @contextmanager
    def _blaming(name: str) -> Iterator[None]:
        try:
            with naming_the_input(name):
                yield
        except Error as problem:
            raise Located(problem) from None

    def _note(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._tell(text)

    def _of_arrays(self, arrays: _Arrays) -> Iterator[Call]:
        """Signatures take turns, as those of a model with state would in use."""
        streams = [self._stream(arrays, *each, is_stack=True) for each in self._addressed(arrays)]
        self.expected = sum(count for count, _ in streams)
        return filter(None, chain.from_iterable(zip_longest(*(calls for _, calls in streams))))

    def _addressed(self, arrays: _Arrays) -> Sequence[tuple[int, Mapping[str, str]]]:
        """The callees that there are arrays for, and the key of each of their inputs."""
        found = []
        for number, callee in enumerate(self._callees):
            for prefix in (f"{key}/" for key in callee.keys):
                if own := [key[len(prefix) :] for key in arrays.keys if key.startswith(prefix)]:
                    keys = inputs.keys_by_input(own, False, callee.inputs, self._note)
                    found.append((number, {name: prefix + key for name, key in keys.items()}))
        named = [
            (number, {name: name for name in callee.inputs})
            for number, callee in enumerate(self._callees)
            if callee.inputs and set(arrays.keys) >= callee.inputs.keys()
        ]
        return (
            found
            or [each for each in named if self._fits(arrays, *each)]
            or [
                (
                    0,
                    inputs.keys_by_input(
                        arrays.keys, arrays.is_npy, self._callees[0].inputs, self._note
                    ),
                )
            ]
        )

    def _fits(self, arrays: _Arrays, number: int, keys: Mapping[str, str]) -> bool:
        tensors = self._callees[number].inputs
        return all(_cut(tensors[name], arrays.shape_of(key), True) for name, key in keys.items())

    def _of_items(self, items: Iterable[Any]) -> Iterator[Call]:
        for index, item in enumerate(items):
            try:
                yield from self._of_item(item)
            except Error as problem:
                raise Error(f"item {index}: {problem}") from None

    def _of_item(self, item: Any) -> Iterator[Call]:
        number = 0
        if isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], Mapping):
            numbers = {key: n for n, callee in enumerate(self._callees) for key in callee.keys}
            if not isinstance(item[0], str) or item[0] not in numbers:
                raise Error(f"it must start with one of the signatures {quote_all(numbers)}")
            number, item = numbers[item[0]], item[1]
        wanted = self._callees[number].inputs
        arrays = _InMemory(item, takes_several=len(wanted) > 1)
        if not isinstance(item, Mapping) and len(arrays.keys) != len(wanted):
            count = len(arrays.keys)
            raise Error(
                f"it has {count} arrays, but the model's inputs are {inputs.listed(wanted)}"
            )
        keys = inputs.keys_by_input(arrays.keys, arrays.is_npy, wanted, lambda _: None)
        return self._stream(arrays, number, keys, is_stack=False)[1]

    def _stream(
        self, arrays: _Arrays, number: int, keys: Mapping[str, str], is_stack: bool
    ) -> tuple[int, Iterator[Call]]:
        tensors = self._callees[number].inputs
        shapes = {name: arrays.shape_of(keys[name]) for name in tensors}
        cuts = _agreeing_cuts(tensors, shapes, is_stack)
        columns = [_taken(arrays, keys[name], cut) for name, cut in cuts.items()]
        count = min((cut.number for cut in cuts.values()), default=1)
        rows = zip(*columns, strict=True) if columns else [()]
        return count, (Call(number, row) for row in rows)

    def _checked(self, call: Call, index: int) -> Call:
        tensors = self._callees[call.callee].inputs
        arrays = []
        for (name, tensor), given in zip(tensors.items(), call.arrays, strict=True):
            array = inputs.fitted(name, tensor, given, tensor.element.dtype)
            if tensor.element is F32 and not np.isfinite(array).all():
                found = "NaN" if np.isnan(array).any() else "infinity"
                raise Error(
                    f"input {quote(name)} must be finite, but has {found} in sample {index}"
                )
            arrays.append(array.copy())  # A generator may fill the same array again.
        return Call(call.callee, arrays)


def _taken(arrays: _Arrays, key: str, cut: _Cut) -> Iterator[Array]:
    pieces = [arrays.read(key)] if cut.rows is None else arrays.pieces(key, cut.rows)
    return (piece.reshape(cut.shape) for piece in pieces)


def _agreeing_cuts(
    tensors: Mapping[str, TensorType], shapes: Mapping[str, _Shape], is_stack: bool
) -> dict[str, _Cut]:
    """Arrays that give different numbers of samples may still be one sample together."""
    for as_stack in (is_stack, False):
        cuts = {}
        for name, tensor in tensors.items():
            if not (cut := _cut(tensor, shapes[name], as_stack)):
                raise Error(
                    f"input {quote(name)} must be {inputs.describe(tensor)}, or several such "
                    f"samples along the first axis, but has the shape {list(shapes[name])}"
                )
            cuts[name] = cut
        if len({cut.number for cut in cuts.values()}) <= 1:
            return cuts
    counts = ", ".join(f"{cut.number} for {quote(name)}" for name, cut in cuts.items())
    raise Error(f"each input must have as many samples as the others, but there are {counts}")


def _cut(tensor: TensorType, shape: _Shape, is_stack: bool) -> _Cut | None:
    """In a stack, each row is a sample even if the model would take them all at once."""
    wanted = shape_of_type(tensor)
    batch = (tensor.shape[0] or 1) if tensor.shape else None
    if compatible(shape, wanted) and not (is_stack and tensor.shape and tensor.shape[0] is None):
        return _Cut(1, None, shape)
    if shape and batch and compatible(piece := (batch, *shape[1:]), wanted):
        return _Cut(shape[0] // batch, batch, piece)
    if shape and compatible(shape[1:], wanted):
        return _Cut(shape[0], 1, shape[1:])
    return _Cut(1, None, (1, *shape)) if compatible((1, *shape), wanted) else None
