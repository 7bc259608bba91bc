"""Reading HDF5 without following anything that leads out of the file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import h5py
import numpy as np

from tflower.errors import Error, quote, shortened
from tflower.formats.files import MappedFile, from_bytes
from tflower.ir import Array, Dense, ElementType, dense
from tflower.ir.types import BF16, STRING, element_of

Node: TypeAlias = Any
"""A group or a dataset, by h5py's low-level handle. The high-level ones cost five times as much."""

MOST_EXPANSION = 1100
"""How many times larger than its stored form a compressed part may be. Deflate reaches 1032."""

# For any other, HDF5 would look for a shared library to load.
_FILTERS = (
    h5py.h5z.FILTER_DEFLATE,
    h5py.h5z.FILTER_SHUFFLE,
    h5py.h5z.FILTER_FLETCHER32,
    h5py.h5z.FILTER_LZF,
)


class _Window(io.RawIOBase):
    """A range of a file, such as a zip's member, as a file that is quick to seek in."""

    def __init__(self, file: MappedFile, start: int, size: int) -> None:
        self._file, self._start, self._size, self._position = file, start, size, 0

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self._size - self._position)
        if count > 0:
            memoryview(buffer)[:count] = self._file.read(self._start + self._position, count).data
            self._position += count
        return max(count, 0)


class Hdf5:
    """The `size` bytes of `file` from `start` on."""

    def __init__(self, file: MappedFile, start: int, size: int) -> None:
        self._file, self._start, self._size = file, start, size

    @contextmanager
    def opened(self) -> Iterator[Node]:
        """Gives the root group. A file that is still open when Python exits would crash it."""
        try:
            with h5py.File(_Window(self._file, self._start, self._size), "r") as file:
                yield h5py.h5g.open(file.id, b"/")
        except (OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError) as problem:
            raise Error(f"its HDF5 data is damaged: {shortened(str(problem))}") from None

    def tensor(self, dataset: Node, name: str) -> Dense:
        if not isinstance(dataset, h5py.h5d.DatasetID) or dataset.shape is None:
            raise Error(f"its weight {quote(name)} is missing")
        layout = dataset.get_create_plist()
        if layout.get_external_count() or layout.get_layout() == h5py.h5d.VIRTUAL:
            raise Error(f"{quote(name)} has HDF5 external storage: its data is in another file")
        if any(layout.get_filter(i)[0] not in _FILTERS for i in range(layout.get_nfilters())):
            raise Error(f"{quote(name)} is compressed with an HDF5 filter that is not supported")
        stored, shape = dataset.dtype, dataset.shape
        size = stored.itemsize * int(np.prod(shape, dtype=object))
        if size > MOST_EXPANSION * min(dataset.get_storage_size(), self._size):
            raise Error(f"{quote(name)} has the shape {list(shape)}, but not the data for it")
        if h5py.check_string_dtype(stored):
            return dense(np.array(h5py.Dataset(dataset)[()], object), STRING)
        element, offset = _element(stored, name), dataset.get_offset()
        is_plain = dataset.get_type() == h5py.h5t.py_create(stored) and stored.isnative
        if offset is not None and is_plain and offset + size <= self._size:
            place = self._start + offset
            origin = self._file, place
            return from_bytes(element, shape, origin, lambda: self._file.read(place, size))
        path = h5py.h5i.get_name(dataset)
        return from_bytes(element, shape, object(), lambda: self._decoded(path))

    def _decoded(self, path: bytes) -> Array:
        with self.opened() as root:
            values = np.asarray(h5py.Dataset(h5py.h5d.open(root, path))[()])
        return values.astype(values.dtype.newbyteorder("=")).reshape(-1).view(np.uint8)


def _element(stored: np.dtype[Any], name: str) -> ElementType:
    if stored == np.dtype("V2"):  # HDF5 has no bfloat16, so Keras writes opaque bytes.
        return BF16
    if stored.kind not in "biuf" or stored.itemsize > 8:
        raise Error(f"{quote(name)} has the type {stored}, which is not supported")
    return element_of(stored)


def find(group: Node, path: str) -> Node | None:
    for name in filter(None, path.encode(errors="surrogateescape").split(b"/")):
        if not is_group(group) or not group.links.exists(name):
            return None
        if group.links.get_info(name).type != h5py.h5l.TYPE_HARD:
            raise Error(f"{quote(path)} is an HDF5 link, which could lead to another file")
        group = h5py.h5o.open(group, name)
    return group


def is_group(node: Node) -> bool:
    return isinstance(node, h5py.h5g.GroupID)


def members(group: Node) -> list[str]:
    return [name.decode(errors="surrogateescape") for name in group]


def texts(node: Node, name: str) -> list[str]:
    """The strings of an attribute, or none. Keras splits a long one into `name0`, `name1`..."""
    attributes = h5py.AttributeManager(h5py.Group(node))
    if name in attributes:
        parts = [attributes[name]]
    else:
        parts = []
        while (part := f"{name}{len(parts)}") in attributes:
            parts.append(attributes[part])
    items = (item for part in parts for item in np.asarray(part, object).flat)
    return [i.decode(errors="surrogateescape") if isinstance(i, bytes) else str(i) for i in items]
