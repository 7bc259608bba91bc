import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import tflower
from tests.formats.tensorflow.graphs import FLOAT, const, graph, node, placeholder
from tests.formats.tflite.files import File, scaled
from tests.harness import assert_close
from tests.models import FOLDER, calls_of, path_of
from tflower.cli import main

RUNTIMES = ["reference", "litert", "xla"]
X = np.float32([[1, -2], [3, 4]])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with a GraphDef of b - a in it."""
    monkeypatch.chdir(tmp_path)
    write_graph(placeholder("b", -1, 2), placeholder("a", 2), node("y", "Sub", "b", "a", T=FLOAT))


def write_graph(*nodes):
    Path("graph.pb").write_bytes(graph(*nodes).SerializeToString())


def write_identity(tensor):
    Path("same.mlir").write_text(
        f"func.func @main(%x: {tensor}) -> {tensor} {{ return %x : {tensor} }}"
    )


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def save(arrays):
    np.savez("in.npz", **arrays)
    return "--input", "in.npz"


def outputs_of(model, arrays, *options):
    assert main(["run", str(model), *save(arrays), "-o", "out.npz", *options]) == 0
    with np.load("out.npz") as outputs:
        return dict(outputs)


def check(model, inputs, expected, *options):
    got = outputs_of(model, inputs, *options)
    assert list(got) == list(expected)
    for name, array in expected.items():
        assert_close(got[name], array, name)


@pytest.fixture
def refusal(capfd):
    """The message of a refused command, which is one line and leaves every file as it was."""

    def message(*arguments):
        before = files()
        capfd.readouterr()
        assert main(["run", *map(str, arguments)]) == 1
        assert files() == before
        out, err = capfd.readouterr()
        assert (out, err[:16], err.count("\n")) == ("", "tflower: error: ", 1)
        return err

    return message


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("name", ["keras3_transformer", "frozen_text"])
def test_each_runtime_gives_what_tensorflow_gave(name, runtime, capfd, rewrite_checker):
    inputs, outputs = calls_of(name)["serving_default"]
    rewrite_checker.expect_inputs_like(list(inputs.values()))
    check(path_of(name), inputs, outputs, "--on", runtime)
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    "file, to, runtimes",
    [
        ("m.TFLITE", "tflite", ["litert", "reference"]),
        ("m.mlir", "tfl", ["litert", "reference"]),
        ("m.mlir", "tf", RUNTIMES),
        ("m.mlir", "stablehlo", ["xla", "reference"]),
        ("m.MLIRBC", "stablehlo", ["xla", "reference"]),
    ],
)
def test_a_converted_file_runs_wherever_it_can(file, to, runtimes, refusal):
    tflower.convert("graph.pb", file, to=to)
    inputs = {"a": X[0], "b": X}
    for runtime in RUNTIMES:
        if runtime in runtimes:
            check(file, inputs, {"y": X - X[0]}, "--on", runtime)
        else:
            advice = f"cannot run; use --on {runtimes[0]} or reference"
            assert advice in refusal(file, *save(inputs), "--on", runtime)


@pytest.mark.parametrize("runtime", ["reference", "litert"])
@pytest.mark.parametrize("model", [path_of("several_signatures"), "all.tflite"])
def test_a_signature_is_chosen(model, runtime):
    tflower.convert(path_of("several_signatures"), "all.tflite")
    calls = calls_of("several_signatures")
    check(model, *calls["serving_default"], "--on", runtime)
    check(model, *calls["mixed"], "--on", runtime, "--signature", "mixed")


def test_without_a_default_signature_one_must_be_chosen(refusal):
    assert "--signature: 'accumulate', 'read'" in refusal(path_of("written_variable"))


def test_a_graph_is_cut():
    write_graph(placeholder("x", 2), node("m", "Neg", "x", T=FLOAT), node("y", "Abs", "m", T=FLOAT))
    check("graph.pb", {"m:0": X[0]}, {"y": abs(X[0])}, "--inputs", "m")
    check("graph.pb", {"x": X[0]}, {"m": -X[0]}, "--outputs", "m:0")


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_data_gives_an_unknown_rank(runtime):
    write_graph(node("x", "Placeholder", dtype=FLOAT), node("y", "Neg", "x", T=FLOAT))
    check("graph.pb", {"x": X}, {"y": -X}, "--on", runtime)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_model_may_have_no_inputs_and_an_empty_output(runtime, capsys):
    write_graph(const("c", X), const("none", np.zeros((0, 2))), node("y", "Neg", "c", T=FLOAT))
    assert main(["run", "graph.pb", "--outputs", "y,none", "--on", runtime]) == 0
    assert capsys.readouterr().out == "y: float32 [2, 2] -1.0 2.0 -3.0 -4.0\nnone: float32 [0, 2]\n"


def test_a_plugin_gives_an_op_its_kernel():
    write_graph(placeholder("x", 2), node("y", "Twice", "x"))
    Path("twice.py").write_text(
        "from tflower.experimental import Plugin\n"
        "plugin = Plugin()\n"
        "plugin.op('tf.Twice', 'x', kernel=lambda x: 2 * x)\n"
    )
    check("graph.pb", {"x": X[0]}, {"y": 2 * X[0]}, "--plugin", "twice.py")


def test_a_tflite_runs_on_litert_as_it_is():
    """The file has no signature, and an op that only LiteRT can run."""
    model = File().graph()
    x = model.input([1, 2], "INT8", name="x", quantization=scaled([0.5]))
    y = model.tensor([1, 2], "INT8", name="y", quantization=scaled([1 / 256], [-128]))
    Path("m.tflite").write_bytes(model.give(model.op("LOGISTIC", [x], [y])).pack())
    check("m.tflite", {"x": [[0, 100]]}, {"y": np.int8([[0, 127]])})


def test_the_reference_refuses_quantized_tensors(refusal):
    model = File().graph()
    x = model.input([2], "INT8", name="x", quantization=scaled([0.5]))
    y = model.tensor([2], "INT8", name="y", quantization=scaled([0.5]))
    model.give(model.op("MUL", [x, x], [y], schema.MulOptionsT()))
    Path("m.tflite").write_bytes(model.file.pack())
    check("m.tflite", {"x": [2, 4]}, {"y": np.int8([2, 8])})
    message = refusal("m.tflite", "--input", "in.npz", "--on", "reference")
    assert "node 'y' (MUL): the reference interpreter cannot compute with quantized" in message


def test_each_key_of_a_subgraph_has_its_own_names():
    file = File()
    for model in (file.graph(), file.graph()):
        a, b = model.input([2]), model.input([2])
        model.give(y := model.op("SUB", [a, b], options=schema.SubOptionsT()))
        model.sign(f"forward{model.index}", {"p": a, "q": b}, {"y": y})
        model.sign(f"back{model.index}", {"p": b, "q": a}, {"z": y})
    Path("m.tflite").write_bytes(file.pack())
    for key in ("back0", "back1"):
        for runtime in ("litert", "reference"):
            options = "--signature", key, "--on", runtime
            check("m.tflite", {"p": X[0], "q": X[1]}, {"z": X[1] - X[0]}, *options)


def test_outputs_that_share_a_name_are_all_kept():
    model = File().graph()
    x = model.input([2], name="x")
    results = [model.op(op, [x], [model.tensor(name="y")]) for op in ("NEG", "ABS")]
    Path("m.tflite").write_bytes(model.give(*results).pack())
    check("m.tflite", {"x": X[0]}, {"output_0": -X[0], "output_1": abs(X[0])})


def test_a_failure_of_litert_is_one_line(refusal):
    model = File().graph()
    model.give(
        model.op(
            "GATHER",
            [model.constant([1, 2]), model.input([1], "INT32", name="at")],
            [model.tensor(kind="INT32")],
        )
    )
    Path("m.tflite").write_bytes(model.file.pack())
    assert "m.tflite: LiteRT cannot run it: gather index" in refusal("m.tflite", *save({"at": [7]}))


def test_a_failure_of_xla_is_one_line(refusal):
    Path("m.mlir").write_text("""
    func.func @main(%x: tensor<f32>) -> tensor<f32> {
      %0 = "stablehlo.custom_call"(%x) {call_target_name = "absent"} : (tensor<f32>) -> tensor<f32>
      return %0 : tensor<f32>
    }""")
    message = refusal("m.mlir", *save({"input_0": 1.0}), "--on", "xla")
    assert "m.mlir: XLA cannot run it: " in message
    assert "absent" in message


@pytest.mark.parametrize("tensor, values", [("i64", [2**62 + 1]), ("f64", [1 + 2**-50])])
def test_xla_keeps_64_bits(tensor, values):
    write_identity(f"tensor<1x{tensor}>")
    (got,) = outputs_of("same.mlir", {"input_0": values}, "--on", "xla").values()
    np.testing.assert_array_equal(got, values, strict=True)


@pytest.mark.parametrize(
    "arrays",
    [
        {"a:0": X[0], "b": X, "in0": 0, "pickled": np.array([None])},
        {"arr_1": X[0], "arr_0": X},
        {"in0": X, "in1": X[0], "out0": X},
    ],
)
def test_inputs_are_found_by_name_or_by_position(arrays, capsys):
    check("graph.pb", arrays, {"y": X - X[0]})
    assert ("0 as 'b', " in capsys.readouterr().err) == ("b" not in arrays)


def test_positions_past_nine_are_in_order_of_number():
    names = [f"x{i}" for i in range(12)]
    write_graph(*(placeholder(name, 1) for name in names), node("y", "Neg", "x10", T=FLOAT))
    check("graph.pb", {f"in{i}": [float(i)] for i in range(12)}, {"y": np.float32([-10])})


def test_a_npy_file_serves_a_model_with_one_input(capfd, refusal):
    np.save("x.npy", np.arange(9))
    write_identity("tensor<?xi32>")
    assert main(["run", "same.mlir", "--input", "x.npy"]) == 0
    assert capfd.readouterr().out == "output_0: int32 [9] 0 1 2 3 4 5 6 7 ...\n"
    assert "x.npy: it holds one array, but" in refusal("graph.pb", "--input", "x.npy")


@pytest.mark.parametrize(
    "arrays, message",
    [
        ({"b": X, "A": X[0]}, "no array for input 'a'; its arrays are 'b', 'A', and the model's"),
        ({"b": X, "in0": X, "in1": X[0]}, "no array for input 'a'"),
        ({"in0": X}, "inputs are 'b' (float32 [-1, 2]), 'a' (float32 [2])"),
        ({"in0": X, "in1": X[0], "in2": X}, "no array for input 'b', 'a'"),
        ({"b": X[0], "a": X[0]}, "input 'b' must be float32 [-1, 2], but is float32 [2]"),
        ({"b": X, "a": [1, 2]}, "input 'a' must be float32 [2], but is int64 [2]"),
        ({"b": X, "a": np.array([1.0, None])}, "its array 'a' holds pickled objects"),
    ],
)
def test_data_that_does_not_fit_is_refused(arrays, message, refusal):
    found = refusal("graph.pb", *save(arrays), "-o", "out.npz")
    assert found.startswith("tflower: error: in.npz: ")
    assert message in found


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda content: b"", "it is not a .npz or .npy file"),
        (lambda content: content[:-30], "it is damaged"),
        (lambda content: content.replace(X.tobytes(), bytes(16)), "its array 'b' is damaged"),
    ],
)
def test_a_damaged_data_file_is_refused(damage, message, refusal):
    options = save({"b": X, "a": X[0]})
    Path("in.npz").write_bytes(damage(Path("in.npz").read_bytes()))
    assert f"in.npz: {message}" in refusal("graph.pb", *options)


def test_missing_data_is_refused(refusal):
    assert "with --input: 'b' (float32 [-1, 2]), 'a'" in refusal("graph.pb")
    assert "cannot read in.npz" in refusal("graph.pb", "--input", "in.npz")


@pytest.mark.parametrize("runtime", ["reference", "xla"])
def test_bfloat16_is_read_as_numpy_saves_it_and_written_as_float32(runtime):
    write_identity("tensor<2x2xbf16>")
    check("same.mlir", {"in0": X.astype(ml_dtypes.bfloat16)}, {"output_0": X}, "--on", runtime)


@pytest.mark.parametrize("runtime", ["reference", "litert"])
def test_strings_are_bytes(runtime, capsys):
    write_identity("tensor<?x!tf_type.string>")
    expected = np.array(["größe".encode(), b"\x1b[2J", b""])
    check("same.mlir", {"in0": ["größe", "\x1b[2J", ""]}, {"output_0": expected}, "--on", runtime)
    assert "string [3] b'gr\\xc3\\xb6\\xc3\\x9fe' b'\\x1b[2J' b''" in capsys.readouterr().out


def test_outputs_may_have_any_names(capsys):
    names = ["file", "allow_pickle", "a/b", "\x1b[2J"]
    write_graph(placeholder("x", 2), *(node(name, "Neg", "x", T=FLOAT) for name in names))
    check("graph.pb", {"x": X[0]}, dict.fromkeys(names, -X[0]))
    assert "\x1b" not in capsys.readouterr().out


@pytest.mark.parametrize(
    "output, message",
    [
        ("./in.npz", "would replace the input data"),
        ("link.npz", "would replace one of the model's own files"),
        ("out.npy", "must be a .npz file"),
        ("absent/out.npz", "cannot write absent/out.npz"),
    ],
)
def test_a_bad_output_path_is_refused(output, message, refusal):
    shutil.copytree(FOLDER / "tf1_sharded", "model")
    Path("link.npz").symlink_to("model/saved_model.pb")
    inputs, _ = calls_of("tf1_sharded")["serving_default"]
    assert message in refusal("model", *save(inputs), "-o", output)


def test_stablehlo_runs_as_it_is_written():
    """Folded into the weight, the factor would make it 0."""
    Path("tiny.mlir").write_text("""func.func @main(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
      %w = stablehlo.constant dense<[[1.0e-30, 0.0], [0.0, 0.1]]> : tensor<2x2xf32>
      %k = stablehlo.constant dense<[[1.0e-20, 0.3]]> : tensor<1x2xf32>
      %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
          : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
      %z = stablehlo.multiply %y, %k : tensor<1x2xf32>
      return %z : tensor<1x2xf32>
    }""")
    x = np.float32([[1e30, 1]])
    (run,) = outputs_of("tiny.mlir", {"arr_0": x}, "--on", "xla").values()
    for got in (run, tflower.to_jax("tiny.mlir")(x)):
        np.testing.assert_allclose(got, [[1e-20, 0.03]], rtol=1e-6)


def test_one_key_does_not_serve_two_inputs(refusal):
    Path("two.mlir").write_text("""func.func @main(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32>
        attributes {tf.entry_function = {inputs = "x,x:0", outputs = "y"}} {
      return %b : tensor<f32>
    }""")
    assert "no array for input 'x:0'" in refusal("two.mlir", *save({"x": X[0, 0]}))


@pytest.mark.parametrize(
    ("op", "kind"),
    [("tuple", "tuple<tensor<f32>>"), ("convert", "tensor<f8E4M3FNUZ>")],
)
def test_a_result_that_is_no_known_array_is_refused(op, kind, refusal):
    Path("odd.mlir").write_text(f"""func.func @main(%x: tensor<f32>) -> {kind} {{
      %y = "stablehlo.{op}"(%x) : (tensor<f32>) -> {kind}
      return %y : {kind}
    }}""")
    message = refusal("odd.mlir", *save({"arr_0": X[0, 0]}), "--on", "xla")
    assert f"the type {kind} is not supported" in message


def test_text_that_is_not_utf8_is_refused(refusal):
    write_identity("tensor<1x!tf_type.string>")
    assert "UTF-8" in refusal("same.mlir", *save({"arr_0": np.array(["\ud800"])}))
    Path("name.mlir").write_text("""func.func @main(%x: tensor<f32>) -> tensor<f32>
        attributes {tf.entry_function = {inputs = "x", outputs = "\\FF"}} {
      return %x : tensor<f32>
    }""")
    assert "cannot hold the name" in refusal("name.mlir", *save({"x": X[0, 0]}), "-o", "out.npz")


@pytest.mark.parametrize("text", [b"one word", b""])
def test_a_scalar_string_reaches_litert_whole(text):
    write_identity("tensor<!tf_type.string>")
    assert outputs_of("same.mlir", {"input_0": text}, "--on", "litert")["output_0"] == text
