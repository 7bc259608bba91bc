"""Calibration data, in any of its forms, as a stream of calls of a model."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tflower.dialects import func
from tflower.errors import Error, Located, quote, quote_all, shortened, suggestion
from tflower.formats.arrays import ArrayFile
from tflower.formats.files import naming_the_input
from tflower.formats.request import DEFAULT_SIGNATURE
from tflower.ir import Array, Module, TensorType
from tflower.quantization.cutting import Cut, Shape, agreeing_cuts, takes_batches
from tflower.runtimes import inputs
from tflower.runtimes.entry import entry_for
from tflower.runtimes.inputs import with_text_as_bytes


class Callee(NamedTuple):
    """An entry function of the model, with all its signature keys."""

    keys: Sequence[str]
    inputs: Mapping[str, TensorType]
    takes_batches: bool


def callees_of(module: Module) -> list[Callee]:
    return [
        Callee(f.attrs["signatures"], entry_for(f).inputs, takes_batches(f.regions[0]))
        for f in func.entries(module)
    ]


class Call(NamedTuple):
    callee: int
    arrays: Sequence[Array]


class _InMemory:
    """Like an `ArrayFile`. What no input asks for is never looked at."""

    def __init__(self, given: Any) -> None:
        self.is_npy = not isinstance(given, Mapping)
        self._given = {"arr_0": given} if self.is_npy else given
        self._originals = {str(key): key for key in self._given}
        self._arrays: dict[str, Array] = {}
        self.keys = list(self._originals)

    def read(self, key: str) -> Array:
        if key not in self._arrays:
            try:
                self._arrays[key] = _as_array(self._given[self._originals[key]])
            except Exception as problem:  # It may be any library's tensor.
                what = "it" if self.is_npy else quote(key)
                raise Error(f"{what} is no array: {shortened(str(problem))}") from None
        return self._arrays[key]

    def shape_of(self, key: str) -> Shape:
        return tuple(self.read(key).shape)

    def pieces(self, key: str, rows: int) -> Iterator[Array]:
        array = self.read(key)
        return (array[start : start + rows] for start in range(0, len(array) - rows + 1, rows))


def _as_array(given: Any) -> Array:
    array = np.asarray(given)
    if not array.dtype.hasobject:
        return array
    if strays := {type(x).__name__ for x in array.flat if not isinstance(x, bytes | str)}:
        raise TypeError(f"it holds objects of type {', '.join(sorted(strays))}")
    return with_text_as_bytes(array)


_Arrays = ArrayFile | _InMemory
_Stream = tuple[int, Iterator[Call]]
"""The number of some calls, and those."""


class Samples:
    """`expected` is their number, if that is known ahead."""

    def __init__(self, data: Any, callees: Sequence[Callee], tell: Callable[[str], None]) -> None:
        self._callees = callees
        self._numbers = {key: n for n, callee in enumerate(callees) for key in callee.keys}
        self._told: set[str] = set()
        self._tell = tell
        self.name = str(data) if isinstance(data, str | os.PathLike) else "the calibration data"
        self.expected: int | None = None
        with self._blaming():
            if isinstance(data, str | os.PathLike):
                self.expected, self._calls = self._of_arrays(ArrayFile(Path(data)), True)
            elif isinstance(data, Mapping) or hasattr(data, "__array__"):
                self.expected, self._calls = self._of_arrays(_InMemory(data), True)
            elif callable(data) or isinstance(data, Iterable) or hasattr(data, "__getitem__"):
                self.expected = len(data) if isinstance(data, list | tuple) else None
                self._calls = self._of_items(data)
            else:
                kind = type(data).__name__
                raise Error(f"it must be a file, arrays or an iterable of samples, not {kind}")

    def __iter__(self) -> Iterator[Call]:
        unused = dict(enumerate(self._callees))
        with self._blaming():
            for call in self._calls:
                unused.pop(call.callee, None)
                yield call
            if len(unused) == len(self._callees):
                raise Error(f"it has no samples; {self._wanted()}")
        for key in (each.keys[0] for each in unused.values() if each.keys and each.inputs):
            self._note(
                f"warning: {self.name} has no samples for signature {quote(key)}; "
                f"name their arrays like {quote(f'{key}/INPUT')}"
            )

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            with naming_the_input(self.name):
                yield
        except Located:
            raise
        except Error as problem:
            raise Located(problem) from None

    def _note(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._tell(text)

    def _wanted(self) -> str:
        if len(self._callees) == 1:
            return f"the model's inputs are {inputs.listed(self._callees[0].inputs)}"
        named = {
            f"{key}/{name}": tensor
            for callee in self._callees
            for key in callee.keys[:1]
            for name, tensor in callee.inputs.items()
        }
        return f"the inputs of the model's signatures are {inputs.listed(named)}"

    def _default(self) -> int:
        """The callee of arrays whose names do not tell."""
        if len(self._callees) > 1 and DEFAULT_SIGNATURE not in self._numbers:
            raise Error(f"it does not tell which signature it is for; {self._wanted()}")
        return self._numbers.get(DEFAULT_SIGNATURE, 0)

    def _of_items(self, data: Any) -> Iterator[Call]:
        for index, item in enumerate(self._items(data)):
            try:
                yield from self._of_item(item)
            except Error as problem:
                raise Error(f"item {index}: {problem}") from None

    def _items(self, data: Any) -> Iterator[Any]:
        """The user's own exception stays attached, for its traceback."""
        count = 0
        try:
            for item in data() if callable(data) and not isinstance(data, Iterable) else data:
                yield item
                count += 1
        except Exception as problem:
            cause = f"{type(problem).__name__}: {shortened(str(problem))}".removesuffix(": ")
            raise Located(f"{self.name}: getting item {count} raised {cause}") from problem

    def _of_item(self, item: Any) -> Iterator[Call]:
        number = None
        match item:
            case (str(key), rest) if key in self._numbers or isinstance(rest, Mapping):
                if key not in self._numbers:
                    known = f"there are {quote_all(self._numbers)}{suggestion(key, self._numbers)}"
                    raise Error(f"there is no signature {quote(key)}; {known}")
                number, item = self._numbers[key], rest
        if isinstance(item, Mapping) and number is None:
            return self._of_arrays(_InMemory(item), False)[1]
        number = self._default() if number is None else number
        wanted = self._callees[number].inputs
        arrays = _InMemory(item if isinstance(item, Mapping) else self._named(item, wanted))
        keys = inputs.keys_by_input(arrays.keys, False, wanted, self._note)
        return self._stream(arrays, number, keys, False)[1]

    def _named(self, item: Any, wanted: Mapping[str, TensorType]) -> dict[str, Any]:
        """A list has an array for each input, unless it is plainly the numbers of the only one."""
        is_listed = isinstance(item, list | tuple) and (
            len(wanted) != 1 or len(item) == 1 or any(getattr(x, "shape", ()) != () for x in item)
        )
        given = item if is_listed else [item]
        if len(given) != len(wanted):
            count = "one array" if len(given) == 1 else f"{len(given)} arrays"
            raise Error(f"it holds {count}, but the model's inputs are {inputs.listed(wanted)}")
        if len(wanted) > 1:  # The order that the data's author had in mind may be another.
            self._note(f"note: taking each item's arrays as {quote_all(wanted)}, in that order")
        return dict(zip(wanted, given, strict=True))

    def _of_arrays(self, arrays: _Arrays, is_stack: bool) -> _Stream:
        """Signatures take turns, as those of a model with state would in use."""
        streams = []
        for number, callee in enumerate(self._callees):
            if keys := self._with_prefix(arrays, callee) or self._fitting(arrays, callee):
                streams.append(self._stream(arrays, number, keys, is_stack))
        if not streams:
            wanted = self._callees[number := self._default()].inputs
            keys = inputs.keys_by_input(arrays.keys, arrays.is_npy, wanted, self._note)
            streams.append(self._stream(arrays, number, keys, is_stack))
        turns = zip_longest(*(calls for _, calls in streams))
        return sum(count for count, _ in streams), filter(None, chain.from_iterable(turns))

    def _with_prefix(self, arrays: _Arrays, callee: Callee) -> dict[str, str] | None:
        """The key of each input, if there are keys like `signature/input`."""
        for prefix in (f"{key}/" for key in callee.keys):
            keys = (key for key in arrays.keys if key not in callee.inputs)
            if own := [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]:
                with self._within(callee):
                    found = inputs.keys_by_input(own, False, callee.inputs, self._note)
                return {name: prefix + key for name, key in found.items()}
        return None

    def _fitting(self, arrays: _Arrays, callee: Callee) -> Mapping[str, str] | None:
        """The key of each input, if each has an array of its name that it could take."""
        if arrays.is_npy or not any(inputs.matching_name(n, arrays.keys) for n in callee.inputs):
            return None
        with suppress(Error):
            keys = inputs.keys_by_input(arrays.keys, False, callee.inputs, self._note)
            if len(self._callees) > 1:
                _cuts(arrays, callee, keys, True)
            return keys
        return None

    @contextmanager
    def _within(self, callee: Callee) -> Iterator[None]:
        try:
            yield
        except Error as problem:
            if len(self._callees) == 1 or not callee.keys:
                raise
            raise Error(f"signature {quote(callee.keys[0])}: {problem}") from None

    def _stream(
        self, arrays: _Arrays, number: int, keys: Mapping[str, str], is_stack: bool
    ) -> _Stream:
        callee = self._callees[number]
        with self._within(callee):
            cuts = _cuts(arrays, callee, keys, is_stack and callee.takes_batches)
        for name, cut in cuts.items():
            self._note_doubts(name, callee.inputs[name], arrays.shape_of(keys[name]), cut, is_stack)
        count = min((cut.number for cut in cuts.values()), default=1)

        def calls() -> Iterator[Call]:
            columns = [_taken(arrays, keys[n], n, callee.inputs[n], cut) for n, cut in cuts.items()]
            with self._within(callee):
                for row in zip(*columns, strict=True) if columns else [()]:
                    yield Call(number, row)

        return count, calls()

    def _note_doubts(
        self, name: str, tensor: TensorType, shape: Shape, cut: Cut, is_stack: bool
    ) -> None:
        if cut.rows and (spare := shape[0] % cut.rows):
            self._note(
                f"note: input {quote(name)} takes {cut.rows} rows at a time, "
                f"so the last {spare} of {shape[0]} are left out"
            )
        is_open = tensor.shape and tensor.shape[0] is None
        if is_stack and is_open and not cut.rows and cut.shape[0] > 1:
            self._note(
                f"note: taking all {shape[0]} rows for input {quote(name)} as one sample; "
                "for several, give them a first axis of their own"
            )


def _cuts(arrays: _Arrays, callee: Callee, keys: Mapping[str, str], by_row: bool) -> dict[str, Cut]:
    shapes = {name: arrays.shape_of(keys[name]) for name in callee.inputs}
    for name, tensor in callee.inputs.items():
        key, has_rows = keys[name], any(shapes[name][:1])
        _check_kind(name, tensor, next(arrays.pieces(key, 1)) if has_rows else arrays.read(key))
    return agreeing_cuts(callee.inputs, shapes, by_row)


def _check_kind(name: str, tensor: TensorType, array: Array) -> None:
    given, wanted = (inputs.kind_of(x.dtype) for x in (array, tensor.element))
    if given != wanted and given in "bifc" and array.size:
        # Pixels, say, may or may not be meant to be divided by 255.
        advice = "; scale and cast it as you would to run the model" if wanted == "f" else ""
        kind = array.dtype.name
        raise Error(f"input {quote(name)} must be {inputs.describe(tensor)}, but is {kind}{advice}")


def _taken(arrays: _Arrays, key: str, name: str, tensor: TensorType, cut: Cut) -> Iterator[Array]:
    pieces = [arrays.read(key)] if cut.rows is None else arrays.pieces(key, cut.rows)
    for index, piece in enumerate(pieces):
        array = inputs.fitted(name, tensor, piece.reshape(cut.shape), tensor.element.dtype)
        if inputs.kind_of(array.dtype) in "fc" and not (is_finite := np.isfinite(array)).all():
            place = np.argwhere(~is_finite.reshape(piece.shape))[0]
            place[:1] += index * (cut.rows or 0)
            found = "NaN" if np.isnan(array[~is_finite][0]) else "infinity"
            raise Error(f"input {quote(name)} must be finite, but has {found} at {place.tolist()}")
        yield array.copy()  # A generator may fill the same array again.
