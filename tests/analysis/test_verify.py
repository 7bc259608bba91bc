"""`convert --verify` on models that are right, and the data that it takes."""

from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.analysis.models import WEIGHTS, failure, layers_give, with_rule, write, write_layers
from tests.formats.keras import archive
from tests.harness.building import random, tensor
from tests.models import FOLDER, NAMES, WITH_STATE, calls_of, path_of
from tflower.cli import main
from tflower.experimental import Plugin, tf
from tflower.formats.request import Request
from tflower.loading import load
from tflower.quantization import driver

X = np.float32(np.arange(12).reshape(2, 6) / 9)


def verify(*words, model="model.mlir"):
    return main(["convert", str(model), "-o", "out.tflite", "--verify", *words])


def test_the_command_prints_each_error_and_writes_the_same_file(capsys):
    tflower.convert(write_layers(), "plain.tflite")
    assert verify() == 0
    first, second, last, wrote, *_ = capsys.readouterr().out.splitlines()
    assert first.startswith("output 'out0' against the reference interpreter: error ")
    assert float(second.split()[-1]) < 1e-6
    assert "with and without XNNPACK" in last
    assert "[3, 6], [1, 6]" in last
    assert wrote.startswith("wrote out.tflite")
    assert Path("out.tflite").read_bytes() == Path("plain.tflite").read_bytes()


def test_a_mismatch_exits_1_and_writes_nothing(capsys):
    write_layers(scale=2)
    np.savez("data.npz", in0=X, **layers_give(X))
    assert verify("data.npz") == 1
    assert "--verify has failed" in capsys.readouterr().err
    assert not Path("out.tflite").exists()


def test_the_library_prints_nothing(capsys):
    assert tflower.convert(write_layers(), "out.tflite", verify=True) is None
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["several_signatures", "keras3_transformer", "frozen_functions"])
def test_tensorflows_outputs_are_met(name, capsys):
    assert name in NAMES
    arrays = {
        f"{key}/{tensor}": array
        for key, (inputs, outputs) in calls_of(name).items()
        for tensor, array in (inputs | outputs).items()
    }
    np.savez("data.npz", **arrays)
    assert verify("data.npz", model=path_of(name)) == 0
    assert "against the expected outputs" in capsys.readouterr().out


@pytest.mark.parametrize("name", WITH_STATE)
def test_models_with_state_raise_no_alarm(name, capsys):
    assert verify(model=FOLDER / name) == 0
    assert "verified on LiteRT" in capsys.readouterr().out


def test_positions_in_a_saved_model_are_taken_in_the_order_that_fits(caplog):
    inputs, outputs = calls_of("several_signatures")["mixed"]
    data = {f"in{n}": x for n, x in enumerate(reversed(inputs.values()))}
    data |= {f"out{n}": y for n, y in enumerate(reversed(outputs.values()))}
    tflower.convert(FOLDER / "several_signatures", "out.tflite", verify=data)
    assert f"in0 as '{list(inputs)[-1]}'" in caplog.text
    data["out0"] = data["out0"] + 1
    assert "expected outputs" in failure(FOLDER / "several_signatures", verify=data)


def test_positions_elsewhere_are_as_the_model_has_them():
    model = write(lambda a, b: a - b, X, X)
    assert "before the first" in failure(model, verify={"arr_0": X, "arr_1": 2 * X, "out0": X})


@pytest.mark.parametrize("shape", [(20, 6), (20, 1, 6)])
def test_several_samples_for_a_fixed_batch(shape, capsys):
    write(lambda x: tf.MatMul(x, WEIGHTS), tensor(1, 6))
    x = random(*shape)
    np.savez("data.npz", in0=x.astype(float), out0=x.astype(float) @ WEIGHTS)
    assert verify("data.npz") == 0
    out, err = capsys.readouterr()
    assert "16 calls with the data" in out
    assert "the first 16 of 20 samples" in err
    expected = x @ WEIGHTS
    expected[9] += 1
    assert "expected outputs" in failure(verify={"in0": x, "out0": expected})


def test_an_array_that_matches_nothing_is_pointed_out(caplog):
    tflower.convert(write_layers(), "out.tflite", verify={"in0": X, "otu0": X})
    assert "'otu0' in the data is not checked" in caplog.text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"x": X}, "the data: it has no array for input 'in0'"),
        ({"in0": X[:, :5]}, "input 'in0' must be float32 [-1, 6]"),
        ({"in0": X, "out0": np.array(["a"])}, "output 'out0' is float32 [-1, 4]"),
        ({"in0": X, "out0": X}, "its shape is [2, 4], not [2, 6]"),
        ("missing.npz", "missing.npz: cannot read"),
        ("model.mlir", "not a .npz"),
        ("out.tflite", "would replace the verification data"),
        ([X], "verify takes True"),
    ],
)
def test_bad_data(data, cause):
    assert cause in failure(write_layers(), verify=data)


def test_data_on_which_the_model_itself_fails():
    model = write(lambda ids: tf.Gather(WEIGHTS, ids), np.int32([0]))
    assert "fails on the data" in failure(model, verify={"in0": np.int32([6])})


def write_twice():
    path = Path(write(tf.Neg, X))
    path.write_text(path.read_text().replace("tf.Neg", "tf.Twice"))
    return path


def twice_twice():
    """Two samples, so that no call is added."""
    return {"in0": np.stack([X, X]), "out0": np.stack([2 * X, 2 * X])}


def test_an_op_without_a_reference_needs_expected_outputs():
    plugin = Plugin()
    Twice = plugin.op("tf.Twice", "x")
    plugin.rule(Twice)(lambda x: x + x)
    write_twice()
    assert "cannot compute tf.Twice; give data" in failure(plugins=[plugin])
    tflower.convert("model.mlir", "out.tflite", verify={"in0": X, "out0": 2 * X}, plugins=[plugin])
    assert "expected outputs" in failure(verify={"in0": X, "out0": 3 * X}, plugins=[plugin])


def test_quantization_is_measured_and_the_float_model_verified(capsys):
    write_layers()
    np.savez("samples.npz", in0=random(50, 6))
    np.savez("data.npz", in0=random(9, 6))
    assert (
        verify(
            "data.npz", "--quantize", "int8", "--calibration", "samples.npz", "--io-type", "int8"
        )
        == 0
    )
    assert "quantized output 'out1': error " in capsys.readouterr().out
    wrong = with_rule(tf.Neg, lambda x: x)
    assert "node 'neg'" in failure(quantize="float16", plugins=wrong)


def test_a_quantized_model_that_is_far_off_on_the_data():
    model = write(lambda x: tf.MatMul(x, WEIGHTS), tensor(None, 6))
    message = failure(model, verify={"in0": 100 * X}, quantize="int8", calibration=random(50, 6))
    assert "quantized output 'out0': error " in message


def test_fused_layers_keep_state_that_their_source_lacks():
    model = archive.written("recurrent.fusible-3", Path())
    tflower.convert(model, "fused.tflite", fuse_rnn=True, verify=True)
    np.savez("data.npz", *archive.load()["recurrent.fusible-3"].calls[0][0])
    assert main(["diff", str(model), "fused.tflite", "--input", "data.npz"]) == 1


def test_made_up_inputs_that_a_quantized_original_refuses_are_left_out(capsys):
    Path("model.mlir").write_text(
        """!q = tensor<8x!quant.uniform<i8:f32, 0.05>>
        func.func @main(%x: !q) -> !q {
          %y = "tfl.rsqrt"(%x) : (!q) -> !q
          return %y : !q
        }"""
    )
    tflower.convert("model.mlir", "first.tflite")
    assert verify(model="first.tflite") == 0
    assert "in 2 calls" in capsys.readouterr().out


def test_expected_outputs_count_for_more_than_the_reference(caplog):
    plugin = Plugin()
    Twice = plugin.op("tf.Twice", "x", kernel=lambda x: 3 * x)
    plugin.rule(Twice)(lambda x: x + x)
    tflower.convert(write_twice(), "out.tflite", verify=twice_twice(), plugins=[plugin])
    assert "the expected outputs differ as much" in caplog.text


def test_a_file_does_not_excuse_itself():
    plugin = Plugin()
    plugin.rule(plugin.op("tf.Twice", "x"))(lambda x: tf.Sin(x * 1e7) * 3.0)
    assert "expected outputs" in failure(write_twice(), verify=twice_twice(), plugins=[plugin])


def test_custom_ops_are_refused():
    Path("model.mlir").write_text(
        """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
          %y = "tf.Strange"(%x) : (tensor<2xf32>) -> tensor<2xf32>
          return %y : tensor<2xf32>
        }"""
    )
    assert "cannot run a custom op" in failure(allow_custom_ops=True)


def spoiling(spoil):
    plugin = Plugin()
    plugin.module_pass("spoil", after="tfl-optimize")(spoil)
    return [plugin]


def test_a_file_with_other_names():
    def rename(module):
        module.body.first.attrs["output_names"] = ("a", "b")

    assert "its names are not the model's" in failure(write_layers(), plugins=spoiling(rename))


@pytest.mark.parametrize("options", [{"fuse_rnn": True}, {"verify": "first call"}])
def test_lost_state_shows_in_a_second_call(options):
    def forget(module):
        for op in module.body.first.walk():
            if op.definition.short_name == "assign_variable":
                op.erase()

    if "verify" in options:
        inputs, _ = next(iter(calls_of("tf1_streaming", "in_turn.npz").values()))
        options = {"verify": inputs}
    assert "pass spoil" in failure(FOLDER / "tf1_streaming", plugins=spoiling(forget), **options)


def test_a_quantized_file_of_another_shape(monkeypatch):
    def quantize_wrongly(module, options, bench):
        _, report = quantize(module, options, bench)
        return load(
            Path(write(lambda x: x, tensor(None, 6), path=other)), Request(), "tflite"
        ), report

    quantize, other = driver.quantize, Path("other.mlir")
    other.touch()
    monkeypatch.setattr(driver, "quantize", quantize_wrongly)
    model = write(lambda x: tf.MatMul(x, WEIGHTS), tensor(None, 6))
    assert "quantized output 'out0': its shape is [3, 6]" in failure(model, quantize="float16")


def test_a_quantized_model_that_is_far_off_on_its_calibration_data():
    samples = np.float32([[1e4, 1, 2]] * 8) + random(8, 3)
    model = write(
        lambda x: tf.Sin(tf.MatMul(x, np.eye(3, dtype=np.float32) + 1e-3)), tensor(None, 3)
    )
    assert "on the calibration data" in failure(model, quantize="int8", calibration=samples)
