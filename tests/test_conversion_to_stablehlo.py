import math
import re
import subprocess
import sys

import numpy as np
import pytest
from iree import compiler, runtime

import tflower
from tests.harness import assert_close, build, random, tensor
from tests.harness.xla import XLA
from tests.models import NAMES, calls_of, path_of
from tflower.cli import main
from tflower.dialects import tf
from tflower.formats.mlir import print_module

STATELESS = [name for name in NAMES if name != "written_variable"]


@pytest.fixture
def convert(tmp_path):
    def converted(model, **options):
        tflower.convert(model, tmp_path / "out.mlir", **options)
        return (tmp_path / "out.mlir").read_text()

    return converted


@pytest.fixture
def convert_text(tmp_path, convert, rewrite_checker):
    def converted(text, **options):
        rewrite_checker.source_may_fail = True
        (tmp_path / "in.mlir").write_text(text)
        return convert(tmp_path / "in.mlir", **options)

    return converted


def check(text, call):
    inputs, outputs = call
    XLA(text).check(list(inputs.values()), list(outputs.values()))


@pytest.mark.parametrize("name", STATELESS)
def test_xla_gives_what_tensorflow_gave(name, convert, rewrite_checker):
    for key, call in calls_of(name).items():
        rewrite_checker.expect_inputs_like(list(call[0].values()))
        check(convert(path_of(name), signature=key if path_of(name).is_dir() else None), call)


def test_a_dynamic_batch_stays_dynamic(convert):
    text, call = convert(path_of("keras3_cnn")), calls_of("keras3_cnn")["serving_default"]
    assert "@main(%arg0: tensor<?x8x8x3xf32>)" in text
    for size in (1, 3):
        check(text, [{name: array[:size] for name, array in part.items()} for part in call])


def test_an_input_shape_makes_a_model_static_enough_for_iree(convert):
    inputs, outputs = calls_of("keras3_cnn")["serving_default"]
    text = convert(path_of("keras3_cnn"), input_shapes={"image": inputs["image"].shape})
    assert "?" not in text and "dynamic_" not in text
    flags = ["--iree-llvmcpu-target-cpu=generic"]
    code = compiler.compile_str(
        text, target_backends=["llvm-cpu"], input_type="stablehlo", extra_args=flags
    )
    got = runtime.load_vm_flatbuffer(code, driver="local-sync").main(inputs["image"])
    assert_close(got.to_host(), *outputs.values())


def test_an_input_shape_makes_stablehlo_static_too(convert, convert_text):
    call = calls_of("keras3_cnn")["serving_default"]
    shapes = {"image": call[0]["image"].shape}
    text = convert_text(convert(path_of("keras3_cnn")), input_shapes=shapes)
    assert "?" not in text and "dynamic_" not in text
    check(text, call)


def test_the_default_signature_is_main_and_its_weights_are_in_hex(convert):
    text = convert(path_of("several_signatures"))
    assert re.findall(r"func\.func (\S+)\(", text) == ["@main"]
    assert 'tflower.signatures = ["serving_default"]' in text
    assert re.search(rf'dense<"0x[0-9A-F]{{{130 * 130 * 8}}}"> : tensor<130x130xf32>', text)


def test_without_a_default_signature_one_must_be_chosen(convert):
    with pytest.raises(tflower.Error, match="choose one of its signatures with --signature: 'acc"):
        convert(path_of("written_variable"))
    check(
        convert(path_of("written_variable"), signature="read"), calls_of("written_variable")["read"]
    )


def test_ops_that_stay_are_listed_and_nothing_is_written(tmp_path, capsys):
    model, output = str(path_of("written_variable")), tmp_path / "out.mlir"
    assert main(["convert", model, "--signature", "accumulate", "-o", str(output)]) == 1
    assert "for StableHLO:\n  AssignAddVariableOp (1 node" in capsys.readouterr().err
    assert not output.exists()


def test_tensorflows_attributes_and_names_do_not_reach_the_output(convert_text):
    text = convert_text("""
        module attributes {tf.versions = {producer = 1 : i32}, tf_saved_model.semantics} {
          func.func @serve(%x: tensor<2xf32> {tf._user_specified_name = "x", other.note})
              -> tensor<2xf32> attributes {tf._input_shapes = [#tf_type.shape<2>]} {
            %0 = "tf.Neg"(%x) {device = "/CPU:0"} : (tensor<2xf32>) -> tensor<2xf32>
            return %0 : tensor<2xf32>
          }
        }""")
    assert "@main(%arg0: tensor<2xf32> {other.note})" in text and "tf" not in text.replace(
        "tfl", ""
    )
    XLA(text).check([np.float32([1, 2])], [np.float32([-1, -2])])


def test_mhlo_is_written_as_stablehlo(convert_text):
    text = convert_text("""
        func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
          %0 = "mhlo.transpose"(%x) {permutation = dense<[1, 0]> : tensor<2xi64>}
              : (tensor<2x2xf32>) -> tensor<2x2xf32>
          %1 = "mhlo.dot"(%0, %x) {
              precision_config = [#mhlo<precision HIGH>, #mhlo<precision HIGH>]}
              : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
          return %1 : tensor<2x2xf32>
        }""")
    assert "#stablehlo<precision HIGH>" in text and not re.search(r"mhlo[.<]", text)
    x = np.float32([[1, 2], [3, 4]])
    XLA(text).check([x], [x.T @ x])


def test_impossible_requests_are_refused(convert, tmp_path):
    model = path_of("frozen_binary")
    with pytest.raises(tflower.Error, match="means nothing for StableHLO"):
        convert(model, min_runtime_version="2.14")
    tflower.convert(model, tmp_path / "model.tflite")
    with pytest.raises(tflower.Error, match="LiteRT's ops cannot be turned back into StableHLO's"):
        convert(tmp_path / "model.tflite")
    convert(model)
    with pytest.raises(tflower.Error, match="StableHLO converts only to StableHLO"):
        tflower.convert(tmp_path / "out.mlir", tmp_path / "back.tflite")


@pytest.mark.parametrize("suffix, unused", [(".tflite", "stablehlo"), (".mlir", "jax")])
def test_a_conversion_imports_only_its_back_end(suffix, unused, tmp_path):
    script = "import sys, tflower; tflower.convert(*sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, path_of("frozen_binary"), tmp_path / f"out{suffix}"]
    modules = subprocess.check_output(command, text=True).split()
    assert "tflower.conversion" in modules
    assert [m for m in modules if unused in m and not m.startswith("tflower.dialects.tfl")] == []


def test_only_a_model_for_a_cpu_loses_its_depthwise_convolution(convert_text, tmp_path):
    source = print_module(
        build(
            lambda x: tf.DepthwiseConv2dNative(
                x, random(3, 3, 2, 1), strides=(1,) * 4, padding="SAME"
            ),
            tensor(1, 4, 4, 2),
        )
    )
    whole = convert_text(source, tune_for="accelerator")
    assert "convolution" in whole and "convolution" in convert_text(whole)
    assert "convolution" not in convert_text(source) + convert_text(whole, tune_for="cpu")
    with pytest.raises(tflower.Error, match="--tune-for is for LiteRT and StableHLO"):
        tflower.convert(tmp_path / "in.mlir", tmp_path / "out.mlir", to="tf", tune_for="cpu")


def one_op(op, kind="tensor<2xf32>", attributes=""):
    return f"""func.func @main(%x: {kind}) -> {kind} {{
      %y = "{op}"(%x) {attributes} : ({kind}) -> {kind}
      return %y : {kind}
    }}"""


def test_tensorflows_types_are_refused_and_its_attributes_leave_every_op(convert_text):
    with pytest.raises(tflower.Error, match="StableHLO has no such elements"):
        convert_text(one_op("tf.Identity", "tensor<2x!tf_type.qint8>"))
    assert "tf_type" not in convert_text(
        one_op("stablehlo.abs", attributes="{tf.note = #tf_type.shape<2>}")
    )


def test_stablehlo_may_be_shown_as_the_front_end_leaves_it(convert_text):
    assert "stablehlo.abs" in convert_text(one_op("mhlo.abs"), to="tf")


def test_an_artifact_holds_chlo_ops_written_out(tmp_path):
    (tmp_path / "in.mlir").write_text(one_op("chlo.erf"))
    tflower.convert(tmp_path / "in.mlir", tmp_path / "out.mlirbc")
    got = tflower.to_jax(tmp_path / "out.mlirbc")(np.float32([0.5, -2]))
    assert_close(np.asarray(got), np.float32([math.erf(0.5), math.erf(-2)]))
