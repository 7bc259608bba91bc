"""The file of `--report`. `test_page.py` opens it."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.analysis.models import write
from tests.formats.tensorflow.graphs import const, node, placeholder
from tests.harness.building import tensor
from tests.harness.regions import loop
from tests.inspection.models import classifier, unconvertible, written
from tflower.dialects import tf
from tflower.inspection.inspecting import inspect_model
from tflower.loading import make_request


def sources(model):
    rows = inspect_model(Path(model), make_request(None, None, None, None)).detail.rows
    return [(row.kind, [name for name, _ in row.sources]) for row in rows]


def test_each_node_is_with_the_op_that_it_became():
    assert sources(classifier()) == [
        ("CONV_2D", ["conv", "bias", "relu"]),
        ("MEAN", ["mean"]),
        ("FULLY_CONNECTED", ["dense"]),
    ]


def test_memory_is_charted_through_a_loop():
    def body(x):
        def turn(i, y):
            return [i + np.int32(1), tf.Sum(tf.Sin(tf.Tile(y, [100, 1])), [0], keep_dims=True)]

        return loop(lambda i, _: tf.Less(i, np.int32(99)), turn, np.int32(0), x)[1]

    findings = inspect_model(Path(write(body, tensor(1, 4))), make_request(None, None, None, None))
    (call,) = findings.detail.calls
    course = {row.kind: size for row, size in call.course}
    assert course["WHILE"] < 100 < 1600 < max(course.values()) == call.peak.value


def test_nodes_that_no_pattern_names_are_traced_and_others_are_not():
    model = written(
        *(placeholder("x", 1, 4), const("three", 3), const("six", 6), node("sin", "Sin", "x")),
        node("add", "AddV2", "sin", "three"),
        node("relu", "Relu6", "add"),
        node("div", "RealDiv", "relu", "six"),
        node("mul", "Mul", "sin", "div"),
    )
    assert sources(model) == [("SIN", ["sin"]), ("HARD_SWISH", ["add", "relu", "div", "mul"])]


@pytest.mark.parametrize(
    ("output", "to", "kind"),
    [
        ("a.tflite", None, "CONV_2D"),
        ("a.mlir", None, "stablehlo.convolution"),
        ("a.mlir", "tf", "tf.Conv2D"),
    ],
)
def test_a_report_describes_the_output_and_does_not_change_it(output, to, kind):
    tflower.convert(classifier(), output, to=to)
    plain = Path(output).read_bytes()
    assert tflower.convert("model.pb", output, to=to, report=Path("page.html")) is None
    assert Path(output).read_bytes() == plain
    page = Path("page.html").read_text()
    assert f"<td>{kind}</td><td><div>conv <small>Conv2D" in page
    assert "<dd>6.93 k</dd>" in page
    assert not re.search(r"""(src|href)="[^#]|url\(|@import""", page)


@pytest.mark.parametrize(
    ("report", "problem"),
    [
        ("model.pb", "would replace one of the model's own files"),
        ("link.html", "would replace one of the model's own files"),
        ("./a.tflite", "would replace the output"),
        ("data.npz", "would replace the data"),
        ("plugin.py", "would replace a plugin"),
        ("missing/page.html", "cannot write missing/page.html"),
        ("other.keras", "must be a .html file"),
        ("", "must be a .html file"),
    ],
)
def test_a_bad_path_changes_nothing(command, report, problem):
    Path("link.html").symlink_to(classifier())
    Path("a.tflite").write_text("old")
    Path("plugin.py").write_text("from tflower.experimental import Plugin\nplugin = Plugin()")
    np.savez("data.npz", image=np.zeros((1, 8, 8, 3), np.float32))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    words = "convert model.pb -o a.tflite --verify data.npz --plugin plugin.py --report".split()
    status, _, err = command(*words, report)
    assert status == 1
    assert problem in err
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


def test_it_is_not_the_output_that_is_yet_to_be(command):
    assert command("convert", classifier(), "-o", "a.tflite", "--report", "a.tflite")[0] == 1
    assert command("inspect", "model.pb", "--report", "model.pb")[0] == 1
    assert [path.name for path in Path().iterdir()] == ["model.pb"]


def test_a_failed_conversion_leaves_the_old_report():
    Path("page.html").write_text("old")
    with pytest.raises(tflower.Error, match="Svd"):
        tflower.convert(unconvertible(), "a.tflite", report="page.html")
    assert Path("page.html").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["model.pb", "page.html"]


def test_a_report_that_does_not_fit_leaves_no_output(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(tflower.Error, match=r"^cannot write page\.html: No space"):
        tflower.convert(classifier(), "a.tflite", report="page.html")
    assert [path.name for path in Path().iterdir()] == ["model.pb"]
