"""The recordings: for each family, a tar of the files that Keras saved and of what it computed."""

import io
import json
import tarfile
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

FOLDER = Path(__file__).with_name("families")


class Recording(NamedTuple):
    files: dict
    """The model's bytes, by suffix."""
    calls: list
    """For each call in turn, the list of inputs and the list of Keras's outputs."""
    expectations: dict


def save(family, recordings):
    with tarfile.open(FOLDER / f"{family}.tar.xz", "w:xz") as tar:
        for name, (files, calls, expectations) in recordings.items():
            arrays = io.BytesIO()
            np.savez(arrays, *(array for call in calls for part in call for array in part))
            counts = [len(calls), *map(len, calls[0])]
            notes = json.dumps([counts, expectations]).encode()
            for suffix, content in {**files, ".npz": arrays.getvalue(), ".json": notes}.items():
                member = tarfile.TarInfo(f"{name}/model{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))


def _recording(files):
    (calls, inputs, outputs), expectations = json.loads(files.pop(".json"))
    stored = np.load(io.BytesIO(files.pop(".npz"))).values()
    arrays = (array.astype(object) if array.dtype.kind == "S" else array for array in stored)
    listed = [[[next(arrays) for _ in range(n)] for n in (inputs, outputs)] for _ in range(calls)]
    return Recording(files, listed, expectations)


@lru_cache(maxsize=1)  # `record_release.py` runs on Python 3.7, which has no `cache`.
def load():
    """By names such as `core.dense-3`, which ends in the Keras that made it."""
    found = {}
    for path in sorted(FOLDER.glob("*.tar.xz")):
        with tarfile.open(path) as tar:
            for member in tar:
                name, suffix = member.name.split("/model")
                files = found.setdefault(f"{path.name.partition('.')[0]}.{name}", {})
                files[suffix] = tar.extractfile(member).read()
    return {name: _recording(files) for name, files in found.items()}


def written(name, folder, suffix=None):
    """The path of a recorded model's file, once it is in `folder`."""
    files = load()[name].files
    suffix = suffix or next(iter(files))
    path = folder / f"model{suffix}"
    path.write_bytes(files[suffix])
    return path
