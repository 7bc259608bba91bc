import re
from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.analysis.conftest import unwatched  # noqa: F401
from tests.analysis.models import WEIGHTS, write, write_layers
from tests.formats.tensorflow.graphs import FLOAT, graph, node, placeholder
from tests.harness.building import random, tensor
from tests.models import FOLDER
from tflower.cli import main
from tflower.dialects import tf
from tflower.ir import Region


@pytest.fixture
def diff(capsys):
    def run(*words):
        status = main(["diff", *map(str, words)])
        return status, "".join(capsys.readouterr())

    return run


def row(text, name):
    return re.search(rf"^ *{re.escape(name)} +(\S+) +(\S+)$", text, re.MULTILINE).groups()


def rename(path, *pairs):
    text = Path(path).read_text()
    for old, new in pairs:
        text = text.replace(f'"{old}"', f'"{new}"')
    Path(path).write_text(text)


def test_a_model_against_its_conversion(diff):
    tflower.convert(write_layers(), "model.tflite")
    status, text = diff("model.mlir", "model.tflite")
    assert status == 0
    assert "A: model.mlir, on the reference interpreter\nB: model.tflite, on LiteRT" in text
    sizes = (f"{Path(name).stat().st_size:,}" for name in ("model.mlir", "model.tflite"))
    assert row(text, "bytes") == tuple(sizes)
    assert row(text, "ops") == ("5", "5")
    assert (row(text, "tf.MatMul"), row(text, "FULLY_CONNECTED")) == (("1", "-"), ("-", "1"))
    assert max(map(float, re.findall(r"output 'out\d': error (\S+)", text))) < 1e-6


@pytest.mark.parametrize("first", ["a.tflite", "a.mlir", "a.mlirbc"])
def test_other_values_exit_1(diff, first):
    tflower.convert(write_layers(), first)
    tflower.convert(write_layers(scale=1.001), "b.tflite")
    status, text = diff(first, "b.tflite")
    assert status == 1
    assert "differ beyond rounding" in text


@pytest.mark.parametrize(("bound", "status"), [("1%", 0), ("0.001%", 1)])
def test_a_bound_on_the_error(diff, bound, status):
    pair = write_layers("a.mlir"), write_layers("b.mlir", scale=1.001)
    assert diff(*pair, "--max-error", bound)[0] == status


def test_a_quantized_model_takes_and_gives_real_values(diff):
    samples = random(50, 6)
    np.save("x.npy", samples)
    options = {"quantize": "int8", "calibration": samples, "io_type": "int8"}
    report = tflower.convert(write_layers(), "int8.tflite", **options)
    for pair in (("model.mlir", "int8.tflite"), ("int8.tflite", "model.mlir")):
        status, text = diff(*pair, "--input", "x.npy", "--max-error", "10%")
        assert status == 0
        error = float(re.search(r"'out0': error ([\d.]+)", text)[1])
        assert error == pytest.approx(report.errors["out0"], rel=0.5)
    assert diff("model.mlir", "int8.tflite")[0] == 1
    assert diff("int8.tflite", "int8.tflite")[0] == 0


def test_tensors_are_paired_by_name(diff):
    write(lambda a, b: (a - b, a), tensor(3), tensor(3), path="a.mlir")
    write(lambda b, a: (a, a - b), tensor(3), tensor(3), path="b.mlir")
    assert diff("a.mlir", "b.mlir")[0] == 1
    rename("b.mlir", ("in0", "in1:0"), ("in1", "in0:0"), ("out0", "out1:0"), ("out1", "out0:0"))
    assert diff("a.mlir", "b.mlir")[0] == 0


def test_tensorflows_numbered_outputs_are_paired_by_number(diff):
    write(lambda x: (tf.Exp(x), tf.Sin(x)), tensor(3), path="a.mlir")
    write(lambda x: (tf.Sin(x), tf.Exp(x)), tensor(3), path="b.mlir")
    rename("b.mlir", ("out0", "Identity_1"), ("out1", "Identity"))
    status, text = diff("a.mlir", "b.mlir")
    assert status == 0
    assert "'out0' with 'Identity', 'out1' with 'Identity_1'" in text


def test_a_graph_def_takes_the_other_models_shapes(diff):
    unranked = node("x", "Placeholder", dtype={"type": "DT_FLOAT"})
    nodes = unranked, node("y", "Neg", "x", T=FLOAT), node("z", "Exp", "y", T=FLOAT)
    Path("graph.pb").write_bytes(graph(*nodes, placeholder("unused", 1)).SerializeToString())
    tflower.convert("graph.pb", "y.tflite", outputs=["y"], input_shapes={"x": (2, 5)})
    assert diff("graph.pb", "y.tflite", "--outputs", "y")[0] == 0
    assert diff("graph.pb", "y.tflite", "--outputs", "z")[0] == 1


def test_signatures(diff):
    source = FOLDER / "several_signatures"
    tflower.convert(source, "all.tflite")
    tflower.convert(source, "one.mlir", signature="project")
    status, text = diff(source, "all.tflite")
    assert (status, set(re.findall(r" of '(\w+)'", text))) == (
        0,
        {"serving_default", "mixed", "project"},
    )
    status, text = diff(source, "one.mlir")
    assert (status, re.findall(r"output '(\w+)'", text)) == (0, ["y"])
    status, text = diff(source, "all.tflite", "--signature", "project")
    assert (status, re.findall(r"output '(\w+)'", text)) == (0, ["y"])


def test_another_shape_is_a_difference_at_any_bound(diff):
    write(lambda x: tf.MatMul(x, WEIGHTS), tensor(1, 6), path="a.mlir")
    write(lambda x: tf.Reshape(tf.MatMul(x, WEIGHTS), [4]), tensor(1, 6), path="b.mlir")
    status, text = diff("a.mlir", "b.mlir", "--max-error", "99%")
    assert (status, "its shape is [4], not [1, 4]" in text) == (1, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["wide.mlir"], "input 'in0' is float32 [-1, 6] in one, but float32 [2, 7]"),
        (["sole.mlir"], "one has the outputs 'out0' (float32 [-1, 4]), 'out1'"),
        (["missing.tflite"], "missing.tflite: "),
        (["model.mlir", "--signature", "other"], "there is no signature 'other'"),
        (["model.mlir", "--outputs", "y"], "are for a GraphDef"),
        (["model.mlir", "--input-shape", "x=1,6"], "there is no input 'x'"),
        (["model.mlir", "--max-error", "3"], "between 0 and 1"),
    ],
)
def test_refusals(diff, words, cause):
    write(lambda x: (x, x), tensor(2, 7), path="wide.mlir")
    write(tf.Neg, tensor(2, 6), path="sole.mlir")
    status, text = diff(write_layers(), *words)
    assert (status, cause in text) == (1, True), text


def test_a_bound_holds_in_each_made_up_call(diff):
    write(lambda x: tf.Relu(x), tensor(50), path="a.mlir")
    write(lambda x: tf.Relu(x + 1.0), tensor(50), path="b.mlir")
    status, text = diff("a.mlir", "b.mlir", "--max-error", "5%")
    assert (status, "with --input" in text) == (1, True)


def test_no_bound_excuses_a_number_for_infinity(diff):
    write(lambda x: x + np.float32([0, -np.inf]), tensor(2), path="a.mlir")
    write(lambda x: x + np.float32([0, 5]), tensor(2), path="b.mlir")
    np.save("x.npy", random(2))
    assert diff("a.mlir", "b.mlir", "--max-error", "5%", "--input", "x.npy")[0] == 1


def test_models_that_are_all_random_are_not_the_same(diff):
    model = write(lambda x: x * tf.RandomUniform([3], dtype=x.element), tensor(3))
    status, text = diff(model, model)
    assert (status, "no output could be compared" in text) == (1, True)


def test_a_loop_that_never_ends(diff, monkeypatch):
    def endless(x):
        condition, body = Region([x.type]), Region([x.type])
        condition.add(tf.Yield.build([tf.Less(tf.Sin(condition.arguments[0]), 2.0)]))
        body.add(tf.Yield.build([tf.Cos(body.arguments[0])]))
        return tf.WhileRegion.build([x], regions=[condition, body]).result

    monkeypatch.setattr("tflower.analysis.runners._LEAST_PATIENCE", 1)
    monkeypatch.setattr("tflower.analysis.runners._SLOWEST", 0)
    tflower.convert(write(endless, tensor()), "b.tflite")
    status, text = diff(write(tf.Cos, tensor()), "b.tflite")
    assert (status, "has not ended" in text) == (1, True)


def test_a_saved_model_against_some_of_its_outputs(diff):
    model = FOLDER / "several_signatures"
    tflower.convert(model, "part.tflite", signature="mixed", outputs=["same", "bias"])
    status, text = diff(model, "part.tflite", "--signature", "mixed", "--outputs", "same,bias")
    assert status == 0
    assert re.findall(r"output '(\w+)'", text) == ["same", "bias"]
