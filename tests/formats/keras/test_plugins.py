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


def pair(class_name, first, second, is_frozen=False, **properties):
    plugin, config = Plugin(), {"units": 4, "activation": "tanh", "use_bias": True}
    inner = {
        first: {"class_name": "Dense", "config": config | {"trainable": not is_frozen}},
        second: {"class_name": "Dense", "config": config},
    }

    @plugin.keras_layer(class_name, sublayers=lambda _: inner, **properties)
    def build(call, x, training, *, activation="tanh"):
        assert (activation, training) == ("tanh", False)
        return call.apply(second, call.apply(first, x))

    return plugin


@pytest.mark.parametrize("generation", [2, 3])
def test_a_subclassed_model(generation, tmp_path):
    path = archive.written(name := f"models.subclassed-{generation}", tmp_path)
    for (x,), (y,) in archive.load()[name].calls:
        options = {"plugins": [pair("Net", "hidden", "out")]}
        tflower.convert(path, tmp_path / "out.tflite", **options)
        LiteRT((tmp_path / "out.tflite").read_bytes()).check({"input": x}, {"output": y})


@pytest.mark.parametrize("generation", [2, 3])
def test_sublayers_cannot_take_one_anothers_weights(generation, tmp_path):
    name, output = f"models.adapter-{generation}", tmp_path / "out.tflite"
    for suffix in (".keras", ".h5"):
        plugin = pair("Adapter", "base", "extra", is_frozen=True, passes_mask=True)
        tflower.convert(archive.written(name, tmp_path, suffix), output, plugins=[plugin])
        (x,), (y,) = archive.load()[name].calls[1]
        LiteRT(output.read_bytes()).check({"in0": x}, {"mean": y})
    alone = Plugin()
    alone.keras_layer("Adapter")(lambda call, x: x)
    for suffix, plugin, message in [
        (".h5", pair("Adapter", "base", "extra"), "names of its weights do not fit"),
        (".keras", pair("Adapter", "base", "typo"), "'adapter/typo'.* not in the file"),
        (".keras", alone, "does not describe the weights in '(base|extra)'"),
    ]:
        with pytest.raises(tflower.Error, match=message):
            tflower.convert(archive.written(name, tmp_path, suffix), output, plugins=[plugin])


@pytest.mark.parametrize("given", [{"weights": ["kernel"]}, {"sublayers": {}}])
def test_a_description_of_the_wrong_form(given):
    with pytest.raises(tflower.Error, match="of keras_layer"):
        Plugin().keras_layer("Mine", **given)
