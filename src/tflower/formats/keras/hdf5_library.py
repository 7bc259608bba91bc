"""Asking the HDF5 library what a file holds, without following anything that leads out of it.

It uses h5py's low-level handles, since the high-level ones cost five times as much.
"""

import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import h5py
import numpy as np

from tflower.errors import Error, Unsupported, shortened
from tflower.formats.keras.forking import Allow
from tflower.formats.mapped import MappedFile
from tflower.ir import Array

DAMAGED = "its HDF5 data is damaged"
MOST_EXPANSION = 1100
"""How many times larger than its stored form a compressed part may be. Deflate reaches 1032."""
DEEPEST_GROUP = 256

_SECONDS_FOR_A_STEP = 5
"""Of CPU time. A step takes under a millisecond, or never ends."""
_FEWEST_BYTES_IN_A_SECOND = 1 << 20
_DECODED_AT_ONCE, _ALL_DECODED_AT_ONCE = 1 << 16, 1 << 23
_ALIGNMENT = 16
_ATTRIBUTES = re.compile(rb"(model_config|keras_version|backend|(layer|weight)_names|name)\d*")
# For any other, HDF5 would look for a shared library to load.
_COMPRESSORS = (h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_LZF)
_FILTERS = (*_COMPRESSORS, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32)


class Group(NamedTuple):
    attributes: dict[str, list[str]]
    members: dict[str, "Node"]


class Dataset(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    """Strings are objects."""
    data: int | Array | bytes
    """The offset of plain data, or else the values, or if they are many the path to decode."""


class Link(NamedTuple):
    """One that is soft, is external, or leads to a group that has a place already."""


Node: TypeAlias = Group | Dataset | Link | Unsupported


class Window(io.RawIOBase):
    """A range of a file, such as a zip's member, as a file that is quick to seek in."""

    def __init__(self, file: MappedFile, start: int, size: int) -> None:
        self.file, self.start, self.size, self._position = file, start, size, 0

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self.size - self._position)
        if count > 0:
            memoryview(buffer)[:count] = self.file.read(self.start + self._position, count).data
            self._position += count
        return max(count, 0)


def outline(
    window: Window, is_wanted: Callable[[str], bool], allow: Allow
) -> list[tuple[Group, str, Node]]:
    """Each member with its group and its name, starting with the root.

    The groups are left empty, as pickle would recurse through them. Those of the root's members
    that are not wanted have only a name.
    """
    with _opened(window, allow) as file:
        handle = h5py.h5g.open(file, b"/")
        root = Group(_attributes(handle), {})
        found: list[tuple[Group, str, Node]] = [(Group({}, {}), "", root)]
        waiting = [(root, handle, 0)]
        seen: dict[int, Node] = {h5py.h5o.get_info(handle).addr: Link()}
        room = _ALL_DECODED_AT_ONCE
        while waiting:
            group, handle, depth = waiting.pop()
            for key, address in _links(handle):
                allow(_SECONDS_FOR_A_STEP)
                name = key.decode(errors="surrogateescape")
                own_depth = depth + 1 + name.count("\\")  # On Windows, Keras flattened groups so.
                if own_depth > DEEPEST_GROUP:
                    raise Error(f"its HDF5 groups are nested more than {DEEPEST_GROUP} deep")
                node: Node
                if group is root and not is_wanted(name):
                    node = Group({}, {})
                elif address is None or address in seen:
                    node = Link() if address is None else seen[address]
                elif isinstance(member := h5py.h5o.open(handle, key), h5py.h5g.GroupID):
                    node, seen[address] = Group(_attributes(member), {}), Link()
                    waiting.append((node, member, own_depth))
                else:
                    node = seen[address] = _dataset(
                        member, window.size, min(room, _DECODED_AT_ONCE)
                    )
                    if isinstance(node, Dataset) and isinstance(node.data, np.ndarray):
                        room -= node.data.nbytes
                found.append((group, name, node))
        return found


def decoded(window: Window, path: bytes, size: int, allow: Allow) -> Array:
    with _opened(window, allow) as file:
        allow(_SECONDS_FOR_A_STEP + size / _FEWEST_BYTES_IN_A_SECOND)
        return _values(h5py.h5d.open(file, path))


def decode_into(
    file: BinaryIO, window: Window, sizes: dict[bytes, int], allow: Allow
) -> dict[bytes, int | Error]:
    """Write the numbers at each path. Gives their offsets in `file`, or what is wrong with them."""
    from tflower.isolation import needing_temporary_space  # Seldom needed.

    places: dict[bytes, int | Error] = {}
    with _opened(window, allow) as source:
        for path, size in sizes.items():
            allow(_SECONDS_FOR_A_STEP + size / _FEWEST_BYTES_IN_A_SECOND)
            try:
                with _reporting_damage():
                    data = _values(h5py.h5d.open(source, path)).reshape(-1).view(np.uint8)
                    if len(data) != size:
                        raise ValueError("a dataset is not of its stated size")
            except Error as problem:
                places[path] = problem
                continue
            with needing_temporary_space():
                places[path] = file.tell()
                file.write(data.data)
                file.write(bytes(-size % _ALIGNMENT))
                file.flush()
            del data
    return places


@contextmanager
def _opened(window: Window, allow: Allow) -> Iterator[Any]:
    allow(_SECONDS_FOR_A_STEP)
    with _reporting_damage(), h5py.File(window, "r") as file:
        yield file.id


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise Error(f"{DAMAGED}, or needs more memory than there is") from None
    except (OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError) as problem:
        raise Error(f"{DAMAGED}: {shortened(str(problem))}") from None


def _links(group: Any) -> list[tuple[bytes, int | None]]:
    """Each name, and for a hard link the address that it leads to."""
    links: list[tuple[bytes, int | None]] = []

    def note(name: bytes, link: Any) -> None:
        if b"/" in name:  # HDF5 would take it for a path, and follow the links on the way.
            raise ValueError("a name has a slash")
        links.append((name, link.u if link.type == h5py.h5l.TYPE_HARD else None))

    group.links.iterate(note, info=True)
    if len(dict(links)) < len(links):
        raise ValueError("a group has a name twice")
    return links


def _attributes(group: Any) -> dict[str, list[str]]:
    names: list[bytes] = []
    h5py.h5a.iterate(group, names.append)
    return {name.decode(): _texts(group, name) for name in names if _ATTRIBUTES.fullmatch(name)}


def _texts(group: Any, name: bytes) -> list[str]:
    attribute = h5py.h5a.open(group, name)
    if attribute.shape is None or not h5py.check_string_dtype(dtype := attribute.dtype):
        return []
    attribute.read(items := np.zeros(attribute.shape, dtype))
    return [item.decode(errors="surrogateescape") for item in items.ravel().tolist()]


def _dataset(dataset: Any, file_size: int, room: int) -> Dataset | Unsupported:
    """What is wrong with one counts only if a layer needs it. Up to `room` bytes are decoded."""
    if not isinstance(dataset, h5py.h5d.DatasetID):
        return Unsupported("is missing")
    layout = dataset.get_create_plist()
    # First, since HDF5 may open a virtual dataset's sources to tell its shape.
    if layout.get_external_count() or layout.get_layout() == h5py.h5d.VIRTUAL:
        return Unsupported("has HDF5 external storage: its data is in another file")
    filters = [layout.get_filter(i)[0] for i in range(layout.get_nfilters())]
    if not set(filters).issubset(_FILTERS) or sum(map(filters.count, _COMPRESSORS)) > 1:
        return Unsupported("is compressed with HDF5 filters that are not supported")
    stored, shape = dataset.dtype, dataset.shape
    if shape is None:
        return Unsupported("is missing")
    is_text = h5py.check_string_dtype(stored)
    is_number = stored == np.dtype("V2") or (stored.kind in "biuf" and stored.itemsize <= 8)
    if not (is_text or is_number):
        return Unsupported(f"has the type {shortened(str(stored))}, which is not supported")
    size = stored.itemsize * math.prod(shape)
    if size > MOST_EXPANSION * min(dataset.get_storage_size(), file_size) or (
        math.prod(filter(None, shape)) > MOST_EXPANSION * file_size
    ):
        problem = f"has the shape {list(shape)}, but not the data for it"
        return Unsupported(f"{problem}, even if that expands {MOST_EXPANSION:,} times")
    dtype = np.dtype(object if is_text else stored.str).newbyteorder("=")
    offset = dataset.get_offset()
    is_plain = not is_text and stored.isnative and dataset.get_type() == h5py.h5t.py_create(stored)
    if offset is not None and is_plain and offset + size <= file_size:
        return Dataset(shape, dtype, offset)
    is_small = size <= room
    return Dataset(shape, dtype, _values(dataset) if is_small else h5py.h5i.get_name(dataset))


def _values(dataset: Any) -> Array:
    is_text = h5py.check_string_dtype(dataset.dtype)
    values = np.asarray(h5py.Dataset(dataset)[()], object if is_text else None)
    return values.astype(values.dtype.newbyteorder("="), copy=False)
