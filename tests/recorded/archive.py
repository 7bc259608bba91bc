"""The files of recorded cases: compressed JSON, so that reading them runs no code."""

import gzip
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

_FOLDER = Path(__file__).with_name("families")
FAMILIES = sorted(path.stem for path in _FOLDER.glob("*.py"))
_OUTPUTS = Path(__file__).with_name("outputs.json.gz")


class Case(NamedTuple):
    graph: bytes
    """A GraphDef whose inputs are in0, in1, ... and whose outputs are out0, out1, ..."""
    calls: list
    """For each call, the list of inputs and the list of TensorFlow's outputs."""
    refused: dict
    """By back end, a pattern for the message."""


def _encode(item):
    if isinstance(item, bytes):
        return {"bytes": item.hex()}
    if item.dtype == object:
        return {"strings": list(item.flat), "shape": item.shape}
    return {"bytes": item.tobytes().hex(), "dtype": item.dtype.str, "shape": item.shape}


def _decode(fields):
    if "strings" in fields:
        return np.array(fields["strings"], object).reshape(fields["shape"])
    if "bytes" not in fields:
        return fields
    data = bytes.fromhex(fields["bytes"])
    if "dtype" not in fields:
        return data
    return np.frombuffer(data, fields["dtype"]).reshape(fields["shape"])


def _write(path, content):
    path.write_bytes(gzip.compress(json.dumps(content, default=_encode).encode(), mtime=0))


def _read(path):
    return json.loads(gzip.decompress(path.read_bytes()), object_hook=_decode)


def save(family, cases):
    _write(_FOLDER / f"{family}.json.gz", cases)


def save_outputs(outputs):
    _write(_OUTPUTS, outputs)


def load_outputs():
    """For each TensorFlow op that has several: their names, and whether each is a list."""
    return _read(_OUTPUTS)


def load():
    cases = {}
    for family in FAMILIES:
        for name, fields in _read(_FOLDER / f"{family}.json.gz").items():
            cases[f"{family}.{name}"] = Case(*fields)
    return cases
