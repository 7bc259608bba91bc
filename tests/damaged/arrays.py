"""Mutants of the `.npz` and `.npy` files that `tflower run` reads."""

import io
import zipfile
from pathlib import Path

import numpy as np

from tests.damaged.runner import Mutant, damage
from tflower.formats.request import Request
from tflower.running import run_model

_IDENTITY = "func.func @main(%x: tensor<{0}>) -> tensor<{0}> {{ return %x : tensor<{0}> }}"
_ARRAYS = {
    "?x2xf32": np.ones((3, 2), np.float32),
    "*xi64": np.arange(3),
    "?xi1": np.array([True, False]),
    "*xbf16": np.ones(2, np.float32),
    "*x!tf_type.string": np.array(["a", "bc"]),
}
_FIELDS = {
    "descr": [
        *"<f4 >f4 <f2 <f16 <c8 |b1 >i8 <u8 |O <U0 |S0 |V0 |V2 <U1 |S3 <U999999999 <M8[s] T".split(),
        *([("a", "<f4")], [], ("<f4", (2,)), [("a", "<f4", (1 << 20, 1 << 10))], None),
    ],
    "shape": [
        (),
        (0,),
        (1,),
        (-1, 2),
        (0, 2),
        (1 << 40, 2),
        (1 << 40, 0),
        (1 << 70,),
        (1,) * 70,
        (1.5,),
        (1 << 27,),
    ],
    "fortran_order": [True, 2],
}
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


def identity_of(tensor):
    return _IDENTITY.format(tensor).encode()


def npy(array, **fields):
    header = repr(np.lib.format.header_data_from_array_1_0(array) | fields).encode() + b"\n"
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + array.tobytes()


def zipped(members, method):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return packed.getvalue()


def run(model, output):
    run_model(Path(model), Request(), Path("data"), None, Path(output))


def mutants(random):
    while True:
        tensor, array = random.choice(list(_ARRAYS.items()))
        names = random.sample(list(_FIELDS), random.choice([0, 1, 1, 2]))
        data = npy(array, **{name: random.choice(_FIELDS[name]) for name in names})
        if not names and random.random() < 0.5:
            data, names = damage(data, random), ["bytes"]
        if random.random() < 0.7:
            data = zipped({"arr_0.npy": data}, random.choices(METHODS, [9, 9, 1, 1])[0])
            data = data if names else damage(data, random)
        files = {"in.mlir": identity_of(tensor), "data": data}
        yield Mutant(files, "in.mlir", "out.npz", note=f"{tensor} {names}", call=run)
