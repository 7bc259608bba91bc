"""Whatever stops a command, every file stays as it was, and none is added."""

import errno
import os
import resource
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from tests import models
from tflower.cli import main

TEXT = """func.func @main(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %0 = "tf.Exp"(%x) : (tensor<4096xf32>) -> tensor<4096xf32>
  return %0 : tensor<4096xf32>
}
"""
COMMANDS = {
    "out.tflite": ["convert", "in.mlir"],
    "out.mlir": ["opt", "in.mlir"],
    "out.npz": ["run", "in.mlir", "--input", "x.npy"],
}
ON_LITERT = [*COMMANDS["out.npz"], "--on", "litert", "-o", "out.npz"]
each_command = pytest.mark.parametrize("output", COMMANDS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.mlir").write_text(TEXT)
    np.save("x.npy", np.ones(4096, np.float32))
    for output in COMMANDS:
        Path(output).write_text("old")
    Path("temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr(tempfile, "tempdir", None)


@contextmanager
def nothing_changes():
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = contents()
    yield
    assert contents() == before


@pytest.fixture
def refusal(capsys):
    def refuse(*words, status=1):
        with nothing_changes():
            assert main(list(words)) == status
        return capsys.readouterr().err

    return refuse


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@each_command
@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_disk_that_fills_up(output, share, refusal):
    assert main([*COMMANDS[output], "-o", f"whole.{output}"]) == 0
    with room_for(int(share * Path(f"whole.{output}").stat().st_size)):
        message = refusal(*COMMANDS[output], "-o", output)
    assert message.endswith(f"cannot write {output}: File too large\n")


@pytest.mark.parametrize("size", [0, 100], ids=["no usable folder", "no room for the model"])
@pytest.mark.parametrize(
    "words",
    [
        ON_LITERT,
        ["convert", "in.mlir", "-o", "out.tflite", "--quantize", "int8", "--calibration", "x.npy"],
    ],
)
def test_a_full_folder_for_temporary_files(words, size, refusal):
    with room_for(size):
        message = refusal(*words)
    assert "cannot write a temporary file" in message
    assert "TMPDIR" in message


def raising(problem):
    def fail(*_, **__):
        raise problem

    return fail


@each_command
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_an_error_that_shows_only_at_the_end(output, step, refusal, monkeypatch):
    monkeypatch.setattr(os, step, raising(OSError(errno.EDQUOT, "Over quota")))
    assert f"cannot write {output}: Over quota" in refusal(*COMMANDS[output], "-o", output)


@each_command
def test_an_error_that_shows_only_on_closing(output, refusal, monkeypatch):
    monkeypatch.setattr(os, "fsync", os.close)
    assert f"cannot write {output}: Bad file" in refusal(*COMMANDS[output], "-o", output)


@each_command
def test_an_interrupt(output, refusal, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
    assert refusal(*COMMANDS[output], "-o", output, status=130) == "tflower: interrupted\n"


def test_an_interrupt_in_the_middle_of_an_array(refusal, monkeypatch):
    monkeypatch.setattr(np.lib.format, "write_array", raising(KeyboardInterrupt))
    assert "interrupted" in refusal(*COMMANDS["out.npz"], "-o", "out.npz", status=130)


def started(setup, words):
    script = f"import os, signal, sys; from tflower.cli import run\n{setup}\nrun()"
    return subprocess.Popen([sys.executable, "-c", script, *words])


@each_command
def test_a_termination(output):
    setup = "os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)"
    with nothing_changes(), started(setup, [*COMMANDS[output], "-o", output]) as process:
        assert process.wait() == -signal.SIGTERM


def test_a_programs_own_handler_stays(monkeypatch):
    calls = []
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    usual = signal.signal(signal.SIGTERM, lambda *_: calls.append(1))
    try:
        assert main([*COMMANDS["out.tflite"], "-o", "out.tflite"]) == 0
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert calls == [1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_busy_worker_ends_with_its_parent(number):
    """The worker holds a pipe open for as long as it lives, which is at most two minutes."""
    os.mkfifo("alive")
    busy = "import time; pipe = open('alive', 'wb', 0); pipe.write(b'!'); time.sleep(120)"
    setup = (
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from tflower.isolation import Worker; start = Worker.start\n"
        f"Worker.start = lambda worker, *_: start(worker, exec, {busy!r})"
    )
    reader = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    with os.fdopen(reader, "rb", 0) as alive, started(setup, ON_LITERT) as process:
        assert select.select([alive], [], [], 60)[0] and alive.read(1) == b"!"
        process.send_signal(number)
        assert select.select([alive], [], [], 60)[0] and alive.read(1) == b""
    assert Path("out.npz").read_text() == "old"
    assert number == signal.SIGKILL or not list(Path("temporary").iterdir())


def by_relative_path(file, name):
    return f"temporary/../{file}"


def by_symlink(file, name):
    Path(name).symlink_to(file)
    return name


def by_hard_link(file, name):
    Path(name).hardlink_to(file)
    return name


each_alias = pytest.mark.parametrize("alias", [by_relative_path, by_symlink, by_hard_link])


@each_command
@each_alias
def test_the_output_is_not_the_input(output, alias, refusal):
    flags = ["--to", "tflite"] * (output == "out.tflite")
    name = alias("in.mlir", f"alias.{output}")
    assert "would replace" in refusal(*COMMANDS[output], *flags, "-o", name)


@each_alias
def test_the_output_is_not_the_data(alias, refusal):
    assert "would replace" in refusal(*COMMANDS["out.npz"], "-o", alias("x.npy", "alias.npz"))


@each_alias
@pytest.mark.parametrize("words", [["convert", "model", "--to", "tflite"], ["run", "model"]])
def test_the_output_is_not_inside_the_saved_model(words, alias, refusal):
    shutil.copytree(models.path_of("tf1_ref_variables"), "model")
    name = alias("model/variables/variables.index", "alias.npz")
    assert "would replace" in refusal(*words, "-o", name)


@each_alias
@each_command
def test_the_output_is_not_a_plugin(output, alias, refusal):
    Path("plugin.py").write_text("from tflower.experimental import Plugin\nplugin = Plugin()\n")
    flags = ["--plugin", "plugin.py", *["--to", "tflite"] * (output == "out.tflite")]
    name = alias("plugin.py", f"alias.{output}")
    assert "would replace a plugin" in refusal(*COMMANDS[output], *flags, "-o", name)


def test_the_output_is_not_the_standard_input():
    command = [sys.executable, "-m", "tflower", "opt", "-", "-o", "in.mlir"]
    with nothing_changes(), Path("in.mlir").open() as text:
        assert (
            b"would replace the input"
            in subprocess.run(command, stdin=text, capture_output=True).stderr
        )


def test_printing_to_a_disk_that_fills_up_is_a_failure():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    command = [sys.executable, "-u", "-c", f"{limit}; from tflower.cli import run; run()"]
    with Path("printed").open("w") as file:
        ended = subprocess.run([*command, "opt", "in.mlir"], stdout=file, stderr=subprocess.PIPE)
    assert ended.stderr == b"tflower: error: cannot write the output: File too large\n"
