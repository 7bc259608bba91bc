"""The file of recorded cases: compressed JSON, so that reading it runs no code."""

import gzip
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

PATH = Path(__file__).with_name("cases.json.gz")


class Case(NamedTuple):
    graph: bytes
    """A GraphDef whose inputs are in0, in1, ... and whose outputs are out0, out1, ..."""
    calls: list
    """For each call, the list of inputs and the list of TensorFlow's outputs."""


def _encode(item):
    if isinstance(item, bytes):
        return {"bytes": item.hex()}
    return {"bytes": item.tobytes().hex(), "dtype": item.dtype.str, "shape": item.shape}


def _decode(fields):
    if "bytes" not in fields:
        return fields
    data = bytes.fromhex(fields["bytes"])
    if "dtype" not in fields:
        return data
    return np.frombuffer(data, fields["dtype"]).reshape(fields["shape"])


def save(cases):
    PATH.write_bytes(gzip.compress(json.dumps(cases, default=_encode).encode(), mtime=0))


def load():
    cases = json.loads(gzip.decompress(PATH.read_bytes()), object_hook=_decode)
    return {name: Case(*fields) for name, fields in cases.items()}
