"""numpy's `.npy` and `.npz` files. Nothing here reads or writes a pickle."""

import math
import re
import sys
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

import numpy as np

from tflower.errors import Error, quote, shortened
from tflower.formats.zips import open_member
from tflower.ir import Array

_NPY, _ZIP = b"\x93NUMPY", b"PK"
_ONLY_KEY = "arr_0"
_LARGEST_EXPANSION = 1 << 30
_USUAL_COMPRESSION = 16
_UNSTORABLE = re.compile("[\\0\\ud800-\\udfff]")  # Surrogates stand for bytes that are not UTF-8.


class ArrayFile:
    """An array is read only when it is asked for. A `.npy` file has the key `np.savez` gives."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            start = file.read(len(_NPY))
        if not start.startswith((_NPY, _ZIP)):
            raise Error("it is not a .npz or .npy file; write one with numpy.savez")
        self.is_npy = start == _NPY
        self.keys = [_ONLY_KEY]
        if not self.is_npy:
            with _reading("it"), zipfile.ZipFile(path) as archive:
                self.keys = [n[:-4] for n in archive.namelist() if n.endswith(".npy")]

    def read(self, key: str) -> Array:
        with self._opened(key) as file:
            shape, _, dtype = _header(file)
            self._check_expansion(key, math.prod(shape) * dtype.itemsize)
            file.seek(0)
            return _checked(np.lib.format.read_array(file, allow_pickle=False))

    def shape_of(self, key: str) -> tuple[int, ...]:
        with self._opened(key) as file:
            return _header(file).shape

    def pieces(self, key: str, rows: int) -> Iterator[Array]:
        """The array, `rows` of its first axis at a time. Any that are left over are not read."""
        with self._opened(key) as file:
            shape, is_by_column, dtype = _header(file)
            whole = self.read(key) if is_by_column or dtype.hasobject else None
            size = rows * math.prod(shape[1:]) * dtype.itemsize
            self._check_expansion(key, size)
            for start in range(0, shape[0] - rows + 1, rows):
                if whole is None:
                    yield _checked(np.frombuffer(file.read(size), dtype).reshape(rows, *shape[1:]))
                else:
                    yield whole[start : start + rows]

    def _check_expansion(self, key: str, size: int) -> None:
        stored = self._path.stat().st_size
        if size > _USUAL_COMPRESSION * stored + _LARGEST_EXPANSION:
            what = "it" if self.is_npy else f"its array {quote(key)}"
            problem = f"declares over {_LARGEST_EXPANSION:,} bytes, but the file has {stored:,}"
            raise Error(f"{what} {problem}; it is damaged, or must be saved without compression")

    @contextmanager
    def _opened(self, key: str) -> Iterator[IO[bytes]]:
        if self.is_npy:
            with _reading("it"), self._path.open("rb") as file:
                yield file
        else:
            with (
                _reading(f"its array {quote(key)}"),
                zipfile.ZipFile(self._path) as archive,
                open_member(archive, archive.getinfo(f"{key}.npy")) as member,
            ):
                yield member


class _Header(NamedTuple):
    shape: tuple[int, ...]
    is_by_column: bool
    dtype: np.dtype[Any]


def _header(file: IO[bytes]) -> _Header:
    if np.lib.format.read_magic(file) == (1, 0):
        return _Header(*np.lib.format.read_array_header_1_0(file))
    return _Header(*np.lib.format.read_array_header_2_0(file))


def _checked(array: Array) -> Array:
    """numpy reads these, though it never writes them and cannot work with them."""
    if not array.itemsize:
        raise ValueError("its elements have no size")
    if array.dtype.kind == "U":
        codes = array.ravel().view(f"{array.dtype.byteorder}u4")
        if codes.max(initial=0) > sys.maxunicode:
            raise ValueError("its text is not Unicode")
    return array


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except Exception as problem:  # zipfile, zlib and numpy raise many kinds for a damaged file.
        if "allow_pickle" in str(problem):
            advice = "save numbers, or strings as an array of dtype str or bytes"
            raise Error(f"{what} holds pickled objects, which are never loaded; {advice}") from None
        raise Error(f"{what} is damaged: {shortened(str(problem))}") from None


def write_npz(arrays: Mapping[str, Array], file: BinaryIO) -> None:
    """Unlike `np.savez`, this takes any names."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            if _UNSTORABLE.search(name):
                raise Error(f"a .npz file cannot hold the name {quote(name)}")
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, _storable(name, array), allow_pickle=False)


def _storable(name: str, array: Array) -> Array:
    if array.dtype.type.__module__ == "ml_dtypes":
        return array.astype(np.float32)  # Holds each of them exactly.
    if not array.dtype.hasobject:
        return array
    if any(string.endswith(b"\0") for string in array.flat):
        raise Error(f"a string of {quote(name)} ends in a zero byte, which a .npz file would lose")
    return array.astype(bytes)
