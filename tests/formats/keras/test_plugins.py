"""Layers with code of their own: refused together, or described by a plugin."""

from pathlib import Path

import pytest

import tflower
from tests.formats.keras import archive
from tests.harness import LiteRT
from tflower.experimental import Plugin

FILES = pytest.mark.parametrize(
    ("name", "suffix"), [(f"models.own_code-{n}", s) for n in (2, 3) for s in (".keras", ".h5")]
)


def described(folder, change=("", "")):
    """The plugin of the manual."""
    page = (Path(__file__).parents[3] / "docs" / "extending.md").read_text()
    code = page.partition("## Keras layers")[2].split("```")[1].removeprefix("python")
    (folder / "layers.py").write_text(code.replace(*change))
    return [folder / "layers.py"]


@FILES
def test_one_message_names_them_all_and_both_ways_out(name, suffix, tmp_path):
    with pytest.raises(tflower.Error) as refusal:
        tflower.convert(archive.written(name, tmp_path, suffix), tmp_path / "out.tflite")
    _, *lines, advice = str(refusal.value).splitlines()
    assert [line.partition("):")[0].rstrip(")") for line in lines] == [
        "  Attention ('inner/gate'",
        "  Lambda ('double', 'negate'",
        "  Residual ('inner/skip'",
        "  cube ('cubed'",
    ]
    assert "model.export" in advice and "--plugin" in advice


@FILES
def test_described_layers_give_keras_results(name, suffix, tmp_path):
    output = tmp_path / "out.tflite"
    tflower.convert(archive.written(name, tmp_path, suffix), output, plugins=described(tmp_path))
    for (x,), (y,) in archive.load()[name].calls:
        LiteRT(output.read_bytes()).check({"in0": x}, {"negate": y})


@FILES
def test_a_description_that_leaves_out_a_weight(name, suffix, tmp_path):
    with pytest.raises(tflower.Error, match=r"should have \d weights, but the file has \d"):
        path = archive.written(name, tmp_path, suffix)
        tflower.convert(
            path, tmp_path / "out.tflite", plugins=described(tmp_path, (" | offset", ""))
        )


def test_a_mistake_in_a_description_is_reported_with_its_line(tmp_path):
    plugin = Plugin()
    plugin.keras_layer("Dense", weights="kernel bias")(lambda call, x: x.no_such_thing)
    with pytest.raises(
        tflower.Error, match=r"the layer Dense: test_plugins.py:\d+: AttributeError"
    ):
        path = archive.written("models.sequential-3", tmp_path)
        tflower.convert(path, tmp_path / "out.tflite", plugins=[plugin])
