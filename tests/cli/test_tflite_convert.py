import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.formats.keras import archive
from tests.harness import LiteRT, assert_close
from tests.models import calls_of, path_of
from tflower.cli import main

SAVED, GRAPH = "--saved_model_dir=cnn", "--graph_def_file=graph.pb"


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(path_of("keras3_cnn"), "cnn")
    shutil.copytree(path_of("several_signatures"), "several")
    shutil.copy(path_of("frozen_binary"), "graph.pb")
    archive.written("core.dense-2", tmp_path, ".h5").rename("model.h5")


def converted(flags, output="--output_file=out.lite"):
    assert main(["convert", *flags.split(), *output.split()]) == 0
    return next(Path().glob("out.*")).read_bytes()


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (SAVED, "cnn --signature serving_default"),
        ("--saved_model_dir several/ --saved_model_tag_set serve", "several"),
        ("--saved_model_dir=several --enable_v1_converter", "several --signature serving_default"),
        (
            "--allow_custom_ops several --saved_model_signature_key=mixed",
            "several --signature mixed",
        ),
        ("--keras_model_file model.h5 --experimental_new_converter True", "model.h5"),
        (f"{GRAPH} --target_ops=TFLITE_BUILTINS,SELECT_TF_OPS --inference_type=FLOAT", "graph.pb"),
        (
            f"{GRAPH} --input_arrays=gain,image --input_shapes :2,6,6,2 --output_arrays best",
            "graph.pb --inputs gain,image --input-shape image=2,6,6,2 --outputs best",
        ),
        ("cnn --input_arrays image --input_shapes -1,8,8,3", "cnn"),
        ("cnn --input_arrays=image --input_shapes=2,8,8,3", "cnn --input-shape image=2,8,8,3"),
        ("several --post_training_quantize", "several --quantize dynamic"),
        ("several --post_training_quantize=false", "several"),
        ("several --quantize_weights --quantize_to_float16", "several --quantize float16"),
    ],
)
def test_its_flags_mean_what_ours_do(theirs, ours):
    assert converted(theirs) == converted(ours, "-o out.lite --to tflite")


def test_several_signatures_are_chosen():
    content = converted("--saved_model_dir=several --saved_model_signature_key=project,mixed")
    assert list(LiteRT(content).interpreters[0].get_signature_list()) == ["mixed", "project"]
    Path("out.lite").rename("two.tflite")
    again = converted("two.tflite --saved_model_signature_key=mixed,project")
    assert list(LiteRT(again).interpreters[0].get_signature_list()) == ["mixed", "project"]


def test_a_signature_is_given_an_order_and_loses_outputs():
    order = "--input_arrays=z,unused,kept --output_arrays=total,again"
    content = converted(f"--saved_model_dir=several --signature mixed {order} --verify")
    inputs, outputs = calls_of("several_signatures")["mixed"]
    interpreter = LiteRT(content).interpreters[0]
    edges = interpreter.get_input_details() + interpreter.get_output_details()
    assert [details["name"] for details in edges] == ["z", "unused", "kept", "total", "again"]
    for name, got in interpreter.get_signature_runner()(**inputs).items():
        assert_close(got, outputs[name])


def test_they_mix_with_ours():
    np.savez("data.npz", **calls_of("keras3_cnn")["serve"][0])
    flags = f"{SAVED} --target_ops TFLITE_BUILTINS_INT8 --inference_input_type=QUANTIZED_UINT8"
    content = converted(f"{flags} --calibration data.npz", "-o out.tflite")
    interpreter = LiteRT(content).interpreters[0]
    edges = interpreter.get_input_details() + interpreter.get_output_details()
    assert [details["dtype"] for details in edges] == [np.uint8, np.float32]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (f"{SAVED} --mean_values -1 --std_dev_values=2", "--mean_values=-1 cannot be honoured"),
        (f"{SAVED} --inference_type=QUANTIZED_UINT8", "--inference_type=QUANTIZED_UINT8 cannot"),
        (f"{SAVED} --experimental_new_converter=False", "--experimental_new_converter=false can"),
        (f"{SAVED} --output_format=GRAPHVIZ_DOT", "--output_format=GRAPHVIZ_DOT cannot"),
        (f"{SAVED} --target_ops=SELECT_TF_OPS", "--target_ops without TFLITE_BUILTINS cannot"),
        (f"{SAVED} --target_ops=TFLITE_BUILTIN", "did you mean 'TFLITE_BUILTINS'"),
        (f"{SAVED} --quantize_to_float16", "no effect without --post_training_quantize"),
        (f"{SAVED} --quantize_to_float16 --quantize dynamic", "and --quantize contradict"),
        (f"{SAVED} --saved_model_signature_key=a --signature b", "and --signature contradict"),
        (f"{SAVED} --inference_input_type=INT8", "--inference_input_type=INT8 needs --quantize"),
        (f"{SAVED} --inference_input_type=INT4", "takes FLOAT, INT8 or UINT8"),
        ("model.h5 --output_arrays=y", "--output_arrays is for a GraphDef or a SavedModel"),
        (f"{SAVED} --output_arrays=output0", "has no output 'output0'; the outputs are 'output_0'"),
        (f"{SAVED} --input_arrays=image,image", "the input 'image' is listed twice"),
        ("several --signature mixed --input_arrays=z", "also needs the inputs 'kept', 'unused'"),
        ("model.h5 --input_arrays=x", "--input_arrays without --input_shapes is for a Graph"),
        (f"{SAVED} --saved_model_tag_set=train", "none of its graphs has just the tag 'train'"),
        (f"{SAVED} --saved_model_signature_key=serve,serving_default --to stablehlo", "holds one"),
        (f"{GRAPH} --saved_model_tag_set=serve", "only a SavedModel has tags"),
        (f"{GRAPH} --input_shapes=1,6,6,2", "--input_shapes needs a name in --input_arrays"),
        (f"{GRAPH} --input_arrays=image --input_shapes=1x6", "--input_shapes must be like"),
        ("--saved_model_dir=cn", "cn: no such file or folder"),
    ],
)
def test_refusals_name_the_flag(flags, message, capsys):
    assert main(["convert", "--output_file=out.tflite", *flags.split()]) == 1
    assert message in capsys.readouterr().err
    assert not Path("out.tflite").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (f"{SAVED} {GRAPH}", "--saved_model_dir and --graph_def_file each name a model"),
        (f"{SAVED} several", "--saved_model_dir and several each name a model"),
        (f"{SAVED} -o other.tflite", "--output_file and --output each name the output"),
        (f"{SAVED} --allow_custom_ops=perhaps", "--allow_custom_ops: expected true or false"),
        ("--saved_model_dir --verify", "--saved_model_dir: expected one argument"),
        ("--savedmodel_dir=cnn", "did you mean '--saved_model_dir'"),
    ],
)
def test_malformed_commands(flags, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["convert", "--output_file=out.tflite", *flags.split()])
    assert message in capsys.readouterr().err
