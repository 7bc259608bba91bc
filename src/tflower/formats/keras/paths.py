"""Which paths are Keras models, and which files make them up."""

from collections.abc import Iterator
from pathlib import Path

CONFIG, METADATA, WEIGHTS = "config.json", "metadata.json", "model.weights.h5"

_SUFFIXES = (".keras", ".h5", ".hdf5", ".hdf", ".h5py")
_HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
_ZIP_MAGIC = b"PK\x03\x04"


def folder_of(path: Path) -> Path | None:
    """The unzipped model that `path` is, or is the configuration or the weights of."""
    folder = path.parent if path.name in (CONFIG, WEIGHTS) else path
    is_model = sum((folder / name).is_file() for name in (CONFIG, METADATA, WEIGHTS)) > 1
    return folder if is_model and not (folder / "saved_model.pb").exists() else None


def is_zip(path: Path) -> bool:
    return _starts_with(path, _ZIP_MAGIC)


def is_hdf5(path: Path) -> bool:
    return _starts_with(path, _HDF5_MAGIC)


def is_keras(path: Path) -> bool:
    """Contents come before the suffix, since Keras 2 wrote HDF5 under any name."""
    if folder_of(path):
        return True
    if not path.is_file():
        return False
    return path.suffix.lower() in _SUFFIXES or is_hdf5(path) or is_zip(path)


def keras_files(path: Path) -> Iterator[Path]:
    if folder := folder_of(path):
        yield from filter(Path.is_file, (folder / name for name in (CONFIG, METADATA, WEIGHTS)))
        yield from filter(Path.is_file, (folder / "assets").rglob("*"))
    else:
        yield path


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic
