"""An HDF5 file as a tree of plain objects.

The library can hang or crash on a damaged file, so it runs only in a copy of this process.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from tflower.errors import Error, Unsupported, quote
from tflower.formats.files import MappedFile, from_bytes
from tflower.formats.keras import hdf5_library as library
from tflower.formats.keras.forking import forked
from tflower.formats.keras.hdf5_library import Dataset, Group, Link, Node
from tflower.ir import Array, Dense, dense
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

        def values() -> Array:
            if isinstance(data, bytes):
                return forked(_FAILURE, partial(library.decoded, self._window, data, size))
            return data

        if element is STRING:
            return dense(values(), STRING)
        return from_bytes(element, shape, object(), lambda: values().reshape(-1).view(np.uint8))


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
