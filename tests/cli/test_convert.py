import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tflower
from tests.formats.tensorflow.graphs import FLOAT, graph, node
from tests.harness import LiteRT
from tests.models import FOLDER, calls_of
from tflower.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with a SavedModel and a GraphDef in it."""
    shutil.copytree(FOLDER / "tf1_sharded", tmp_path / "model")
    shutil.copy(FOLDER / "frozen_text" / "graph.pbtxt", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def converted(*arguments):
    assert main(["convert", *arguments, "-o", "out.tflite"]) == 0
    return LiteRT(Path("out.tflite").read_bytes())


@pytest.fixture
def refusal(capsys):
    """The message of a refused command, which must leave every file as it was."""

    def message(*arguments):
        before = files()
        assert main(["convert", *arguments]) == 1
        assert files() == before
        out, err = capsys.readouterr()
        assert (out, err[:16]) == ("", "tflower: error: ")
        return err

    return message


@pytest.mark.parametrize("path", ["model", "model/", "./model/.", "model/saved_model.pb"])
def test_a_saved_model_is_found_as_users_type_it(path):
    converted(path).check(*calls_of("tf1_sharded")["serving_default"])


def test_a_path_may_have_spaces_accents_and_capitals():
    Path("graph.pbtxt").rename("mon modèle.PBTXT")
    assert main(["convert", "mon modèle.PBTXT", "-o", "a b.TFLITE"]) == 0
    LiteRT(Path("a b.TFLITE").read_bytes()).check(*calls_of("frozen_text")["serving_default"])


def test_lists_of_names_may_have_spaces():
    inputs, outputs = calls_of("frozen_text")["serving_default"]
    model = converted("graph.pbtxt", "--inputs", "gain:0, image", "--outputs", " scores,")
    model.check(inputs, {"scores": outputs["scores"]})


@pytest.mark.parametrize(
    "text, sizes",
    [
        ("a=b=2,3", [2, 3]),
        ("a=b:0=-1,3", [-1, 3]),
        ("a=b = [2, 3]", [2, 3]),
        ("a=b=(3,)", [3]),
        ("a=b=", []),
        ("a=b=[]", []),
    ],
)
def test_the_forms_of_an_input_shape(text, sizes):
    unranked = graph(node("a=b", "Placeholder", dtype=FLOAT), node("y", "Neg", "a=b"))
    Path("unranked.pb").write_bytes(unranked.SerializeToString())
    (given,) = converted("unranked.pb", "--input-shape", text).interpreters[0].get_input_details()
    assert list(given["shape_signature"]) == sizes


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "transmute",
        "convert",
        "convert model",
        "convert model -o out.tflite --to onnx",
        "convert model -o out.tflite --sig serving_default",
        "convert model -o out.tflite --input-shape 1,4",
        "convert model -o out.tflite --input-shape x=1x4",
        "convert model -o out.tflite --input-shape x=1,,4",
        "convert model -o out.tflite --input-shape x=None,4",
    ],
)
def test_a_usage_error_exits_with_2(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert capsys.readouterr().err.startswith("usage: tflower")
    assert not Path("out.tflite").exists()


@pytest.mark.parametrize(
    "model, cause",
    [
        ("absent", "absent: no such file or folder"),
        ("model/variables", "this folder has no saved_model.pb"),
        ("model/variables/variables.index", "this kind of file is not supported"),
        ("model.keras", "neither HDF5 nor a zip"),
        ("loop.pb", "no such file or folder"),
        ("n" * 300, "File name too long"),
    ],
)
def test_what_is_no_model_is_refused_and_the_output_kept(model, cause, refusal):
    Path("out.tflite").write_bytes(b"old")
    Path("model.keras").write_bytes(b"PK")
    Path("loop.pb").symlink_to("loop.pb")
    assert cause in refusal(model, "-o", "out.tflite")


def test_a_failure_while_writing_keeps_the_output(refusal):
    shutil.copytree(FOLDER / "several_signatures", "large")
    with Path("large/variables/variables.data-00000-of-00001").open("r+b") as data:
        data.seek(30_000)
        data.write(b"flaw")
    Path("out.tflite").write_bytes(b"old")
    assert "checksum" in refusal("large", "-o", "out.tflite")


@pytest.mark.parametrize(
    "output, cause",
    [
        ("out.bin", "use one of .tflite, .mlir, .mlirbc, .cc, .cpp, .c, or --to"),
        ("absent/out.tflite", "cannot write absent/out.tflite: No such file"),
        ("graph.pbtxt/out.tflite", "cannot write graph.pbtxt/out.tflite: Not a directory"),
        ("n" * 300 + ".tflite", "cannot write"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused(output, cause, refusal):
    assert cause in refusal("model", "-o", output)


@pytest.mark.parametrize(
    "model, output",
    [
        ("graph.pbtxt", "./graph.pbtxt"),
        ("model", "model/saved_model.pb"),
        ("model", "model/absent/../saved_model.pb"),
        ("model", "model/assets/words.txt"),
        ("model/saved_model.pb", "model/variables/variables.index"),
        ("model", "link"),
    ],
)
def test_the_output_never_replaces_a_file_of_the_model(model, output, refusal):
    Path("link").symlink_to("model/variables/variables.data-00001-of-00002")
    Path("model/assets").mkdir(exist_ok=True)
    Path("model/assets/words.txt").write_text("word")
    assert "one of the model's own files" in refusal(model, "-o", output, "--to", "tflite")


def test_the_output_may_be_written_again_inside_the_models_folder():
    assert [main(["convert", "model", "-o", "model/m", "--to", "tflite"]) for _ in "12"] == [0, 0]


def test_control_characters_in_a_path_are_shown_escaped(refusal):
    assert "\\x1b[2J: no such file" in refusal("\x1b[2J", "-o", "out.tflite")


@pytest.mark.parametrize(
    "failure, status, said",
    [(KeyboardInterrupt, 130, "interrupted"), (MemoryError, 1, "memory"), (KeyError, 70, "a bug")],
)
def test_no_failure_shows_a_traceback(failure, status, said, monkeypatch, capsys):
    def fail(*_):
        raise failure

    monkeypatch.setattr("tflower.loading.run_passes", fail)
    assert main(["convert", "model", "-o", "out.tflite"]) == status
    assert said in capsys.readouterr().err


def process(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "tflower", *arguments], capture_output=True, text=True
    )
    return done.returncode, done.stdout, done.stderr


def test_the_process_can_be_silent_on_success_and_brief_on_failure():
    assert process("--version") == (0, f"tflower {tflower.__version__}\n", "")
    assert process("convert", "model", "-o", "out.tflite", "--quiet") == (0, "", "")
    cause = "there is no signature 's'; the signatures are 'serving_default'"
    refused = process("convert", "model", "-o", "out.tflite", "--signature", "s")
    assert refused == (1, "", f"tflower: error: model: {cause}\n")


def test_two_shapes_for_one_input_are_refused(capsys):
    shapes = ["--input-shape", "x=1,2", "--input-shape", "x=2,2"]
    assert main(["convert", "model.pb", "-o", "out.tflite", *shapes]) == 1
    assert "two shapes for 'x'" in capsys.readouterr().err
