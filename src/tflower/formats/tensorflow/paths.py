"""Which files make up the model at a path."""

import re
from collections.abc import Iterator
from pathlib import Path

from tflower.errors import Error, suggestion

_SUFFIXES = (".pb", ".pbtxt")
_EXPECTED = "give a SavedModel folder, or a .keras, .h5, .pb, .pbtxt, .tflite, .mlir or .mlirbc"
_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt", "fingerprint.pb", "keras_metadata.pb")
_SAVED_MODEL_FOLDERS = ("variables", "assets", "assets.extra", "debug")


def find_graph_file(path: Path) -> Path:
    if path.is_dir():
        found = [file for suffix in _SUFFIXES if (file := path / f"saved_model{suffix}").is_file()]
        if not found:
            raise Error(f"this folder has no saved_model.pb; {_EXPECTED}")
        return found[0]
    if not path.exists():
        beside = (other.name for other in path.parent.glob("*") if other.exists())
        raise Error(f"no such file or folder{suggestion(path.name, beside)}")
    if not path.is_file():
        raise Error("it is not a regular file")
    if path.suffix.lower() not in _SUFFIXES:
        raise Error(f"this kind of file is not supported; {_EXPECTED}")
    return path


def model_files(path: Path) -> Iterator[Path]:
    """All of them, whether or not a conversion reads them. Lazy, as a new output needs no list."""
    graph = find_graph_file(path)
    yield graph
    if holds_saved_model(graph):
        yield from filter(Path.is_file, (graph.parent / name for name in _SAVED_MODEL_FILES))
        for name in _SAVED_MODEL_FOLDERS:
            yield from filter(Path.is_file, (graph.parent / name).rglob("*"))


def is_text(path: Path) -> bool:
    return path.suffix.lower() == ".pbtxt"


def holds_saved_model(path: Path) -> bool:
    """By content, since users rename these files: a GraphDef starts with a node."""
    with path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise Error(f"{path.name} is empty")
    if is_text(path):
        return bool(re.search(rb"^[^\w#]*(saved_model_schema_version|meta_graphs)\b", start, re.M))
    return start[0] == 0x08 or (path.name.lower() == "saved_model.pb" and start[0] != 0x0A)
