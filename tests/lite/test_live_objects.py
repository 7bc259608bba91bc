"""Stand-ins for TensorFlow and Keras record what they are asked, and save a stored model."""

import shutil
import sys
import tempfile
from collections import namedtuple
from types import SimpleNamespace as Stub

import pytest

import tflower
from tests.formats.keras import archive
from tests.harness import LiteRT, assert_close
from tests.models import calls_of, path_of
from tflower.formats.tensorflow import protos
from tflower.lite import Interpreter, TFLiteConverter


@pytest.fixture(autouse=True)
def asked(monkeypatch, tmp_path):
    """What was asked of the libraries. No test may leave a temporary file."""
    calls = {}

    def save(owner, folder, **options):
        calls["save"] = options
        shutil.copytree(path_of(owner.stored), folder)

    def freeze(function, lower_control_flow):
        calls["freeze"] = function
        return function, Stub(SerializeToString=path_of("frozen_binary").read_bytes)

    def map_structure(function, parts):
        return list(map(function, parts)) if isinstance(parts, list) else function(parts)

    class Archive:
        def track(self, model):
            self.model = model

        def add_endpoint(self, key, function, specs):
            calls["endpoint"] = key, function(*"xy"[: len(specs)]), specs

        def write_out(self, folder, verbose=True):
            calls["verbose"] = verbose
            save(self.model, folder)

    modules = {
        "tensorflow": Stub(
            saved_model=Stub(save=save),
            nest=Stub(map_structure=map_structure, flatten=list),
            TensorSpec=lambda *parts: parts,
        ),
        "tensorflow.python.framework.convert_to_constants": Stub(
            convert_variables_to_constants_v2_as_graph=freeze
        ),
        "keras": Stub(
            ops=None,
            layers=Stub(Layer=Layer),
            export=Stub(ExportArchive=Archive),
            backend=Stub(backend=lambda: calls.get("backend", "tensorflow")),
        ),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    yield calls
    assert not list(temporary.iterdir())


class Layer(Stub):
    built, stored, input_dtype = True, "keras3_cnn", "float32"

    def __call__(self, x, skipped=None, y=None, training=True):
        assert (x, skipped) == ("x", None)
        return getattr(self, "outputs", {"training": training})


def tensor(name, sizes, dtype="float32"):
    shape = Stub(rank=len(sizes), as_list=lambda: sizes)
    return Stub(name=name, shape=shape, dtype=Stub(name=dtype))


def concrete(name="f"):
    inputs = [tensor("image:0", [3, 6, 6, 2]), tensor("gain:0", []), tensor("v:0", [], "resource")]
    outputs = [Stub(name="scores:0"), Stub(name="best:0")]
    parts = {"captured_inputs": [], "structured_outputs": outputs, "_arg_keywords": []}
    return Stub(graph=Stub(name=name), inputs=inputs, outputs=outputs, **parts)


def check(content, name):
    assert list(Interpreter(model_content=content).get_signature_list()) == ["serving_default"]
    LiteRT(content).check(*calls_of(name)["serving_default"])


IMAGE = Stub(shape=(2, 8), dtype="float32", name="image")


@pytest.mark.parametrize(
    ("model", "specs"),
    [
        (Layer(_inputs_struct=[IMAGE]), [[((2, 8), "float32", "image")]]),
        (Layer(_functional=Stub(_inputs_struct=IMAGE)), [((2, 8), "float32", "image")]),
        (
            Layer(_build_shapes_dict={"x_shape": {"a": (2, 8)}, "y_shape": [(2,), ()]}),
            [
                {"a": ([None, 8], "float32", "a")},
                [([None], "float32", None), ([], "float32", None)],
            ],
        ),
    ],
    ids=["functional", "sequential", "subclassed"],
)
def test_keras_3_is_exported_quietly_for_inference(model, specs, asked):
    check(TFLiteConverter.from_keras_model(model).convert(), "keras3_cnn")
    assert asked["endpoint"] == ("serving_default", {"training": False}, specs)
    assert asked["verbose"] is False


def test_nested_outputs_are_flattened(asked):
    sys.modules["tensorflow"].nest.flatten = lambda outputs: [outputs["a"], *outputs["b"]]
    model = Layer(_inputs_struct=IMAGE, outputs={"a": 1, "b": [2, 3]})
    TFLiteConverter.from_keras_model(model).convert()
    assert asked["endpoint"][1] == [1, 2, 3]


def test_keras_2_is_saved_by_tensorflow_at_each_conversion():
    model = Stub(built=True, stored="tf1_sharded")
    converter = TFLiteConverter.from_keras_model(model)
    for model.stored in ("tf_keras_cnn", "tf1_sharded"):
        check(converter.convert(), model.stored)


def keras_with(stored, inputs, outputs):
    model = Stub(built=True, stored=stored, input_names=inputs, output_names=outputs)
    return TFLiteConverter.from_keras_model(model)


def function_with(stored, inputs, outputs):
    function = concrete()
    function._arg_keywords, function.structured_outputs = inputs, outputs
    return TFLiteConverter.from_concrete_functions([function], Stub(stored=stored))


@pytest.mark.parametrize(
    ("make", "own", "outputs"),
    [
        (keras_with, ["y_10", "z", "y_2"], ["y_10", "z", "y_2"]),
        (keras_with, ["a", "b", "c"], ["y_2", "y_10", "z"]),
        (function_with, namedtuple("Outputs", "z y_2 y_10")(0, 0, 0), ["z", "y_2", "y_10"]),
        (function_with, {"z": 0, "y_2": 0, "y_10": 0}, ["y_10", "y_2", "z"]),
    ],
    ids=["named", "numbered", "fields", "keys"],
)
def test_inputs_and_outputs_keep_the_models_order(make, own, outputs, tmp_path):
    file = shutil.copytree(path_of("several_signatures"), tmp_path / "model") / "saved_model.pb"
    saved = protos.SavedModel.FromString(file.read_bytes())
    signatures, sources = (
        saved.meta_graphs[0].signature_def,
        {"y_10": "again", "y_2": "same", "z": "bias"},
    )
    signatures["serving_default"].CopyFrom(signatures["mixed"])
    signatures["serving_default"].ClearField("outputs")
    for name, source in sources.items():
        signatures["serving_default"].outputs[name].CopyFrom(signatures["mixed"].outputs[source])
    file.write_bytes(saved.SerializeToString())
    names = ["z", "kept", "unused"]
    given, expected = calls_of("several_signatures")["mixed"]
    interpreter = Interpreter(model_content=make(file.parent, names, own).convert())
    assert [details["name"] for details in interpreter.get_input_details()] == names
    got = interpreter.get_signature_runner()(**given)
    for name, details in zip(outputs, interpreter.get_output_details(), strict=True):
        assert_close(interpreter.get_tensor(details["index"]), expected[sources[name]])
        assert_close(got[name], expected[sources[name]])


def test_keras_on_another_back_end_saves_its_own_file(asked, tmp_path, monkeypatch):
    asked["backend"] = "jax"
    monkeypatch.delitem(sys.modules, "tensorflow")
    file = archive.written("core.dense-3", tmp_path, ".keras")
    model = Layer(save=lambda to: shutil.copy(file, to))
    content = TFLiteConverter.from_keras_model(model).convert()
    assert content == TFLiteConverter.from_keras_model_file(file).convert()


def test_one_function_is_the_default_signature(asked):
    function = concrete()
    converter = TFLiteConverter.from_concrete_functions([function], Stub(stored="tf_keras_cnn"))
    check(converter.convert(), "tf_keras_cnn")
    assert asked == {"save": {"signatures": {"serving_default": function}}}


def test_several_functions_go_by_their_names(asked):
    functions = {name: concrete(name) for name in ("mixed", "project")}
    owner = Stub(stored="several_signatures")
    content = TFLiteConverter.from_concrete_functions(functions.values(), owner).convert()
    assert list(Interpreter(model_content=content).get_signature_list()) == list(functions)
    assert asked == {"save": {"signatures": functions}}


@pytest.mark.parametrize(
    ("owner", "lowers"),
    [(None, True), (concrete(), True), (Stub(), True), (Stub(stored="keras3_cnn"), False)],
    ids=["none", "a function", "cannot be saved", "on request"],
)
def test_a_function_without_an_owner_is_frozen_in_its_order(owner, lowers):
    converter = TFLiteConverter.from_concrete_functions([concrete()], owner)
    converter.experimental_lower_to_saved_model = lowers
    check(content := converter.convert(), "frozen_binary")
    inputs = Interpreter(model_content=content).get_input_details()
    shapes = [(each["name"], each["shape_signature"].tolist()) for each in inputs]
    assert shapes == [("image", [3, 6, 6, 2]), ("gain", [])]


@pytest.mark.parametrize(
    ("make", "arguments", "message"),
    [
        ("from_concrete_functions", [[]], "takes a list of concrete functions"),
        ("from_concrete_functions", [concrete()], "takes a list of concrete functions"),
        ("from_concrete_functions", [[print]], r"get_concrete_function\(\)"),
        ("from_concrete_functions", [[concrete("a"), concrete("b")]], "need a trackable_obj"),
        ("from_concrete_functions", [[concrete(), concrete()], Stub()], "have the same name"),
        ("from_keras_model", [3], "takes a Keras model, not int"),
        ("from_keras_model", [Layer(built=False)], "is not built"),
        ("from_keras_model", [Layer()], "does not know the shapes of its inputs"),
        ("from_keras_model", [Stub(built=True)], "^saving the Keras model raised AttributeError"),
        ("from_keras_model", [Stub(built=True, stored="written_variable")], "^the Keras model: "),
    ],
)
def test_refusals(make, arguments, message):
    with pytest.raises(tflower.Error, match=message):
        getattr(TFLiteConverter, make)(*arguments).convert()
