"""SavedModels whose variables and tables are set as they load, and change as they run."""

import numpy as np
import pytest

from tests.harness import assert_close
from tests.models import WITH_STATE, calls_of, path_of
from tflower.dialects import func
from tflower.formats.request import Request
from tflower.formats.tensorflow import protos, read_tensorflow
from tflower.formats.tflite import read_tflite
from tflower.interpreter import Interpreter
from tflower.rewrite import observing


@pytest.mark.parametrize("name", WITH_STATE)
def test_each_call_gives_what_tensorflow_gave(name, convert, tmp_path, rewrite_checker):
    calls = list(calls_of(name, "in_turn.npz").values())
    rewrite_checker.expect_inputs_like(list(calls[0][0].values()))
    converted = convert(path_of(name))
    for inputs, outputs in calls:
        converted.check(inputs, outputs)
    for module in read_tensorflow(path_of(name), Request()), read_tflite(tmp_path / "out.tflite"):
        interpreter = Interpreter(module)
        for inputs, outputs in calls:
            results = interpreter.call(func.entries(module)[0], list(inputs.values()))
            for got, expected in zip(results, outputs.values(), strict=True):
                assert_close(got, expected)


@pytest.mark.parametrize(
    "text, cause",
    [
        (b"ant\t7\n\nbee\t1\n", "line 2 is empty"),
        (b"ant\t7\nbee\n", "a line has no column 1"),
        (b"ant\t7\nbee\t1_0\n", "line 2 has no number of i64"),
        (b"ant\t9223372036854775808\n", "a number exceeds i64"),
        (b"ant\t7\nbee\t7\n", "a key has two values"),
    ],
)
def test_a_malformed_vocabulary_is_refused(text, cause, copy_of, refusal):
    model = copy_of("vocabularies")
    (model / "assets" / "words.txt").write_bytes(text)
    assert f"in 'words.txt', {cause}" in refusal(model)


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_vocabulary_outside_the_model_is_not_read(is_linked, copy_of, refusal, tmp_path):
    model = copy_of("vocabularies")
    asset = model / "assets" / "words.txt"
    asset.rename(tmp_path / "words.txt")
    if is_linked:
        asset.symlink_to(tmp_path / "words.txt")
    assert "'assets/words.txt' is not a file inside the model's folder" in refusal(model)


def test_damaged_strings_in_a_checkpoint_are_refused(copy_of, refusal):
    model = copy_of("growing_cache")
    (data,) = model.glob("variables/*.data*")
    data.write_bytes(data.read_bytes().replace(b"first", b"worst", 1))
    assert "its checksum is wrong" in refusal(model)


def test_a_signature_with_no_outputs_has_its_effects(convert):
    converted = convert(path_of("silent_reset"))
    one, five, six = (np.array(number, np.float32) for number in (1, 5, 6))
    converted.check({"x": one}, {"total": one}, "add")
    converted.check({"x": five}, {}, "reset")
    converted.check({"x": one}, {"total": six}, "add")


def test_text_may_spell_out_its_assets_as_tensorflow_1_does(copy_of, convert):
    binary = copy_of("vocabularies") / "saved_model.pb"
    model = protos.SavedModel.FromString(binary.read_bytes())
    binary.unlink()
    (meta_graph,) = model.meta_graphs
    items = [f"tensorflow.AssetFileDef] {{ {asset} }}" for asset in meta_graph.asset_file_def]
    items.append("tensorflow.serving.Signatures] { named_signatures { } }")
    listed = "".join(f"value {{\n  [type.googleapis.com/{item} }}\n" for item in items)
    meta_graph.ClearField("asset_file_def")
    meta_graph.collection_def.pop("saved_model_assets", None)
    assets = f'collection_def {{ key: "saved_model_assets" value {{ any_list {{ {listed} }} }} }}'
    binary.with_suffix(".pbtxt").write_text(f"meta_graphs {{\n{meta_graph} {assets} }}", "utf-8")
    with observing(None):
        assert convert(binary.parent).content == convert(path_of("vocabularies")).content
