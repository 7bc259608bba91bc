"""Reading the tables of a flatbuffer that may be corrupt. The generated classes check nothing."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tflower.errors import Error
from tflower.formats.mapped import Skimmer
from tflower.ir import Array

_SCALARS = {code: struct.Struct(f"<{code}") for code in "?bBHiIQ"}
_WORD = 4
_MOST_REREADING = 32


class Place(NamedTuple):
    """A range of the file."""

    offset: int
    size: int


def corrupt(problem: str) -> Error:
    return Error(f"the file is truncated or corrupt: {problem}")


def slots(names: str) -> dict[str, int]:
    """A table's layout, from its fields in the schema's order. A union takes two."""
    return {name: slot for slot, name in enumerate(names.split())}


class Flatbuffer:
    def __init__(self, skimmer: Skimmer) -> None:
        self.data = memoryview(skimmer.data)
        self._visit = skimmer.visit
        # Tables may share parts, so a small file could otherwise take very long to read.
        self.allowance = _MOST_REREADING * len(self.data) + (1 << 22)

    def scalar(self, code: str, position: int) -> Any:
        layout = _SCALARS[code]
        if not 0 <= position <= len(self.data) - layout.size:
            raise corrupt("an offset points outside it")
        self._visit(position)
        return layout.unpack_from(self.data, position)[0]

    def checked(self, place: Place) -> Place:
        if place.offset + place.size > len(self.data):
            end = place.offset + place.size
            raise corrupt(f"it has {len(self.data):,} bytes, but a part of it ends at {end:,}")
        return place

    def view(self, place: Place) -> memoryview:
        self.spend(place.size)
        return self.data[place.offset : place.offset + place.size]

    def spend(self, size: int) -> None:
        self.allowance -= size
        if self.allowance < 0:
            limit = f"to over {_MOST_REREADING} times its size"
            raise corrupt(f"its tables refer to the same parts over and over, {limit}")

    def follow(self, position: int) -> int:
        return position + int(self.scalar("I", position))


class Table:
    __slots__ = ("file", "layout", "offsets", "position")

    def __init__(self, file: Flatbuffer, position: int, layout: Mapping[str, int]) -> None:
        self.file = file
        self.position = position
        self.layout = layout
        vtable = position - file.scalar("i", position)
        count = max(file.scalar("H", vtable) - _WORD, 0) // 2
        entries = file.view(file.checked(Place(vtable + _WORD, 2 * count)))
        file.spend(16 * _WORD)
        self.offsets = struct.unpack(f"<{count}H", entries)
        if any(self.offsets[len(layout) :]):
            raise Error("the file has fields that are newer than our schema, or is corrupt")

    def _find(self, name: str) -> int:
        """The field's position, or 0 if it is left out."""
        slot = self.layout[name]
        offset = self.offsets[slot] if slot < len(self.offsets) else 0
        return offset and self.position + offset

    def scalar(self, name: str, code: str, default: Any = 0) -> Any:
        position = self._find(name)
        return self.file.scalar(code, position) if position else default

    def place(self, name: str, item_size: int = 1) -> Place | None:
        """Where the items of a vector are."""
        if not (position := self._find(name)):
            return None
        start = self.file.follow(position)
        return self.file.checked(Place(start + _WORD, self.file.scalar("I", start) * item_size))

    def data(self, name: str) -> bytes:
        place = self.place(name)
        return bytes(self.file.view(place)) if place else b""

    def text(self, name: str) -> str:
        return self.data(name).decode(errors="surrogateescape")

    def ints(self, name: str) -> tuple[int, ...]:
        place = self.place(name, _WORD)
        return struct.unpack(f"<{place.size // _WORD}i", self.file.view(place)) if place else ()

    def array(self, name: str, dtype: np.dtype[Any]) -> Array:
        place = self.place(name, dtype.itemsize)
        return np.frombuffer(bytes(self.file.view(place)) if place else b"", dtype)

    def table(self, name: str, layout: Mapping[str, int]) -> Table | None:
        position = self._find(name)
        return Table(self.file, self.file.follow(position), layout) if position else None

    def tables(self, name: str, layout: Mapping[str, int]) -> list[Table]:
        start, size = self.place(name, _WORD) or (0, 0)
        positions = map(self.file.follow, range(start, start + size, _WORD))
        return [Table(self.file, position, layout) for position in positions]
