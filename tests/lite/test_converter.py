import enum
import logging
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import tflower
from tests.formats.keras import archive
from tests.formats.tensorflow.graphs import const, graph, node, placeholder
from tests.harness import LiteRT, assert_close, random
from tests.harness.quantizing import real, relative_error, stored
from tests.models import calls_of, path_of
from tflower import lite
from tflower.formats.tensorflow import protos
from tflower.lite import OpsSet, Optimize, TFLiteConverter, switches

DEFAULT = {"optimizations": [Optimize.DEFAULT]}
INT8, INT16X8 = OpsSet.TFLITE_BUILTINS_INT8, list(OpsSet)[3]
BUILTINS, FLEX = OpsSet.TFLITE_BUILTINS, OpsSet.SELECT_TF_OPS


class Tensor:
    """As much of a tf.Tensor as a sample needs."""

    def __init__(self, array):
        self._array, self.shape = array, array.shape

    def __array__(self, dtype=None, copy=None):
        return self._array


def dtype(name):
    return SimpleNamespace(name=name)


def converted(converter, **attributes):
    for name, value in attributes.items():
        setattr(converter.target_spec if "supported" in name else converter, name, value)
    return converter.convert()


def refusal(converter, **attributes):
    with pytest.raises(tflower.Error) as raised:
        converted(converter, **attributes)
    assert "--" not in str(raised.value)
    return str(raised.value)


def runner_of(content, key=None):
    return lite.Interpreter(model_content=content).get_signature_runner(key)


def keys_of(content):
    return list(lite.Interpreter(model_content=content).get_signature_list())


@pytest.fixture
def frozen(tmp_path):
    """A converter of these nodes, from `x` to `y`."""

    def converter(*nodes, shape=(-1, 64)):
        path = tmp_path / "graph.pb"
        path.write_bytes(graph(placeholder("x", *shape), *nodes).SerializeToString())
        return TFLiteConverter.from_frozen_graph(path, ["x"], ["y"])

    return converter


@pytest.fixture
def dense(frozen):
    weights, x = random(64, 32), random(8, 64)
    converter = frozen(const("w", weights), node("y", "MatMul", "x", "w"))
    return SimpleNamespace(converter=converter, weights=weights, x=x, samples=lambda: ([x],))


def described(content, x, expected):
    """The types of the input, the weights and the output, once the values are found close."""
    interpreter = lite.Interpreter(model_content=content)
    runner = interpreter.get_signature_runner()
    given, taken = runner.get_input_details()["x"], runner.get_output_details()["y"]
    assert relative_error([real(runner(x=stored(x, given))["y"], taken)], [expected]) < 0.03
    weights = next(t for t in interpreter.get_tensor_details() if t["shape"].prod() == 64 * 32)
    return " ".join(details["dtype"].__name__ for details in (given, weights, taken))


def test_importing_it_is_cheap():
    script = "import sys, tflower; tflower.lite.TFLiteConverter.from_saved_model('m');"
    script += "print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "tflower.lite" in modules
    assert not {"numpy", "ai_edge_litert", "tflower.ir", "logging"} & set(modules)


def test_a_keras_export_has_one_signature_and_nothing_is_left(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    content = TFLiteConverter.from_saved_model(str(path_of("keras3_cnn"))).convert()
    assert type(content) is bytes
    inputs, outputs = calls_of("keras3_cnn")["serving_default"]
    assert_close(runner_of(content)(**inputs)["output_0"], outputs["output_0"])
    assert not list(tmp_path.iterdir())
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "asked", "keys"),
    [
        ("several_signatures", None, ["serving_default", "mixed", "project"]),
        ("several_signatures", ["project", "mixed"], ["mixed", "project"]),
        ("several_signatures", "project", ["project"]),
        ("keras3_cnn", {"serve": 1}.keys(), ["serve"]),
    ],
)
def test_signatures_are_chosen(name, asked, keys):
    content = TFLiteConverter.from_saved_model(path_of(name), asked, {"serve"}).convert()
    assert keys_of(content) == keys
    for key in keys:
        inputs, outputs = calls_of(name)[key]
        for output, got in runner_of(content, key)(**inputs).items():
            assert_close(got, outputs[output])


def test_a_serve_that_differs_from_the_default_is_kept(tmp_path):
    file = shutil.copytree(path_of("several_signatures"), tmp_path / "model") / "saved_model.pb"
    model = protos.SavedModel.FromString(file.read_bytes())
    signatures = model.meta_graphs[0].signature_def
    signatures["serve"].CopyFrom(signatures["project"])
    file.write_bytes(model.SerializeToString())
    assert "serve" in keys_of(TFLiteConverter.from_saved_model(file.parent).convert())


def test_tags_choose_the_graph(tmp_path):
    file = shutil.copytree(path_of("tf1_sharded"), tmp_path / "model") / "saved_model.pb"
    model = protos.SavedModel.FromString(file.read_bytes())
    model.meta_graphs.add().CopyFrom(model.meta_graphs[0])
    model.meta_graphs[0].ClearField("graph_def")
    model.meta_graphs[1].meta_info_def.tags.append("gpu")
    file.write_bytes(model.SerializeToString())
    content = TFLiteConverter.from_saved_model(file.parent, tags=["gpu", "serve"]).convert()
    LiteRT(content).check(*calls_of("tf1_sharded")["serving_default"])
    assert refusal(TFLiteConverter.from_saved_model(file.parent, tags={"gpu"})).endswith(
        "none of its graphs has just the tag 'gpu'; their tags are 'serve', 'serve,gpu'"
    )


def test_a_frozen_graph_keeps_the_order_and_takes_shapes():
    shapes = {"image": [3, 6, 6, 2], "gain": None}
    path, inputs, outputs = path_of("frozen_binary"), ["image", "gain"], ["scores", "best"]
    content = TFLiteConverter.from_frozen_graph(path, inputs, outputs, shapes).convert()
    LiteRT(content).check(*calls_of("frozen_binary")["serving_default"])
    interpreter = lite.Interpreter(model_content=content)
    details = interpreter.get_input_details() + interpreter.get_output_details()
    assert [each["name"] for each in details] == inputs + outputs
    assert details[0]["shape_signature"].tolist() == [3, 6, 6, 2]


def test_a_keras_file(tmp_path):
    path = archive.written("core.dense-2", tmp_path, ".h5")
    tflower.convert(path, tmp_path / "model.tflite")
    content = TFLiteConverter.from_keras_model_file(path).convert()
    assert content == (tmp_path / "model.tflite").read_bytes()
    with pytest.raises(tflower.Error, match="for a file, use from_keras_model_file"):
        TFLiteConverter.from_keras_model(path)


@pytest.mark.parametrize(
    ("attributes", "types"),
    [
        ({}, "float32 float32 float32"),
        ({"supported_ops": [BUILTINS, FLEX]}, "float32 float32 float32"),
        (DEFAULT, "float32 int8 float32"),
        ({"post_training_quantize": True}, "float32 int8 float32"),
        ({"optimizations": {enum.Enum("Their", "DEFAULT").DEFAULT}}, "float32 int8 float32"),
        (DEFAULT | {"supported_types": [dtype("float16")]}, "float32 float16 float32"),
        (DEFAULT | {"supported_types": [np.float32]}, "float32 float32 float32"),
    ],
)
def test_modes_without_samples(attributes, types, dense):
    content = converted(dense.converter, **attributes)
    assert described(content, dense.x, dense.x @ dense.weights) == types
    assert "QUANTIZE" not in LiteRT(content).ops


@pytest.mark.parametrize(
    ("ops", "given", "taken", "types"),
    [
        ([BUILTINS], np.float32, None, "float32 int8 float32"),
        ([INT8], dtype("uint8"), np.dtype("int8"), "uint8 int8 int8"),
        ([INT8], "float32", "UINT8", "float32 int8 uint8"),
        ([INT16X8, BUILTINS], np.int16, "float32", "int16 int8 float32"),
    ],
)
def test_modes_with_samples(ops, given, taken, types, dense):
    content = converted(
        dense.converter,
        **DEFAULT,
        representative_dataset=lambda: ([Tensor(row[None])] for row in dense.x),
        supported_ops=ops,
        inference_input_type=given,
        inference_output_type=taken,
    )
    assert described(content, dense.x, dense.x @ dense.weights) == types
    assert {"QUANTIZE", "DEQUANTIZE"} & set(LiteRT(content).ops)


def test_samples_name_their_signatures():
    calls = calls_of("several_signatures")

    def samples():
        for key in ("project", "mixed"):
            yield key, {name: Tensor(x) for name, x in calls[key][0].items()}
        yield calls["serving_default"][0]

    content = converted(
        TFLiteConverter.from_saved_model(path_of("several_signatures")),
        **DEFAULT,
        representative_dataset=lite.RepresentativeDataset(samples),
    )
    for key, (inputs, outputs) in calls.items():
        got = runner_of(content, key)(**inputs)
        assert 0 < relative_error([got[name] for name in outputs], list(outputs.values())) < 0.05


def fake(name, source):
    return node(name, "FakeQuantWithMinMaxArgs", source, min={"f": -24.0}, max={"f": 24.0})


def test_trained_ranges_give_integers_without_samples(frozen, caplog):
    weights, x = random(64, 32), random(8, 64) * 3
    nodes = const("w", weights / 16), fake("q", "x"), node("p", "MatMul", "q", "w"), fake("y", "p")
    content = converted(frozen(*nodes), **DEFAULT, inference_input_type=np.int8)
    assert described(content, x, x @ weights / 16) == "int8 int8 float32"
    frozen(*nodes).convert()
    assert "; Optimize.DEFAULT gives integer ops" in caplog.text
    assert not logging.getLogger("tflower").filters


def test_trained_weights_alone_give_the_dynamic_mode(frozen):
    nodes = const("w", random(64, 32)), fake("q", "w"), node("y", "MatMul", "x", "q")
    assert LiteRT(converted(frozen(*nodes), **DEFAULT)).ops == ["FULLY_CONNECTED"]


def test_only_integer_ops_are_permitted(frozen, dense):
    converter = frozen(node("y", "Sin", "x"))
    message = refusal(
        converter, **DEFAULT, representative_dataset=dense.samples, supported_ops=[INT8]
    )
    assert re.search(r"add OpsSet.TFLITE_BUILTINS to supported_ops\):\n  SIN 'y'", message)
    assert "SIN" in LiteRT(converted(converter, supported_ops=[INT8, BUILTINS])).ops


def test_an_op_that_needs_flex(frozen):
    converter = frozen(node("y", "Zeta", "x", "x", T={"type": "DT_FLOAT"}))
    assert "see allow_custom_ops):\n  Zeta" in refusal(converter)
    assert "Flex" not in refusal(converter)
    assert refusal(converter, supported_ops=[BUILTINS, FLEX]).endswith("writes no Flex ops.")
    assert b"Zeta" in converted(converter, allow_custom_ops=True)


def test_the_exception_of_a_generator_stays_attached(dense):
    def samples():
        yield [dense.x]
        raise KeyError("label")

    with pytest.raises(tflower.Error, match=r"^representative_dataset: getting item 1") as raised:
        converted(dense.converter, **DEFAULT, representative_dataset=samples)
    assert isinstance(raised.value.__cause__, KeyError)


SAMPLES = {"representative_dataset": list}
CALIBRATED = DEFAULT | SAMPLES


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"optimization": []}, "no option 'optimization'; did you mean 'optimizations'"),
        ({"supported_op": []}, "TargetSpec has no option 'supported_op'; did you mean"),
        ({"target_spec": [INT8]}, "target_spec must be a TargetSpec, not list"),
        ({"optimizations": ["DEFALT"]}, "did you mean 'DEFAULT'"),
        ({"optimizations": [Optimize.EXPERIMENTAL_SPARSITY]}, "SPARSITY cannot be honoured"),
        ({"supported_ops": [FLEX]}, "without TFLITE_BUILTINS cannot be honoured: .* no Flex"),
        ({"supported_ops": [OpsSet.EXPERIMENTAL_STABLEHLO_OPS]}, "STABLEHLO_OPS in target_spec"),
        ({"target_spec": lite.TargetSpec(None, None, ["Mine"])}, "select_user_tf_ops cannot be"),
        ({"experimental_supported_backends": ["TPU"]}, "'TPU' in target_spec"),
        (SAMPLES, "representative_dataset has no effect without optimizations"),
        ({"supported_types": [np.float16]}, "float16 in .* has no effect without optimizations"),
        ({"target_ops": [INT8]}, "INT8 in .* has no effect without optimizations"),
        (DEFAULT | {"supported_ops": [INT8]}, "INT8 in .* needs a representative_dataset"),
        (DEFAULT | {"supported_ops": [INT16X8]}, "WEIGHTS_INT8 in .* needs a representative"),
        (DEFAULT | {"supported_types": [np.int8]}, r"\[int8\] needs a representative_dataset"),
        (DEFAULT | {"supported_types": ["bfloat16"]}, "bfloat16 in target_spec.supported_types"),
        (DEFAULT | {"supported_types": ["float16"], "supported_ops": [INT8]}, "leaves out"),
        (CALIBRATED | {"supported_types": ["float32"]}, "dataset is for integers"),
        (DEFAULT | {"inference_input_type": np.int8}, "input_type = int8 needs .* representative"),
        (CALIBRATED | {"inference_output_type": "int16"}, "output_type = int16 needs OpsSet.EXP"),
        ({"inference_input_type": np.int32}, "inference_input_type cannot be int32"),
        ({"inference_input_type": 8}, "inference_input_type takes a type"),
        ({"inference_type": np.uint8}, "inference_type = uint8 cannot be honoured"),
        ({"quantized_input_stats": {"x": (0, 1)}}, "quantized_input_stats = .* cannot be"),
        ({"experimental_new_converter": False}, "= False cannot be honoured"),
        (DEFAULT | {"_experimental_disable_per_channel": True}, "per_channel = True cannot be"),
        (CALIBRATED | {"_experimental_full_integer_quantization_bias_type": "int64"}, "a bias is"),
    ],
)
def test_what_cannot_be_honoured_raises(attributes, message, dense):
    assert re.search(message, refusal(dense.converter, **attributes))


@pytest.mark.parametrize("name", switches.FIXED)
def test_each_fixed_switch_is_checked(name):
    converter = TFLiteConverter.from_saved_model("unread")
    assert refusal(converter, **{name: not getattr(converter, name)}).startswith(f"{name} = ")


def test_what_we_do_anyway_is_accepted(dense):
    plain = dense.converter.convert()
    flipped = (*switches.FREE, *switches.FORBIDDING, *switches.PER_TENSOR)
    attributes = {name: not getattr(dense.converter, name) for name in flipped}
    assert converted(dense.converter, **attributes, quantized_input_stats={}) == plain


def test_a_switch_that_forbids_an_op_refuses_a_model_that_needs_it():
    converter = TFLiteConverter.from_saved_model(path_of("written_variable"))
    assert "VAR_HANDLE" in refusal(converter, experimental_enable_resource_variables=False)


def test_the_manual_names_every_attribute_and_flag():
    from tflower.cli.tflite_convert import FLAGS

    page = (Path(__file__).parents[2] / "docs" / "moving.md").read_text()
    named = set(re.findall(r"[\w-]+", page))
    assert {*lite.__all__, *FLAGS, *switches.FREE, *switches.FORBIDDING} <= named
