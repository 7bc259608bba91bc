import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.formats.keras import archive
from tests.formats.tensorflow.graphs import FLOAT, node, placeholder, shape
from tests.harness import LiteRT
from tests.inspection.models import CLASSIFIER_PRODUCTS, classifier, unconvertible, written
from tests.models import path_of
from tflower.dialects.tfl.runtime import chosen_target
from tflower.inspection.wording import rounded
from tflower.passes.tfl import targets

SCREEN = """\
model.pb: GraphDef, {size} B

signature 'serving_default'
  input   image  float32  [?, 8, 8, 3]
  output  dense  float32  [?, 5]
  multiply-accumulates    6,932 for a batch of 1
  peak activation memory  1.79 kB for a batch of 1, once converted for LiteRT

134 weights in 536 B
  float32  132  528 B
  int32      2    8 B
5 ops
  1 tf.BiasAdd, 1 tf.Conv2D, 1 tf.MatMul, 1 tf.Mean, 1 tf.Relu

minimum runtime version: 1.6, once converted
LiteRT: converts, to 3 ops in {converted}
"""


def obstacles(found, to="tflite"):
    conversion = found["conversions"][to]
    assert conversion["converts"] == (not conversion["obstacles"])
    return [(each["op"], each["nodes"]) for each in conversion["obstacles"]]


def test_the_screen(command):
    tflower.convert(classifier(), "model.tflite")
    size, converted = (Path(name).stat().st_size for name in ("model.pb", "model.tflite"))
    status, out, err = command("inspect", "model.pb")
    assert (status, err) == (0, "")
    assert out.startswith(SCREEN.format(size=size, converted=rounded(converted, "B")))
    assert out.splitlines()[-1].startswith("StableHLO: converts, to ")


@pytest.mark.parametrize(
    ("output", "to", "converts"),
    [
        ("a.tflite", "tflite", [True, False]),
        ("a.MLIR", "tfl", [True, False]),
        ("a.mlir", "tf", [True, True]),
        ("a.mlir", "stablehlo", [False, True]),
        ("a.mlirbc", "stablehlo", [False, True]),
    ],
)
def test_every_format_of_one_model(inspected, output, to, converts):
    tflower.convert(classifier(), output, to=to, report="page.html")
    assert "<dd>6.93 k</dd>" in Path("page.html").read_text()
    found = inspected(output)
    (signature,) = found["signatures"]
    assert found["model"]["format"] == output[2:].lower()
    assert [(x["name"], x["shape"]) for x in signature["inputs"]] == [("image", [None, 8, 8, 3])]
    assert signature["multiply_accumulates"]["value"] == CLASSIFIER_PRODUCTS
    assert 132 <= found["weights"]["by_type"]["float32"]["count"] <= 140
    assert [each["converts"] for each in found["conversions"].values()] == converts


def test_quantization_is_what_litert_reads(inspected):
    samples = np.random.default_rng(0).normal(size=(2, 8, 8, 3)).astype(np.float32)
    tflower.convert(classifier(), "a.tflite", quantize="int8", calibration=samples, io_type="int8")
    found = inspected("a.tflite")
    (ours,) = found["signatures"][0]["inputs"]
    graph = LiteRT(Path("a.tflite").read_bytes()).model.subgraphs[0]
    theirs = graph.tensors[graph.inputs[0]].quantization
    assert ours["type"] == "int8"
    assert list(ours["quantization"].values()) == [list(theirs.scale), list(theirs.zeroPoint), None]
    assert found["weights"]["by_type"]["int8"] == {"count": 128, "bytes": 128}


def test_unknown_ops_are_listed_with_all_that_is_known(inspected, command):
    found = inspected(unconvertible())
    assert obstacles(found) == obstacles(found, "stablehlo") == [("Svd", ["a/svd", "b/svd"])]
    assert (found["ops"]["tf.Svd"], found["weights"]["count"]) == (2, 134)
    (signature,) = found["signatures"]
    assert [x["type"] for x in signature["outputs"]] == [None, None]
    assert signature["multiply_accumulates"] == {
        "value": None,
        "at_least": CLASSIFIER_PRODUCTS,
        "reason": "what 'tf.Svd' computes is not known",
    }
    assert found["min_runtime_version"] is None
    status, out, _ = command("inspect", "model.pb")
    assert status == 0
    assert "  Svd (2 nodes, such as 'a/svd'): it is not supported\n" in out
    assert out.endswith("StableHLO: does not convert, for the same reasons\n")
    assert obstacles(inspected("model.pb", "--outputs", "dense")) == []


def test_obstacles_in_text_have_their_nodes(inspected):
    Path("a.mlir").write_text("""func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %0 = "tf.Odd"(%x) : (tensor<2xf32>) -> tensor<2xf32> loc("named")
      %1 = "tf.Odd"(%0) : (tensor<2xf32>) -> tensor<2xf32>
      return %1 : tensor<2xf32>
    }""")
    assert obstacles(inspected("a.mlir")) == [("tf.Odd", ["named", "line 3:12"])]


def test_an_obstacle_to_one_format_alone(inspected):
    found = inspected(path_of("written_variable"))
    assert obstacles(found) == []
    assert "only a .tflite file can keep state" in json.dumps(found["conversions"]["stablehlo"])


def test_an_unknown_rank_hides_no_unknown_op(inspected):
    model = written(node("x", "Placeholder", dtype=FLOAT), node("svd", "Svd", "x"))
    found = inspected(model)
    assert found["signatures"][0]["inputs"][0]["shape"] is None
    assert obstacles(found) == [(None, []), ("Svd", ["svd"])]
    assert obstacles(inspected(model, "--input-shape", "x=2,2")) == [("Svd", ["svd"])]


@pytest.mark.parametrize("suffix", [".keras", ".h5"])
def test_a_keras_model_with_code_of_its_own(inspected, suffix, tmp_path):
    found = inspected(archive.written("models.own_code-3", tmp_path, suffix))
    assert dict(obstacles(found))["Lambda"] == ["double", "negate"]
    assert found["signatures"][0]["inputs"][0]["type"] == "float32"
    assert found["ops"]["Lambda"] == 2


@pytest.mark.parametrize("name", ["core.quantized-3", "core.dropout_that_stays_on-3"])
def test_a_keras_layer_that_cannot_be_built(inspected, name, tmp_path):
    found = inspected(archive.written(name, tmp_path))
    (obstacle, *_) = found["conversions"]["tflite"]["obstacles"]
    assert obstacle["op"] in found["ops"]
    assert obstacle["cause"].startswith(("it was quantized", "it is called with training"))


def test_a_graph_that_is_not_frozen(inspected):
    variable = node("v", "VariableV2", dtype=FLOAT, shape={"shape": shape(2)})
    found = inspected(written(placeholder("x", 2), variable, node("y", "Mul", "x", "v")))
    assert "not frozen" in found["conversions"]["tflite"]["obstacles"][0]["cause"]
    assert found["ops"] == {"tf.Mul": 1, "tf.VariableV2": 1}
    assert found["signatures"][0]["inputs"][0]["shape"] == [2]
    assert found["weights"] is None


def test_a_saved_model_whose_checkpoint_is_cut_short(inspected):
    whole = inspected(path_of("keras3_cnn"))
    shutil.copytree(path_of("keras3_cnn"), "model")
    next(Path("model").glob("variables/*.data-*")).write_bytes(b"")
    found = inspected("model/", "--signature", "serving_default")
    assert "truncated" in found["conversions"]["tflite"]["obstacles"][0]["cause"]
    assert found["signatures"][0]["outputs"] == whole["signatures"][0]["outputs"]
    assert found["ops"]["tf.MatMul"] == whole["ops"]["tf.MatMul"]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("missing.tflite", "missing.tflite"),
        ("junk.tflite", "not a .tflite file"),
        ("junk.keras", "neither HDF5 nor a zip"),
        ("junk.pb", "junk.pb"),
        ("junk.mlir", "junk.mlir:1:1"),
        ("model.pb --outputs nothing", "no node 'nothing'"),
        ("model.pb --signature a", "no signatures"),
        ("model.pb --input-shape y=1", "no input 'y'"),
        ("model.pb --input-shape image=1", "cannot be [1]"),
    ],
)
def test_only_a_bad_file_or_request_fails(command, words, problem):
    classifier()
    for suffix in ("tflite", "keras", "pb", "mlir"):
        Path(f"junk.{suffix}").write_text("no model at all")
    status, out, err = command("inspect", *words.split())
    assert (status, out) == (1, "")
    assert problem in err


def test_a_target_is_tried_with_fixed_shapes(inspected, monkeypatch):
    class Runtime:
        def fit(self, module, for_integers):
            pass

        def verify(self, module):
            (mean,) = (op for op in module.body.walk() if op.definition.name == "tfl.mean")
            raise mean.location.error(f"{chosen_target.get()} has none of {mean.result.type}")

    monkeypatch.setattr(targets, "_runtime", lambda _: Runtime())
    tflite, stablehlo = inspected(classifier(), "--target", "GPU")["conversions"].values()
    cause = "gpu has none of tensor<1x4xf32>"
    assert tflite["obstacles"] == [{"op": "Mean", "nodes": ["mean"], "cause": cause}]
    assert (tflite["target"], stablehlo["converts"]) == ("gpu", True)


def test_a_plugin_removes_an_obstacle(inspected):
    Path("plugin.py").write_text(
        "from tflower.experimental import Plugin, tf\n"
        "plugin = Plugin()\n"
        "@plugin.keras_layer('Lambda')\n"
        "def same(call, inputs):\n"
        "    return inputs\n"
    )
    model = archive.written("models.own_code-3", Path())
    assert "Lambda" not in dict(obstacles(inspected(model, "--plugin", "plugin.py")))


def test_names_are_inert_and_a_large_model_takes_one_screen(command):
    inputs = [placeholder(f"\x1b[2J{number}", 2) for number in range(50)]
    ops = [node(f"n{n}", f"Odd\x07{n}", x.name) for n, x in enumerate(inputs)]
    status, out, _ = command("inspect", written(*inputs, *ops))
    assert status == 0
    assert out.replace("\n", "").isprintable()
    assert len(out.splitlines()) < 45
    assert max(map(len, out.splitlines())) <= 100
    assert "and 42 more obstacles; see --json" in out


@pytest.mark.parametrize(
    ("count", "text"),
    [(0, "0"), (999, "999"), (1000, "1.00 k"), (999_499, "999 k"), (999_500, "1.00 M")],
)
def test_rounding(count, text):
    assert rounded(count) == text


def test_a_file_keeps_its_signatures_and_shares_weights(inspected):
    tflower.convert(path_of("several_signatures"), "a.tflite")
    source, converted = inspected(path_of("several_signatures")), inspected("a.tflite")
    assert len(source["signatures"]) > 1
    assert source["signatures"] == converted["signatures"]
    key = source["signatures"][-1]["key"]
    assert inspected("a.tflite", "--signature", key)["signatures"] == source["signatures"][-1:]
