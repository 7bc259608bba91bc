import subprocess
import sys

import numpy as np
import pytest

import tflower
from tests.models import calls_of, path_of
from tflower.cli import main

MODEL = str(path_of("tf1_sharded"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("in.npz", **calls_of("tf1_sharded")["serving_default"][0])
    (tmp_path / "old.mlirbc").touch()


@pytest.fixture
def without_jax(monkeypatch):
    for name in ("jax", "jaxlib"):
        monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", MODEL, "--input", "in.npz", "--on", "xla"],
        ["run", "old.mlirbc", "--on", "reference"],
        ["convert", MODEL, "-o", "new.mlirbc"],
        ["convert", "old.mlirbc", "-o", "new.mlir"],
    ],
)
def test_without_jax_a_command_says_how_to_install_it(arguments, without_jax, capsys, tmp_path):
    assert main(arguments) == 1
    assert capsys.readouterr().err.endswith("install it with: pip install jax\n")
    assert not list(tmp_path.glob("new.*"))


def test_without_jax_to_jax_says_how_to_install_it(without_jax):
    with pytest.raises(tflower.Error, match="pip install jax"):
        tflower.to_jax(MODEL)


def test_nothing_else_imports_jax():
    script = f"""
import sys
from tflower import to_jax
from tflower.cli import main
assert not main(["convert", {MODEL!r}, "-o", "m.tflite"])
assert not main(["convert", {MODEL!r}, "-o", "m.mlir"])
assert not main(["run", "m.mlir", "--input", "in.npz"])
assert not main(["run", "m.tflite", "--input", "in.npz"])
assert not sys.modules.keys() & {{"jax", "jaxlib"}}
"""
    subprocess.run([sys.executable, "-c", script], check=True)
