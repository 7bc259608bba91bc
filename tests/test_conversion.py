import gc
import os
import shutil
import subprocess
import sys

import pytest

import tflower
from tests.harness import LiteRT, build, random, tensor
from tests.models import FOLDER, NAMES, calls_of, path_of
from tflower.dialects import tf
from tflower.formats.mlir import print_module
from tflower.ir import Operation
from tflower.rewrite import observing

STATELESS = [name for name in NAMES if name != "written_variable"]


@pytest.fixture
def convert(tmp_path):
    def converted(model, **options):
        tflower.convert(model, tmp_path / "out.tflite", **options)
        return LiteRT((tmp_path / "out.tflite").read_bytes())

    return converted


def names_by_position(converted):
    """For each signature, the names of its subgraph's inputs and outputs."""
    names = {}
    for signature in converted.model.signatureDefs:
        graph = converted.model.subgraphs[signature.subgraphIndex]
        names[signature.signatureKey.decode()] = [
            [next(t.name.decode() for t in named if t.tensorIndex == index) for index in indices]
            for named, indices in (
                (signature.inputs, graph.inputs),
                (signature.outputs, graph.outputs),
            )
        ]
    return names


@pytest.mark.parametrize("name", STATELESS)
def test_litert_gives_what_tensorflow_gave(name, convert, rewrite_checker):
    calls = calls_of(name)
    if len(calls) == 1 or "serve" in calls:
        rewrite_checker.expect_inputs_like(list(calls["serving_default"][0].values()))
    converted = convert(path_of(name))
    assert names_by_position(converted) == {key: list(map(list, c)) for key, c in calls.items()}
    for key, (inputs, outputs) in calls.items():
        converted.check(inputs, outputs, key)


@pytest.mark.parametrize("name", ["keras3_cnn", "tf_keras_cnn"])
def test_a_dynamic_batch_takes_other_sizes(name, convert):
    converted = convert(path_of(name))
    call = calls_of(name)["serving_default"]
    for size in (1, 3, 2):
        converted.check(*({name: array[:size] for name, array in part.items()} for part in call))


@pytest.mark.parametrize("batch, signature", [(3, [3, 8, 8, 3]), (None, [-1, 8, 8, 3])])
def test_an_input_shape_fixes_the_batch_or_leaves_it(batch, signature, convert):
    converted = convert(path_of("keras3_cnn"), input_shapes={"image": (batch, 8, 8, 3)})
    graph = converted.model.subgraphs[0]
    image = graph.tensors[graph.inputs[0]]
    assert list(image.shape if image.shapeSignature is None else image.shapeSignature) == signature
    converted.check(*calls_of("keras3_cnn")["serving_default"])


def test_signatures_share_weights_and_the_default_is_the_first_subgraph(convert):
    converted = convert(path_of("several_signatures"))
    first = next(s for s in converted.model.signatureDefs if s.subgraphIndex == 0)
    assert first.signatureKey == b"serving_default"
    assert len(converted.content) < 1.5 * 130 * 130 * 4


def test_one_signature_can_be_chosen(convert):
    converted = convert(path_of("several_signatures"), signature="mixed")
    assert list(names_by_position(converted)) == ["mixed"]
    converted.check(*calls_of("several_signatures")["mixed"], "mixed")


def test_a_signature_sees_what_another_wrote(convert):
    converted, calls = convert(path_of("written_variable")), calls_of("written_variable")
    inputs, outputs = calls["read"]
    added = calls["accumulate"][0]["x"].sum(0)
    for count in range(3):
        converted.check(inputs, {"y": outputs["y"] + count * added}, "read")
        converted.check(*calls["accumulate"], "accumulate")


def test_stablehlo_refuses_a_written_variable(tmp_path):
    with pytest.raises(tflower.Error, match=r"AssignAddVariableOp .* writes this variable"):
        tflower.convert(path_of("written_variable"), tmp_path / "m.mlir", signature="accumulate")


def test_a_variable_is_frozen_once_its_writer_is_left_out(convert):
    converted = convert(path_of("written_variable"), signature="read")
    converted.check(*calls_of("written_variable")["read"], "read")


def test_the_bytes_depend_on_neither_the_process_nor_the_path(tmp_path):
    script = (
        "import sys, tflower\nfor model in sys.argv[1:]: tflower.convert(model, model + '.tflite')"
    )
    results = []
    for seed in ("1", "2"):
        shutil.copytree(FOLDER, tmp_path / seed)
        models = [tmp_path / seed / path_of(name).relative_to(FOLDER) for name in STATELESS]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", script, *models], env=environment, check=True)
        results.append([model.with_name(f"{model.name}.tflite").read_bytes() for model in models])
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "options, message",
    [
        (
            {"signature": "serve"},
            "'serve'; the signatures are 'serving_default', 'mixed', 'project'",
        ),
        ({"input_shapes": {"y": [1]}}, "no input 'y'; the inputs are 'kept', 'unused', 'x', 'z'"),
        ({"input_shapes": {"x": [1, 7]}}, r"\[-1, 130\] in the model, so it cannot be \[1, 7\]"),
        ({"input_shapes": {"x": [130]}}, r"cannot be \[130\]"),
        ({"input_shapes": {"x": [-2, 130]}}, "must be a list of sizes"),
        ({"input_shapes": {"x": [2**31, 130]}}, "must be a list of sizes"),
        ({"input_shapes": {"x": [1.5, 130]}}, "must be a list of sizes"),
        ({"input_shapes": {"x": "1,130"}}, "must be a list of sizes"),
        ({"outputs": ["y"]}, "'serving_default' has no output 'y'"),
        (
            {"to": "onnx"},
            "no output format 'onnx'; the formats are 'tflite', 'stablehlo', 'tfl', 'tf'",
        ),
    ],
)
def test_a_request_that_does_not_fit_is_refused(options, message, convert):
    with pytest.raises(tflower.Error, match=message):
        convert(path_of("several_signatures"), **options)


def test_words_may_have_capitals(tmp_path):
    words = {"to": "TFLite", "target": "Micro", "tune_for": "Accelerator"}
    tflower.convert(path_of("keras3_cnn"), tmp_path / "a.bin", **words)
    tflower.convert(path_of("keras3_cnn"), tmp_path / "b.tflite", target="micro")
    assert (tmp_path / "a.bin").read_bytes() == (tmp_path / "b.tflite").read_bytes()


def test_only_a_float_model_for_a_cpu_has_its_wide_window_split(convert, tmp_path):
    def body(x):
        return tf.DepthwiseConv2dNative(x, random(7, 7, 32, 1), strides=(1,) * 4, padding="SAME")

    def windows(model, **options):
        return convert(model, **options).ops.count("DEPTHWISE_CONV_2D")

    source, whole = tmp_path / "in.mlir", tmp_path / "whole.tflite"
    source.write_text(print_module(build(body, tensor(1, 8, 8, 32))))
    tflower.convert(source, whole, tune_for="accelerator")
    assert windows(source) == windows(source, quantize="float16") == 3
    assert windows(whole, tune_for="cpu") == 3
    assert windows(whole) == windows(source, quantize="weight-only-int8") == 1


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_garbage_collector_is_left_as_it_was(is_enabled, tmp_path):
    try:
        gc.enable() if is_enabled else gc.disable()
        tflower.convert(path_of("frozen_binary"), tmp_path / "out.tflite")
        assert gc.isenabled() == is_enabled
        with pytest.raises(tflower.Error, match="missing"):
            tflower.convert(path_of("frozen_binary"), tmp_path / "out.tflite", outputs=["missing"])
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()


def test_a_conversion_leaves_no_ops_behind(tmp_path):
    def count_ops():
        return sum(isinstance(each, Operation) for each in gc.get_objects())

    gc.collect()
    before = count_ops()
    with observing(None):
        tflower.convert(path_of("frozen_binary"), tmp_path / "out.tflite")
    assert count_ops() <= before
