"""`convert` with MLIR text or a `.tflite` file on either side."""

from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.formats.tensorflow.graphs import graph, node, placeholder
from tests.harness import LiteRT, random
from tests.models import NAMES, calls_of, path_of
from tflower.cli import main

STATELESS = [name for name in NAMES if name != "written_variable"]
SCALED = """
func.func @main(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %k = "tfl.pseudo_const"() {value = dense<[2.0, -3.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = tfl.mul(%x, %k) {fused_activation_function = "NONE"}
      : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %1 = "tfl.relu"(%0) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  return %1 : tensor<?x2xf32>
}
"""
EXPORTED = """
func.func @other(%a: tensor<*xf32>) -> tensor<*xf32>
    attributes {tf.entry_function = {inputs = "a", outputs = "b"}} {
  %0 = call @helper(%a) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
func.func @helper(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Neg"(%x) {T = f32, device = "", _class = ["x"]} : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
func.func @serve(%x: tensor<2xf32> {tf_saved_model.index_path = ["image"]})
    -> (tensor<2xf32> {tf_saved_model.index_path = ["scores"]})
    attributes {tf_saved_model.exported_names = ["serving_default"],
                tf.entry_function = {inputs = "serving_default_image:0", outputs = "Call:0"}} {
  %0 = "tf.Identity"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
"""
LOOP = """
func.func @double_until(%x: tensor<f32>) -> tensor<*xf32> {
  %0 = "tf.While"(%x) {cond = @cond, body = @body, is_stateless = true}
      : (tensor<f32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
func.func @cond(%x: tensor<*xf32>) -> tensor<*xi1> {
  %limit = "tf.Const"() {value = dense<10.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Less"(%x, %limit) : (tensor<*xf32>, tensor<f32>) -> tensor<*xi1>
  return %0 : tensor<*xi1>
}
func.func @body(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.AddV2"(%x, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, rewrite_checker):
    monkeypatch.chdir(tmp_path)
    rewrite_checker.source_may_fail = True


def converted(model, output="out.tflite", **options):
    tflower.convert(model, output, **options)
    return LiteRT(Path(output).read_bytes())


def text_file(text):
    Path("in.mlir").write_text(text)
    return "in.mlir"


@pytest.mark.parametrize("name", STATELESS)
def test_a_model_converts_by_way_of_text_and_again(name):
    direct = converted(path_of(name), "direct.tflite")
    results = [converted("direct.tflite")]
    for model, dialect in ((path_of(name), "tf"), (path_of(name), "tfl"), ("direct.tflite", "tfl")):
        assert main(["convert", str(model), "-o", "text.MLIR", "--to", dialect]) == 0
        assert f'"{dialect}.' in Path("text.MLIR").read_text()
        results.append(converted("text.MLIR"))
    for result in results:
        assert result.ops == direct.ops
        for key, call in calls_of(name).items():
            result.check(*call, key)


def test_tfl_text_is_written_as_it_is_and_a_file_is_optimised():
    x = random(3, 2)
    call = {"input_0": x}, {"output_0": np.maximum(x * np.float32([2, -3]), 0)}
    assembled = converted(text_file(SCALED), "plain.tflite")
    optimised = converted("plain.tflite")
    assert (assembled.ops, optimised.ops) == (["MUL", "RELU"], ["MUL"])
    assembled.check(*call)
    optimised.check(*call)


def test_upstreams_attributes_name_the_signatures():
    result, x = converted(text_file(EXPORTED), input_shapes={"a": [2]}), random(2)
    result.check({"image": x}, {"scores": x})
    result.check({"a": x}, {"b": -x}, "other")
    first = result.model.subgraphs[0]
    assert len(result.model.subgraphs) == 2
    assert first.tensors[first.inputs[0]].name == b"serving_default_image:0"


def test_each_public_function_is_an_entry_and_casts_vanish():
    other = """func.func @other(%x: tensor<2xf32>) -> tensor<?xf32> {
      %0 = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""
    result, x = converted(text_file(other + SCALED)), random(2)
    result.check({"input_0": x}, {"output_0": x}, "other")
    assert result.ops[:2] == ["MUL", "RELU"]


def test_a_functional_loop_on_unranked_values():
    result = converted(text_file(LOOP))
    result.check({"input_0": np.array(3, np.float32)}, {"output_0": np.array(12, np.float32)})


def test_a_signature_and_shapes_can_be_chosen_in_a_tflite_file():
    converted(path_of("several_signatures"), "all.tflite")
    inputs, outputs = calls_of("several_signatures")["project"]
    shapes = {name: array.shape for name, array in inputs.items()}
    result = converted("all.tflite", signature="project", input_shapes=shapes)
    (only,) = result.model.subgraphs
    assert all(tensor.shapeSignature is None for tensor in only.tensors)
    result.check(inputs, outputs, "project")


def test_an_op_whose_attributes_were_not_read_stays_refused_in_text():
    nodes = placeholder("x", 2), node("y", "Exp", "x", base=2.0)
    Path("graph.pb").write_bytes(graph(*nodes).SerializeToString())
    tflower.convert("graph.pb", "text.mlir", to="tf")
    with pytest.raises(
        tflower.Error, match=r"text.mlir:3:\d+: error: tf.Exp: its attribute 'base'"
    ):
        converted("text.mlir")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (SCALED.replace("_function", "_fn"), {}, ":4:8: error: .*'fused_activation_fn' is not"),
        (
            SCALED.replace("tfl.relu", "acme.relu"),
            {},
            ":6:8: error: acme.relu: cannot be converted",
        ),
        (SCALED.replace("tfl.relu", "tfl.relu7"), {}, "tfl.relu7"),
        (SCALED.replace("func.func", "func.func private"), {}, "no public function"),
        (EXPORTED.replace('inputs = "a"', 'inputs = "a,b"'), {}, "has 1 inputs, but .* names 2"),
        (EXPORTED.replace('["serving_default"]', '["other"]'), {}, "two of its signatures"),
        (SCALED, {"to": "tf"}, "cannot be turned back"),
        (SCALED, {"outputs": ["y"]}, "are for a GraphDef"),
        (SCALED, {"signature": "a"}, "no signature 'a'; the signatures are 'serving_default'"),
        (SCALED, {"input_shapes": {"x": [1]}}, "no input 'x'; the inputs are 'input_0'"),
        (SCALED, {"input_shapes": {"input_0": [1, 3]}}, r"cannot be \[1, 3\]"),
        (SCALED, {"min_runtime_version": "two"}, "'two' is no runtime version"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_what_cannot_be_converted_is_refused(text, options, message):
    with pytest.raises(tflower.Error, match=message):
        converted(text_file(text), **options)
    assert not Path("out.tflite").exists()


def test_tfl_text_needs_its_dialect_named_and_never_replaces_its_source():
    with pytest.raises(tflower.Error, match="use --to tfl"):
        tflower.convert(text_file(SCALED), "out.mlir")
    with pytest.raises(tflower.Error, match="would replace"):
        tflower.convert("in.mlir", "in.mlir", to="tfl")
