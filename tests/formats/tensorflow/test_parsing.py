import tracemalloc

import numpy as np
import pytest
from google.protobuf import text_format

import tflower
from tests.formats.tensorflow.graphs import call, const, function, graph, node, placeholder
from tests.harness import LiteRT, random
from tests.models import calls_of
from tflower.formats.tensorflow import parsing, protos
from tflower.ir import spilling
from tflower.rewrite import observing

LAYERS, WIDTH = 12, 512


@pytest.fixture
def large(tmp_path):
    """The path of a graph of 12 MB whose last weights are in a function, and its weights."""
    weights = [random(WIDTH, WIDTH) / 40 for _ in range(LAYERS)]
    parts = [placeholder("x0", 1, WIDTH)]
    for i, matrix in enumerate(weights[:-1]):
        parts += [const(f"w{i}", matrix), node(f"x{i + 1}", "MatMul", f"x{i}", f"w{i}")]
    last = [const("w", weights[-1]), node("y", "MatMul", "x", "w:output:0")]
    parts += [call("y", "f", f"x{LAYERS - 1}"), function("f", "x", last, {"y": "y:product:0"})]
    (tmp_path / "large.pb").write_bytes(graph(*parts).SerializeToString())
    return tmp_path / "large.pb", weights


def test_a_large_graph_converts(large, convert):
    path, weights = large
    x = y = random(1, WIDTH)
    for matrix in weights:
        y = y @ matrix
    convert(path).check({"x0": x}, {"y": y})


def test_a_large_graphs_weights_stay_in_the_file(large, tmp_path, monkeypatch):
    monkeypatch.setattr("tflower.ir.views.LARGEST_BAND", 1 << 18)  # Each thread holds two.
    path, _ = large
    convert = tflower.convert
    tracemalloc.start()
    try:
        with observing(None):
            convert(path, tmp_path / "out.tflite")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize("kept", [-1, -1000, 5_000_000])
def test_a_large_truncated_graph_is_refused(large, kept, refusal):
    path, _ = large
    path.write_bytes(path.read_bytes()[:kept])
    assert "large.pb is truncated or corrupt" in refusal(path)


@pytest.mark.parametrize(
    "name, file",
    [
        ("frozen_binary", "graph.pb"),
        ("frozen_text", "graph.pbtxt"),
        ("tf1_sharded", "saved_model.pb"),
    ],
)
@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:1001], "is not a"),
        (lambda data: b"\xff" * 100 + data, "is not a"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "is not a"),
    ],
    ids=["empty", "truncated", "garbage", "pointer"],
)
def test_a_damaged_file_is_named(name, file, damage, cause, copy_of, tmp_path, refusal):
    model, damaged = copy_of(name), tmp_path / name / file
    damaged.write_bytes(damage(damaged.read_bytes()))
    message = refusal(model)
    assert f"{file} is" in message
    assert cause in message


def test_text_with_the_binary_suffix_gets_a_hint(copy_of, refusal):
    text = copy_of("frozen_text")
    assert "needs the suffix .pbtxt" in refusal(text.rename(text.with_suffix(".pb")))


def test_a_syntax_error_is_placed_and_quoted_as_inert_text(tmp_path, refusal):
    (tmp_path / "graph.pbtxt").write_text("node {\n  name: \x1b[2J\n}")
    message = refusal(tmp_path / "graph.pbtxt")
    assert "2:9" in message
    assert message.isprintable()


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: "# meta_graphs, café\n".encode() + text,
    ],
    ids=["crlf", "bom", "comment"],
)
def test_text_may_have_been_through_an_editor(resave, copy_of, convert):
    path = copy_of("frozen_text")
    expected = convert(path).content
    path.write_bytes(resave(path.read_bytes()))
    assert convert(path).content == expected


def test_a_saved_model_may_be_text(copy_of, convert):
    folder = copy_of("tf1_partitioned")
    binary = folder / "saved_model.pb"
    text = text_format.MessageToString(protos.SavedModel.FromString(binary.read_bytes()))
    (folder / "saved_model.pbtxt").write_text(text, "utf-8-sig")
    binary.unlink()
    convert(folder).check(*calls_of("tf1_partitioned")["serving_default"])


@pytest.mark.parametrize(
    "name, old, new",
    [("tf1_sharded", "saved_model.pb", "a.PB"), ("frozen_binary", "graph.pb", "saved_model.pb")],
)
def test_content_tells_the_kind_of_a_renamed_file(name, old, new, copy_of, tmp_path, convert):
    copy_of(name)
    renamed = (tmp_path / name / old).rename(tmp_path / name / new)
    convert(renamed).check(*calls_of(name)["serving_default"])


def test_many_small_weights_stay_out_of_protobuf_and_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "_LARGE_FILE", 0)
    monkeypatch.setattr(spilling, "_ALLOWANCE", 0)
    parts, path = [placeholder("x0", 1, 120)], tmp_path / "graph.pb"
    x = y = random(1, 120)
    for i in range(150):
        matrix = np.eye(120, dtype=np.float32) + random(120, 120) / 1000
        parts += [const(f"w{i}", matrix), node(f"x{i + 1}", "MatMul", f"x{i}", f"w{i}")]
        y = y @ matrix
    path.write_bytes(graph(*parts).SerializeToString())
    assert parsing.parse_file(path, protos.GraphDef)[0].ByteSize() < path.stat().st_size / 100
    with observing(None):
        tflower.convert(path, tmp_path / "out.tflite")  # So that imports do not count.
        tracemalloc.start()
        tflower.convert(path, tmp_path / "out.tflite")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < path.stat().st_size / 3
    LiteRT((tmp_path / "out.tflite").read_bytes()).check({"x0": x}, {"x150": y})
