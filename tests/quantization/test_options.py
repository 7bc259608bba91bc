import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.harness import LiteRT, build, random, tensor
from tests.harness.quantizing import float_file, quantized, real, relative_error, stored
from tests.models import path_of
from tflower.cli import main
from tflower.dialects import tf, tfl
from tflower.errors import quote
from tflower.ir import Location
from tflower.ir.types import I32
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import Graph
from tflower.quantization.modes import MODES
from tflower.quantization.options import checked_options
from tflower.quantization.variants import KEPT_BY_PATTERN, Variants
from tflower.quantization.wiping import _as_pattern

CALIBRATED = "--quantize int8 --calibration data.npz"


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    """`float.tflite` and `data.npz` in the working folder. Gives the samples and their outputs."""
    monkeypatch.chdir(tmp_path)
    first, second, x = random(32, 64) / 16, random(64, 32), random(16, 32)
    float_file(
        Path("float.tflite"),
        lambda x: tf.MatMul(tf.Tanh(tf.MatMul(x, first)), second),
        tensor(None, 32),
    )
    np.savez("data.npz", in0=x)
    return x, np.tanh(x @ first) @ second


def command(flags, source="float.tflite", output="out.tflite"):
    return ["convert", source, "-o", output, *flags.split()]


def converted(flags, **paths):
    assert main(command(flags, **paths)) == 0
    return LiteRT(Path(paths.get("output", "out.tflite")).read_bytes())


def error_of(file, x, expected):
    runner = file.interpreters[0].get_signature_runner()
    got = runner(in0=stored(x, runner.get_input_details()["in0"]))["out0"]
    return relative_error([real(got, runner.get_output_details()["out0"])], [expected])


@pytest.fixture
def refusal(capsys):
    """The message of a refused command, which must leave every file as it was."""

    def message(flags, **paths):
        Path("out.tflite").write_text("earlier")
        before = {path: path.read_bytes() for path in Path().iterdir()}
        capsys.readouterr()
        assert main(command(flags, **paths)) == 1
        assert {path: path.read_bytes() for path in Path().iterdir()} == before
        out, err = capsys.readouterr()
        assert not out
        return err.removeprefix("tflower: error: ").rstrip()

    return message


@pytest.mark.parametrize("mode", MODES)
def test_a_float_file_is_quantized_and_the_report_is_true(mode, model, capsys):
    file = converted(f"--quantize {mode.upper()} --calibration data.npz")
    sizes, error, *_ = capsys.readouterr().out.splitlines()
    before, after = Path("float.tflite").stat().st_size, len(file.content)
    assert sizes == f"{mode}: {before:,} -> {after:,} bytes ({after / before:.0%})"
    assert after < 0.6 * before
    shown = float(re.fullmatch(r"error of output 'out0': (.*)%", error)[1]) / 100
    assert shown > 0.99 * error_of(file, *model)  # It may be that of the held-out samples.
    assert shown < (0.15 if mode.endswith("int4") else 0.03)


@pytest.mark.parametrize(
    ("flags", "dtype"),
    [
        ("", np.float32),
        ("--io-type INT8", np.int8),
        ("--io-type uint8", np.uint8),
        ("--integer-only", np.int8),
        ("--integer-only --io-type float32", np.float32),
        ("--io-type uint8 --keep-float fully_connected", np.uint8),
        ("--quantize int16x8 --io-type int16", np.int16),
        ("--quantize int16x8 --integer-only", np.int16),
    ],
)
def test_inputs_and_outputs_have_the_type_asked_for(flags, dtype, model):
    file = converted(f"{CALIBRATED} {flags}")
    edges = file.interpreters[0].get_input_details() + file.interpreters[0].get_output_details()
    assert [details["dtype"] for details in edges] == [dtype, dtype]
    assert error_of(file, *model) < 0.03


@pytest.mark.parametrize("types", [("uint8", "int8"), ("int8", "float32"), ("float32", "uint8")])
def test_inputs_and_outputs_may_differ_in_type(types):
    weights = random(16, 16)
    model = quantized(lambda x: (tf.MatMul(x, weights), x), tensor(4, 16), io_type=types)
    interpreter = model.interpreters[0]
    edges = interpreter.get_input_details() + interpreter.get_output_details()
    assert [details["dtype"].__name__ for details in edges] == [*types, types[1]]
    assert model.error < 0.03


def test_integers_at_the_edges_keep_their_type():
    table = random(2, 16)
    model = quantized(
        lambda ids, x: (y := tf.GatherV2(table, ids, 0) + x, tf.ArgMax(y, 1, output_type=I32)),
        tensor(4, element=I32),
        tensor(4, 16),
        io_type="uint8",
    )
    runner = model.interpreters[0].get_signature_runner()
    edges = runner.get_input_details() | runner.get_output_details()
    types = {name: details["dtype"] for name, details in edges.items()}
    assert types == {"in0": np.int32, "in1": np.uint8, "out0": np.uint8, "out1": np.int32}


BOUND = "--max-error must be a number between 0 and 1, such as 0.02 for 2%"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--calibration data.npz", "--calibration needs --quantize"),
        ("--io-type int8", "--io-type needs --quantize"),
        ("--keep-float x", "--keep-float needs --quantize"),
        ("--max-error 0.1", "--max-error needs --quantize"),
        ("--integer-only", "--integer-only needs --quantize"),
        ("--quantize dynamic --integer-only", "--integer-only needs --quantize int8 or int16x8"),
        ("--quantize float16 --io-type int8", "--io-type int8 needs --quantize int8"),
        ("--quantize int16x8 --io-type uint8", "--io-type uint8 needs --quantize int8"),
        ("--quantize int8 --io-type int16", "--io-type int16 needs --quantize int16x8"),
        (
            f"{CALIBRATED} --integer-only --keep-float tanh",
            "--keep-float and --integer-only contradict each other",
        ),
        (
            "--quantize dynamic --max-error 2%",
            "--max-error needs --calibration, to measure the error on",
        ),
        *((f"{CALIBRATED} --max-error={bound}", BOUND) for bound in ("0", "-1", "nan", "1", "5")),
        (
            f"{CALIBRATED} --to stablehlo",
            "--quantize is about LiteRT, and means nothing for StableHLO",
        ),
        (f"{CALIBRATED} --to tf", "--quantize gives LiteRT's ops; for their text, use --to tfl"),
        (
            f"{CALIBRATED} --to tflite -o data.npz",
            "the output data.npz would replace the calibration data",
        ),
        (
            "--quantize int8",
            "float.tflite: --quantize int8 needs --calibration: training left no ranges",
        ),
        (
            "--quantize int8 --calibration none.npz",
            "none.npz: cannot read none.npz: No such file or directory",
        ),
    ],
)
def test_flags_that_cannot_be_met_are_refused(flags, message, refusal):
    assert refusal(flags) == message


@pytest.mark.parametrize(
    "flags", ["--quantize int7", "--io-type int32", "--max-error 0,02", "--max-error 2%5"]
)
def test_a_word_that_a_flag_does_not_take_is_a_usage_error(flags, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(command(f"{CALIBRATED} {flags}"))
    assert flags.split()[1] in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantize": True}, "--quantize takes one of 'dynamic', "),
        ({"io_type": "i8"}, "--io-type takes one of 'float32', 'int8', 'uint8', 'int16', not 'i8'"),
        (
            {"keep_float": [re.compile("x")]},
            "--keep-float takes text, such as 'head*', not Pattern",
        ),
        ({"keep_float": 3}, "--keep-float takes text"),
        ({"max_error": "2%"}, BOUND),
    ],
)
def test_values_of_a_wrong_kind_are_refused_in_python(options, message):
    with pytest.raises(tflower.Error, match=re.escape(message)):
        tflower.convert("float.tflite", "out.tflite", **{"quantize": "int8", **options})


@pytest.mark.parametrize(("given", "patterns"), [(None, []), ("ab", ["ab"]), ({"ab"}, ["ab"])])
def test_patterns_need_not_be_a_list(given, patterns):
    assert checked_options("dynamic", None, None, given, None, False).keep_float == patterns


def test_a_bound_may_be_a_percentage(model):
    flags = "--quantize weight-only-int4 --calibration data.npz"
    files = [converted(f"{flags} --max-error {bound}") for bound in ("0.02", "2%")]
    assert files[0].content == files[1].content
    assert error_of(files[0], *model) <= 0.02 < error_of(converted(flags), *model)


def test_a_bound_that_nothing_meets_leaves_the_output_alone(refusal):
    message = refusal(f"{CALIBRATED} --max-error 0.01%")
    assert message.startswith("float.tflite: no choice of layers meets --max-error 0.0001: ")


NAMES = [
    "net/conv2d/Conv2D",
    "net/conv2d_1/Conv2D",
    "net/head[0]/MatMul;net/head[0]/Relu",
    "net/Head_box/MatMul",
    "last\x1b[2J",
]


def kept_by(*patterns, names=NAMES):
    def body(x):
        for _ in names:
            x = tfl.fully_connected(x, random(16, 16), None)
        return x

    module = build(body, tensor(1, 16), dialect=tfl.DIALECT)
    layers = (op for op in module.body.walk() if op.definition is tfl.fully_connected)
    for op, name in zip(layers, names, strict=True):
        op.location = Location(name)
    graph = Graph(module)
    options = checked_options("weight-only-int8", None, None, patterns, None, False)
    reasons = Variants(graph, options).build(graph, Knowledge()).reasons
    return [names.index(node.name) for node, why in reasons.items() if why == KEPT_BY_PATTERN]


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        (["conv2d"], [0]),
        (["Conv2D"], [0, 1]),
        (["CONV2D_1"], [1]),
        (["conv2d*"], [0, 1]),
        (["conv2d_?"], [1]),
        ([" net/conv2d/ "], [0]),
        (["net"], [0, 1, 2, 3]),
        (["head[0]"], [2]),
        (["MatMul"], [2, 3]),
        ([NAMES[2]], [2]),
        (["*box", "conv2d"], [0, 3]),
        (["FULLY_CONNECTED"], [0, 1, 2, 3, 4]),
        (["fully*"], [0, 1, 2, 3, 4]),
    ],
)
def test_a_pattern_is_a_kind_or_whole_parts_of_a_name(patterns, kept):
    assert kept_by(*patterns) == kept


def test_a_layer_named_like_a_kind_does_not_hide_the_kind():
    names = ["fully_connected", "fully_connected_1"]
    assert kept_by("fully_connected", names=names) == [0, 1]
    assert kept_by("fully_connected/", names=names) == [0]


def test_the_pattern_advised_for_a_long_name_is_shown_whole_and_finds_it():
    names = [";".join(f"model/block_{n}/concat" for n in range(start, 20)) for start in (0, 1)]
    assert kept_by(quote(_as_pattern(names[0])).strip("'"), names=names) == [0]


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("conv2d_2", "did you mean 'conv2d"),
        ("fullyconnected", "did you mean 'FULLY_CONNECTED'?"),
        ("box", r"'net/Head_box/MatMul', 'last\x1b[2J'"),
        ("", "the ops are 'net/conv2d/Conv2D', "),
    ],
)
def test_a_pattern_that_matches_nothing_is_refused(pattern, advice):
    with pytest.raises(tflower.Error, match=f"^--keep-float '{pattern}' matches no op; ") as caught:
        kept_by("net", pattern)
    assert advice in str(caught.value)


def test_a_layer_is_found_by_its_name_after_it_was_fused():
    report = tflower.convert(
        path_of("tf_keras_cnn"), "out.tflite", quantize="float16", keep_float="conv2d"
    )
    assert [x.kind for x in report.layers if x.reason == KEPT_BY_PATTERN] == ["CONV_2D"]


def test_a_kept_layer_computes_in_float_and_is_reported(capsys):
    file = converted(f"{CALIBRATED} --keep-float tanh")
    layer = ["QUANTIZE", "FULLY_CONNECTED", "DEQUANTIZE"]
    assert file.ops == [*layer, "TANH", *layer]
    assert "in float32: --keep-float names it\n  1 TANH: 'node2'\n" in capsys.readouterr().out


def test_integer_only_lists_what_would_stay_in_float(refusal):
    float_file(Path("float.tflite"), lambda x: tf.Atan2(x, tf.Tanh(x)), tensor(None, 32))
    assert refusal(f"{CALIBRATED} --integer-only").splitlines() == [
        "float.tflite: --integer-only cannot be met; these would stay in float:",
        "  ATAN2 'out0': LiteRT has no integer kernel for it",
    ]


def test_an_output_that_is_not_finite_cannot_be_an_integer(refusal):
    float_file(Path("float.tflite"), tf.Log, tensor(None, 32))
    assert refusal(f"{CALIBRATED} --io-type int8") == (
        "float.tflite: output 'out0' cannot be int8: it meets values that are not finite"
    )


@pytest.mark.parametrize("first", ["", "--io-type int8", "--quantize int16x8"])
def test_a_file_that_computes_in_integers_is_refused(first, refusal):
    converted(f"{CALIBRATED} {first}", output="once.tflite")
    for again in (CALIBRATED, "--quantize float16"):
        message = refusal(again, source="once.tflite")
        assert message.startswith("once.tflite: ")
        assert message.endswith("the model already computes in integers; give the float model")


@pytest.mark.parametrize("first", ["float16", "dynamic", "weight-only-int8"])
def test_a_file_with_rounded_weights_is_taken_with_a_warning(first, model, capsys):
    converted(f"--quantize {first}", output="once.tflite")
    file = converted(f"{CALIBRATED} --integer-only", source="once.tflite")
    assert file.ops == ["FULLY_CONNECTED", "TANH", "FULLY_CONNECTED"]
    assert error_of(file, *model) < 0.03
    assert "already rounded" in capsys.readouterr().err


def test_the_report_goes_to_standard_output_and_warnings_to_standard_error(model):
    np.savez("data.npz", in0=model[0] * np.float32([1] * 31 + [1000]))
    done = subprocess.run(
        [sys.executable, "-m", "tflower", *command(CALIBRATED)], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert done.stdout.startswith("int8: ")
    assert "nothing is left in float\nwrote out.tflite" in done.stdout
    assert done.stderr.startswith("warning: input 'in0' has one scale for ")
    assert all(line.startswith("warning: ") for line in done.stderr.splitlines())
