"""What the commands show, and that the library shows nothing."""

import io
import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.formats.tensorflow.graphs import FLOAT, graph, node, shape
from tests.harness import LiteRT, random, tensor
from tests.harness.quantizing import float_file
from tests.models import FOLDER
from tflower.cli import main, terminal
from tflower.dialects import tf
from tflower.errors import suggestion
from tflower.ir.types import I32

CALIBRATED = "convert m.tflite -o out.tflite --quantize int8 --calibration data.npy"


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    weights = random(8, 3)
    float_file(Path("m.tflite"), lambda x: tf.Tanh(tf.MatMul(x, weights)), tensor(None, 8))
    np.save("data.npy", random(8, 8))


@pytest.fixture
def shown(monkeypatch):
    """The status of a command that is slow from the start, and what its two streams get."""
    monkeypatch.setattr(terminal, "PATIENCE", 0)

    def run(command, stream=Screen):
        monkeypatch.setattr(sys, "stdout", stream())
        monkeypatch.setattr(sys, "stderr", stream())
        status = command() if callable(command) else main(command.split())
        return status, sys.stdout.getvalue(), sys.stderr.getvalue()

    return run


def last_line(text):
    """As a terminal shows it, after each return of the carriage."""
    line = ""
    for part in text.rstrip("\n").rpartition("\n")[2].split("\r"):
        line = part + line[len(part) :]
    return line.rstrip()


def test_the_summary_tells_what_was_written(shown):
    status, out, err = shown("convert m.tflite -o out.tflite", io.StringIO)
    assert (status, err) == (0, "")
    assert out.splitlines() == [
        f"wrote out.tflite: 2 ops in {Path('out.tflite').stat().st_size:,} bytes",
        "  signature 'serving_default'",
        "    input  'in0': float32 [-1, 8]",
        "    output 'out0': float32 [-1, 3]",
    ]


def test_the_summary_has_the_scale_of_an_integer_input(shown):
    _, out, _ = shown(f"{CALIBRATED} --integer-only")
    scale, zero = re.search(r"'in0': int8 \[-1, 8\], scale (.*), zero point (.*)", out).groups()
    (details,) = LiteRT(Path("out.tflite").read_bytes()).interpreters[0].get_input_details()
    assert (np.float32(scale), int(zero)) == details["quantization"]


def test_the_summary_is_short_and_holds_names_as_text(shown):
    names = [f"\x1b[2J\n{number}" for number in range(100)]
    nodes = [node(name, "Placeholder", dtype=FLOAT, shape={"shape": shape(1)}) for name in names]
    Path("wide.pb").write_bytes(graph(*nodes, node("y", "AddN", *names)).SerializeToString())
    _, out, _ = shown("convert wide.pb -o out.mlir", io.StringIO)
    assert "\x1b" not in out
    assert "and 94 more" in out
    assert len(out.splitlines()) == 10


@pytest.mark.parametrize(
    "command",
    [
        f"{CALIBRATED} --verify --quiet",
        "run m.tflite --input data.npy -q",
        "diff m.tflite m.tflite -q",
        "inspect m.tflite --report m.html -q",
    ],
)
def test_quiet_prints_nothing(command, shown):
    assert shown(command) == (0, "", "")


def test_quiet_keeps_warnings_and_errors(shown):
    np.save("data.npy", random(8, 8) * np.float32([1] * 7 + [1e4]))
    status, out, err = shown(f"{CALIBRATED} -q", io.StringIO)
    assert (status, out, err[:9]) == (0, "", "warning: ")
    assert "no such file" in shown("convert absent -o out.tflite -q")[2]


def test_labels_are_in_colour_on_a_terminal(shown):
    assert shown("convert m.tflite -o out.tflite")[1].startswith("\x1b[1;32mwrote\x1b[0m out")
    assert shown("convert absent -o out.tflite")[2].startswith("tflower: \x1b[1;31merror:\x1b[0m")


@pytest.mark.parametrize("name, value", [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_colour_can_be_turned_off(name, value, shown, monkeypatch):
    monkeypatch.setenv(name, value)
    for command in (CALIBRATED, "convert absent -o out.tflite"):
        assert "\x1b" not in "".join(shown(command)[1:])


def test_progress_shows_on_a_terminal_and_is_erased(shown):
    _, _, err = shown(f"{CALIBRATED} --verify")
    for doing in ("converting", "verifying", "calibrating", "trying methods", "writing"):
        assert f"\r{doing}:" in err
    assert "0/8" in err
    assert last_line(err) == ""
    assert shown(CALIBRATED, io.StringIO)[2] == ""


def test_short_work_shows_no_progress(shown, monkeypatch):
    monkeypatch.setattr(terminal, "PATIENCE", float("inf"))
    assert shown(CALIBRATED)[2] == ""


def test_an_error_during_progress_has_a_clean_line(shown, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    table = random(5, 4)
    float_file(Path("m.tflite"), lambda ids: tf.GatherV2(table, ids, 0), tensor(1, element=I32))
    np.save("data.npy", np.arange(200))
    status, _, err = shown(CALIBRATED)
    bar, _, message = err.partition("tflower: error: ")
    assert (status, last_line(bar)) == (1, "")
    assert "calibrating" in bar
    assert message.startswith("m.tflite: LiteRT cannot run the model on these samples")


def started(words, **variables):
    command = f"{shlex.quote(sys.executable)} -m tflower {words}"
    return subprocess.run(command, shell=True, capture_output=True, env=os.environ | variables)


def test_a_command_needs_no_streams():
    assert started("convert m.tflite -o out.tflite <&- >&- 2>&-").returncode == 0
    assert Path("out.tflite").exists()


def test_a_name_that_the_encoding_lacks_is_escaped():
    ended = started("convert m.tflite -o \u65e5.tflite", PYTHONIOENCODING="cp1252")
    assert (ended.returncode, ended.stdout[:19]) == (0, rb"wrote \u65e5.tflite")


@pytest.mark.parametrize(
    ("command", "status"),
    [("convert m.tflite -o out.tflite --verify", 0), ("diff m.tflite other.tflite", 1)],
)
def test_a_reader_that_has_gone_changes_no_outcome(command, status, monkeypatch):
    float_file(Path("other.tflite"), lambda x: tf.MatMul(x, random(8, 3)), tensor(None, 8))
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        assert main(command.split()) == status


def test_the_library_logs_and_prints_nothing(shown, caplog):
    def convert():
        tflower.convert(
            "m.tflite", "o.tflite", quantize="int8", calibration="data.npy", verify=True
        )

    with caplog.at_level(logging.INFO, "tflower"):
        assert shown(convert) == (None, "", "")
    assert "verified on LiteRT" in caplog.text
    assert "wrote o.tflite" in caplog.text


@pytest.mark.parametrize(
    "command, meant",
    [
        ("conver", "convert"),
        ("convert model -o o.tflite --quantise int8", "--quantize"),
        ("convert model -o o.tflite --input-shap=x=1", "--input-shape"),
        ("convert model -o o.tflite --min_runtime_version=2.9", "--min-runtime-version"),
        ("convert model -o o.tflite --quantize flaot16", "float16"),
        ("convert model -o o.tflite --target mirco", "micro"),
        ("convert model -o o.tflight", ".tflite"),
        ("convert modle -o o.tflite", "model"),
        ("convert model -o o.tflite --signature serving-default", "serving_default"),
        ("convert graph.pbtxt -o o.tflite --input-shape IMAGE=1", "image"),
        ("convert graph.pbtxt -o o.tflite --outputs score", "scores"),
        ("run model --on liteRTT", "litert"),
        ("opt - --list-pases", "--list-passes"),
        ("opt - --tfl-optimize=streamlined", "streamline"),
    ],
)
def test_a_near_miss_gets_a_suggestion(command, meant, capsys):
    shutil.copytree(FOLDER / "tf1_sharded", "model")
    shutil.copy(FOLDER / "frozen_text" / "graph.pbtxt", ".")
    with pytest.raises(SystemExit, match=r"[12]"):
        sys.exit(main(command.split()))
    assert capsys.readouterr().err.endswith(f"; did you mean '{meant}'?\n")


def test_the_nearest_of_many_names_is_suggested():
    names = [f"encoder/layer_{n // 50}/query/concat_{n % 50}" for n in range(2000)]
    assert suggestion("encoder/layer_31/qeury/concat_7", names).endswith("31/query/concat_7'?")


def test_a_wide_miss_gets_none(capsys):
    assert main(["convert", "m.tflite", "-o", "o.tflite", "--input-shape", "picture=1"]) == 1
    assert capsys.readouterr().err.endswith("the inputs are 'in0'\n")


@pytest.mark.parametrize("command", ["", "convert", "inspect", "run", "diff", "opt"])
def test_help_has_examples(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    assert f"\n  tflower {command}" in capsys.readouterr().out
