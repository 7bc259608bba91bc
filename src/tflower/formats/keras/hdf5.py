"""An HDF5 file as a tree of plain objects.

The library can hang or crash on a damaged file, so it runs only in a copy of this process.
"""

import math
import os
from collections.abc import Callable
from functools import cached_property, partial

from tflower.errors import Error, Unsupported, quote
from tflower.formats.keras import hdf5_library as library
from tflower.formats.keras.forking import forked
from tflower.formats.keras.hdf5_library import Dataset, Group, Link, Node
from tflower.formats.mapped import MappedFile, from_bytes
from tflower.ir import Dense, dense
from tflower.ir.types import BF16, STRING, element_of

_FAILURE = f"{library.DAMAGED}: reading it"


class Hdf5:
    """The `size` bytes of `file` from `start` on, with the root's members that are wanted."""

    def __init__(
        self, file: MappedFile, start: int, size: int, is_wanted: Callable[[str], bool]
    ) -> None:
        self._window = library.Window(file, start, size)
        listed = forked(_FAILURE, partial(library.outline, self._window, is_wanted))
        for group, name, member in listed:
            group.members[name] = member
        _, _, self.root = listed[0]
        self._datasets = [node for _, _, node in listed if isinstance(node, Dataset)]

    def tensor(self, dataset: Node | None, name: str) -> Dense:
        if not isinstance(dataset, Dataset):
            problem = dataset if isinstance(dataset, Unsupported) else "is missing"
            raise Error(f"its weight {quote(name)} {problem}")
        shape, dtype, data = dataset
        size, file = dtype.itemsize * math.prod(shape), self._window.file
        # HDF5 has no bfloat16, so Keras writes opaque bytes.
        element = {"V": BF16, "O": STRING}.get(dtype.kind) or element_of(dtype)
        if isinstance(data, int):
            place = self._window.start + data
            return from_bytes(element, shape, (file, place), lambda: file.read(place, size))
        if not isinstance(data, bytes):
            return dense(data.view(element.dtype), element)
        if element is STRING:
            return dense(
                forked(_FAILURE, partial(library.decoded, self._window, data, size)), STRING
            )
        decoded, places = self._decoded
        if isinstance(start := places[data], Error):
            raise start
        return from_bytes(element, shape, (decoded, start), lambda: decoded.read(start, size))

    @cached_property
    def _decoded(self) -> tuple[MappedFile, dict[bytes, int | Error]]:
        """A temporary file with all the numbers that are not stored plainly, and their places."""
        import tempfile  # Keras itself writes no such files.

        from tflower.isolation import needing_temporary_space

        sizes = {
            node.data: node.dtype.itemsize * math.prod(node.shape)
            for node in self._datasets
            if isinstance(node.data, bytes) and not node.dtype.hasobject
        }
        if sum(sizes.values()) > library.MOST_EXPANSION * self._window.size:
            raise Error(f"its weights expand over {library.MOST_EXPANSION:,} times")
        with needing_temporary_space(), tempfile.TemporaryFile() as file:
            places = forked(_FAILURE, partial(library.decode_into, file, self._window, sizes))
            kept = os.fdopen(os.dup(file.fileno()), "rb", buffering=0)
        return MappedFile(self._window.file.path, kept), places


def find(node: Node | None, path: str) -> Node | None:
    for name in filter(None, path.split("/")):
        node = node.members.get(name) if isinstance(node, Group) else None
        if isinstance(node, Link):
            raise Error(f"{quote(path)} is an HDF5 link, which may lead out of the file or loop")
    return node


def members(node: Node | None) -> list[str]:
    return list(node.members) if isinstance(node, Group) else []


def texts(node: Node | None, name: str) -> list[str]:
    """The strings of an attribute, or none. Keras splits a long one into `name0`, `name1`..."""
    attributes = node.attributes if isinstance(node, Group) else {}
    if name in attributes:
        return attributes[name]
    parts: list[list[str]] = []
    while (part := f"{name}{len(parts)}") in attributes:
        parts.append(attributes[part])
    return [text for part in parts for text in part]
