"""The files of a `.keras` model, zipped or in a folder."""

import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from tflower.errors import Error, quote, shortened
from tflower.formats.containment import is_inside
from tflower.formats.keras.hdf5_library import MOST_EXPANSION
from tflower.formats.keras.paths import CONFIG, WEIGHTS
from tflower.formats.keras.serialization import LARGEST_CONFIG
from tflower.formats.mapped import MappedFile
from tflower.formats.zips import METHODS

_LOCAL_HEADER = struct.Struct("<26xHH")
_CHUNK = 1 << 20
# Parsed JSON takes up to 30 times its size, so beyond any real size it must not pack too well.
_LARGEST_WELL_PACKED, _MOST_TEXT_EXPANSION = 1 << 24, 100


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, name: str) -> bytes | None:
        """A small file, if it is there."""
        path = self._own(name)
        if not path.is_file():
            return None
        _check_size(name, path.stat().st_size, LARGEST_CONFIG)
        return path.read_bytes()

    def weights(self) -> tuple[MappedFile, int, int]:
        """The file that holds them, their offset and their size."""
        if not (path := self._own(WEIGHTS)).is_file():
            raise Error(f"it has no {WEIGHTS}")
        file = MappedFile(path)
        return file, 0, file.size

    def _own(self, name: str) -> Path:
        if not is_inside(self._path / name, self._path / CONFIG):
            raise Error(f"its {quote(name)} leads out of the model's folder")
        return self._path / name


class Zip:
    def __init__(self, path: Path) -> None:
        self._file = MappedFile(path)
        with _reporting_bad_zip():
            self._zip = zipfile.ZipFile(path)
        entries = {entry.filename.replace("\\", "/"): entry for entry in self._zip.infolist()}
        if any(entry.compress_type not in METHODS for entry in entries.values()):
            raise Error("this zip is compressed with another method than Deflate; unzip it")
        configs = [name for name in entries if name.rpartition("/")[2] == CONFIG]
        if not configs:
            raise Error(f"this zip has no {CONFIG}, so it is not a .keras file")
        folder = min(configs, key=len).removesuffix(CONFIG)  # If a model's folder was zipped.
        self._entries = {name.removeprefix(folder): entry for name, entry in entries.items()}

    def read(self, name: str) -> bytes | None:
        if name not in self._entries:
            return None
        entry = self._entries[name]
        packed = min(entry.compress_size, self._file.size)
        limit = max(_LARGEST_WELL_PACKED, _MOST_TEXT_EXPANSION * packed)
        _check_size(name, entry.file_size, min(limit, LARGEST_CONFIG))
        with _reporting_bad_zip(), self._zip.open(entry) as member:
            return member.read(entry.file_size + 1)  # Else it inflates all that it finds.

    def weights(self) -> tuple[MappedFile, int, int]:
        if WEIGHTS not in self._entries:
            raise Error(f"it has no {WEIGHTS}")
        entry = self._entries[WEIGHTS]
        _check_size(WEIGHTS, entry.file_size, MOST_EXPANSION * self._file.size)
        with _reporting_bad_zip(), self._zip.open(entry) as member:
            if entry.compress_type == zipfile.ZIP_STORED:
                while member.read(_CHUNK):  # To check its CRC. The weights are used in place.
                    pass
                header = self._file.read(entry.header_offset, _LOCAL_HEADER.size).data
                start = entry.header_offset + len(header) + sum(_LOCAL_HEADER.unpack(header))
                file = self._file
            else:
                from tflower.isolation import needing_temporary_space  # Seldom needed.

                with needing_temporary_space():
                    unpacked = tempfile.TemporaryFile()  # noqa: SIM115  (MappedFile closes it)
                    shutil.copyfileobj(member, unpacked)
                    # Unbuffered, since a forked reader moves the position that it shares with us.
                    file, start = MappedFile(Path(WEIGHTS), cast(BinaryIO, unpacked.detach())), 0
        return file, start, entry.file_size


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise Error(f"its {quote(name)} has {size:,} bytes, which is above the limit of {limit:,}")


@contextmanager
def _reporting_bad_zip() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as problem:
        raise Error(f"it cannot be unzipped: {shortened(str(problem))}") from None
