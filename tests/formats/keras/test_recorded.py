"""Files that real Keras saved give the outputs that it computed."""

import numpy as np
import pytest

from tests.formats.keras import archive
from tests.harness import LiteRT, assert_close, to_bytes
from tests.harness.xla import XLA
from tflower import Error
from tflower.dialects import func
from tflower.formats.keras import hdf5, read_keras
from tflower.formats.keras.catalog import declare_every_kind
from tflower.formats.keras.importer import open_saved
from tflower.formats.keras.kinds import KINDS
from tflower.formats.keras.reader import Reader
from tflower.formats.keras.serialization import element_named
from tflower.formats.mlir import print_module
from tflower.formats.request import Request
from tflower.interpreter import Interpreter
from tflower.pipelines import TO_STABLEHLO, TO_TFLITE
from tflower.rewrite import observing, run_passes

RECORDINGS = archive.load()
READ = [name for name, found in RECORDINGS.items() if "refused" not in found.expectations]


@pytest.fixture(autouse=True)
def hdf5_in_this_process(monkeypatch):
    """These files are sound, and copying a process that holds jax takes longer than a test."""
    monkeypatch.setattr(hdf5, "forked", lambda _, function: function(lambda _: None))


def check(name, got, expected, context):
    """Keras rounds every step of a mixed-precision model, and we only its outputs."""
    rounding = RECORDINGS[name].expectations.get("rounding")
    for place, (ours, theirs) in enumerate(zip(got, expected, strict=True)):
        assert ours.dtype == theirs.dtype, f"output {place} {context}"
        if rounding and theirs.dtype.kind == "f":
            ours, theirs = (x.astype(element_named(rounding).dtype) for x in (ours, theirs))
        assert_close(ours, theirs, f"output {place} {context}")


def converted(name, folder, back_end, passes):
    """None, if it is refused as it should be. The rules have checks of their own elsewhere."""
    module = read_keras(archive.written(name, folder), Request())
    with observing(None):
        if refusal := RECORDINGS[name].expectations.get(back_end):
            with pytest.raises(Error, match=refusal):
                run_passes(module, passes)
            return None
        run_passes(module, passes)
    return module


@pytest.mark.parametrize("name", READ)
def test_each_format_is_read(name, tmp_path):
    for suffix in RECORDINGS[name].files:
        module = read_keras(archive.written(name, tmp_path, suffix), Request())
        module.verify()
        interpreter = Interpreter(module)
        for inputs, outputs in RECORDINGS[name].calls:
            got = interpreter.call(func.entries(module)[0], inputs)
            check(name, list(map(np.asarray, got)), outputs, f"from {suffix}")


@pytest.mark.parametrize("name", READ)
def test_litert_gives_keras_results(name, tmp_path):
    if module := converted(name, tmp_path, "LiteRT", TO_TFLITE):
        attrs = func.entries(module)[0].attrs
        for interpreter in LiteRT(to_bytes(module)).interpreters:
            run = interpreter.get_signature_runner("serving_default")
            for inputs, outputs in RECORDINGS[name].calls:
                got = run(**dict(zip(attrs["input_names"], inputs, strict=True)))
                check(name, [got[key] for key in attrs["output_names"]], outputs, "on LiteRT")


@pytest.mark.parametrize("name", READ)
def test_xla_gives_keras_results(name, tmp_path):
    if module := converted(name, tmp_path, "StableHLO", TO_STABLEHLO):
        inputs, outputs = RECORDINGS[name].calls[0]
        check(name, XLA(print_module(module))(*inputs), outputs, "on XLA")


@pytest.mark.parametrize("name", [name for name in RECORDINGS if name not in READ])
def test_refusals(name, tmp_path):
    for suffix in RECORDINGS[name].files:
        with pytest.raises(Error, match=RECORDINGS[name].expectations["refused"]):
            read_keras(archive.written(name, tmp_path, suffix), Request())


def test_every_kind_has_a_recording(tmp_path):
    """Each class of layer must occur. Names of functions that share a builder count as one."""
    declare_every_kind()
    kinds, classes = set(), set()
    for name in READ:
        saved = open_saved(archive.written(name, tmp_path))
        for layer in Reader(saved.version, ()).model(saved.model).walk():
            kinds.add(id(layer.kind))
            if layer.kind is KINDS.get(layer.class_name):
                classes.add(layer.class_name)
    assert sorted(name for name, kind in KINDS.items() if id(kind) not in kinds) == []
    declared = {name.rpartition(">")[2] for name in KINDS if "." not in name}
    assert declared - classes == set()
