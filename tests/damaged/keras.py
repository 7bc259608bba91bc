"""Damaged `.keras` and `.h5` files."""

import io
import json
import math
import zipfile
from functools import cache

import h5py
import numpy as np

from tests.damaged.runner import Mutant, damage, flip
from tests.formats.keras import archive
from tflower.formats.keras.paths import CONFIG, METADATA, WEIGHTS

NUMBERS = [0, 1, 2, 3, 4, 5, -1, -2, 65, 100_000, 2**31 - 1, 2**31, -(2**31), 2**63, 10**30]
FLOATS = [0.0, 0.5, 1.0, -1.5, 1e-50, 1e9, 1e300, math.inf, math.nan]
TEXTS = (
    "float16 float64 bfloat16 int32 uint8 int64 bool string complex64 same valid causal relu "
    "channels_first channels_last nearest bilinear ../x é \ud800 3.0.0 2.2.4-tf"
).split()
OTHERS = [None, True, False, "", [], {}, [[]], [None], [1, 2], [0, 0, 0]]
_NOT_READ = ("_initializer", "_regularizer", "_constraint", "registered_name", "compile_config")


@cache
def _recorded():
    files = (
        (name, suffix, data)
        for name, recording in sorted(archive.load().items())
        for suffix, data in recording.files.items()
    )
    return [file for file in files if len(file[2]) < 200_000]


def mutants(random):
    while True:
        name, suffix, data = random.choice(_recorded())
        change = random.choice([_bytes, _hdf5_bytes, _hdf5_objects, *[_config] * 6])
        if change is _bytes:
            data, note = _bytes(data, random)
        elif zipfile.is_zipfile(io.BytesIO(data)):
            data, note = _in_zip(change, data, random)
        else:
            data, note = (_config_in_hdf5 if change is _config else change)(data, random)
        output = "out.mlir" if random.random() < 0.2 else "out.tflite"
        yield Mutant({f"model{suffix}": data}, f"model{suffix}", output, note=f"{name}: {note}")


def _bytes(data, random):
    """A zip's directory is at its end."""
    kept = random.choice([0, len(data) - 300])
    return data[:kept] + damage(data[kept:], random), "bytes"


def _hdf5_bytes(data, random):
    """Most of a file is padding, so this aims at what follows the signature of a structure."""
    signature = random.choice([b"\x89HDF", b"TREE", b"HEAP", b"SNOD", b"GCOL", b"\x01\0\x06\0"])
    start = data.find(signature, random.randrange(len(data)))
    start = max(data.find(signature) if start < 0 else start, 0)
    end = start + random.choice([32, 64, 256])
    return data[:start] + flip(data[start:end], random) + data[end:], f"bytes at {start}"


def _in_zip(change, data, random):
    with zipfile.ZipFile(io.BytesIO(data)) as source:
        members = {name: source.read(name) for name in source.namelist()}
    name = CONFIG if change is _config else WEIGHTS
    if random.random() < 0.03:
        name, change = random.choice([(METADATA, _config), (random.choice([*members]), _bytes)])
    members[name], note = change(members[name], random)
    with zipfile.ZipFile(changed := io.BytesIO(), "w", random.choice([0, 0, 0, 8])) as file:
        for member, content in members.items():
            file.writestr(zipfile.ZipInfo(member), content, file.compression)
    return changed.getvalue(), f"{name}, {note}"


def _config_in_hdf5(data, random):
    with h5py.File(changed := io.BytesIO(data), "r+") as file:
        config, note = _config(file.attrs["model_config"], random)
        file.attrs["model_config"] = config.decode()
    return changed.getvalue(), note


def _config(text, random):
    model, notes = json.loads(text), []
    for _ in range(random.choice([1, 1, 2])):
        places = list(_places(model, ""))
        # By name first, or the options that every layer has would be chosen nearly always.
        role = random.choice(sorted({role for _, _, role in places}) or [""])
        for holder, key, _ in random.sample(
            alike := [p for p in places if p[2] == role], bool(alike)
        ):
            if random.random() < 0.05:
                del holder[key]
                notes.append(f"no {role}")
            else:
                other_holder, other_key, _ = random.choice(random.choice([alike, places]))
                other = json.loads(json.dumps(other_holder[other_key]))
                holder[key] = _another(holder[key], other, random)
                notes.append(f"{role} = {holder[key]!a:.60}")
    return json.dumps(model).encode(), ", ".join(notes)


def _places(holder, role):
    is_dict = isinstance(holder, dict)
    for key, value in holder.items() if is_dict else enumerate(holder):
        own = key if is_dict and key not in ("value", "items") else f"{role}[]"
        if not own.endswith(_NOT_READ):
            yield holder, key, own
            if isinstance(value, dict | list):
                yield from _places(value, own)


def _another(value, other, random):
    if random.random() < 0.3:
        return random.choice(random.choice([NUMBERS, FLOATS, TEXTS, OTHERS, [other]]))
    if isinstance(value, bool):
        return not value
    if isinstance(value, list) and value:
        return random.choice([value[1:], value[:-1], value + value[-1:], value[::-1], other])
    alike = {int: NUMBERS, type(None): NUMBERS, float: FLOATS, str: [random.choice(TEXTS), other]}
    return random.choice(alike.get(type(value), [other]))


def _hdf5_objects(data, random):
    with h5py.File(changed := io.BytesIO(data), "r+") as file:
        file.visit((names := []).append)
        datasets = [name for name in names if isinstance(file[name], h5py.Dataset)]
        name = random.choice(random.choice([names, datasets]) or ["/"])
        holder = random.choice([file, file[name], file[name].parent])
        if (random.random() < 0.3 and holder.attrs) or name == "/":
            name = random.choice(sorted(holder.attrs) or ["name"])
            old = np.atleast_1d(holder.attrs.get(name, 0)).tolist()
            holder.attrs[name] = random.choice([_array((2,), random), old[1:], old[::-1], "a/../b"])
        else:
            shape = getattr(file[name], "shape", (2,))
            del file[name]
            _replace(file, name, shape, random)
    return changed.getvalue(), f"object {name}"


def _replace(file, name, shape, random):
    others = [(), (0,), shape[1:], shape[::-1], (*shape, 1), (*shape[1:], 3), (0, *shape[1:])]
    match random.randrange(8):
        case 0:
            file[name] = random.choice([file["/"], h5py.SoftLink(f"/{name}"), np.dtype("f4")])
        case 1:
            file.create_group(name)
        case 2:
            file.create_dataset(name, random.choice([shape, (2**20, 2**20), (0, 2**62)]), "f4")
        case 3 if shape and all(shape):
            file.create_dataset(name, data=_array(shape, random), compression="gzip")
        case 4 | 5:
            file[name] = np.ones(random.choice(others), "f4")
        case 6:
            file[name] = _array(shape, random)


def _array(shape, random):
    if random.random() < 0.3:
        return np.full(shape, random.choice([0, -1, math.nan, math.inf]), "f4")
    if random.random() < 0.1:
        return random.choice([np.full(shape, "text", h5py.string_dtype()), np.full(shape, b"text")])
    return np.ones(shape, random.choice("f2 f8 >f4 g i1 u8 i4 ? c8 f4,i4".split()))
