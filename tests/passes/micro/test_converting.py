"""`--target micro` from end to end: quantization, files as input, and what is refused."""

import numpy as np
import pytest

import tflower
from tests.harness import LiteRT, assert_close, build, interpret, random, tensor, to_bytes
from tests.harness.integer_ops import InIntegers
from tests.harness.quantizing import float_file, quantized, stored
from tests.models import path_of
from tests.passes.micro.runtime import on_micro
from tests.passes.tf_to_tfl import test_recurrent as recurrent
from tflower import pipelines
from tflower.cli import main
from tflower.dialects import tf, tfl
from tflower.dialects.tfl.runtime import restricted_to
from tflower.ir.types import F32, I64, STRING
from tflower.rewrite import observing, run_passes

WEIGHTS = np.random.default_rng(0).uniform(-1, 1, (64, 32)).astype(np.float32)


@pytest.fixture(autouse=True)
def for_micro(rewrite_checker):
    rewrite_checker.source_may_fail = True  # Quantized ops and strings have no reference.
    with restricted_to("micro"):
        yield


def dense_layer(x):
    return tf.MatMul(x, WEIGHTS)


def steps_from_litert(module, file, inputs):
    """How far `module` on micro is from `file` on LiteRT's own kernels."""
    run_passes(module, pipelines.CHECK_TARGET)
    runner = file.interpreters[1].get_signature_runner()
    levels = stored(inputs, runner.get_input_details()["in0"])
    ((got,),) = on_micro(to_bytes(module), [levels])
    return abs(got.astype(float) - runner(in0=levels)["out0"]).max()


@pytest.mark.parametrize("op", [tfl.gelu, tfl.exp, tfl.log, tfl.sqrt], ids=str)
def test_an_int8_function_is_a_table(op):
    x = random(300, low=0.5 if op in (tfl.log, tfl.sqrt) else -3, high=3)
    model = quantized(op, x, samples=[[x]], dialect=tfl.DIALECT, io_type="int8", integer_only=True)
    assert model.ops[-3:] == ["CAST", "SUB", "GATHER"]
    assert model.error < 0.02
    assert steps_from_litert(model.module, model, x) == 0


@pytest.mark.parametrize("op", [tfl.relu6, tfl.relu_0_to_1, tfl.relu_n1_to_1], ids=str)
@pytest.mark.parametrize("bounds", [(-9, 9), (-0.5, 0.5)])
def test_a_clamp_that_a_file_has_in_int8_keeps_its_values(op, bounds):
    x = random(300, low=bounds[0], high=bounds[1])
    with restricted_to(None):
        model = InIntegers(op, x, bits=8)
    run_passes(model.module, pipelines.FINISH)
    assert steps_from_litert(model.module, model, x) <= 1


def test_an_op_that_micro_has_only_in_float_stays_so():
    def body(x):
        return tf.Max(dense_layer(x), [0])

    x = random(4, 64)
    model = quantized(body, x, mode="int16x8")
    reasons = {layer.kind: layer.reason for layer in model.report.layers}
    assert reasons["REDUCE_MAX"] == "micro's REDUCE_MAX does not take qi16"
    assert steps_from_litert(model.module, model, x) < 0.01
    with pytest.raises(tflower.Error, match="micro's REDUCE_MAX does not take qi16"):
        quantized(body, x, mode="int16x8", integer_only=True)


def test_floats_are_given_as_uint8():
    x = random(4, 64)
    model = quantized(lambda x: tf.Sin(dense_layer(x)), x, io_type="uint8")
    assert model.ops[-2:] == ["QUANTIZE", "QUANTIZE"]
    assert steps_from_litert(model.module, model, x) <= 4


def test_an_image_of_bytes_needs_no_floats():
    image = random(1, 64, dtype=np.uint8, high=256)
    model = quantized(
        lambda x: dense_layer(tf.Cast(x, DstT=F32) * (1 / 255)),
        image,
        samples=[[image]],
        io_type="int8",
        integer_only=True,
    )
    assert "DEQUANTIZE" not in model.ops
    assert model.error < 0.05
    assert steps_from_litert(model.module, model, image) <= 1


def test_an_image_of_bytes_is_verified_and_compared(tmp_path):
    source, output = tmp_path / "a.tflite", tmp_path / "b.tflite"
    with restricted_to(None):
        float_file(source, lambda x: tf.Cast(x, DstT=F32) * 0.5, random(1, 64, dtype=np.uint8))
    tflower.convert(source, output, target="micro", verify=True)
    assert LiteRT(output.read_bytes()).ops == ["DEQUANTIZE", "MUL"]
    assert main(["diff", str(output), str(source)]) == 0


@pytest.mark.parametrize("mode", ["float16", "dynamic", "weight-only-int8"])
def test_weights_that_a_file_packs_are_written_in_full(mode, tmp_path, caplog):
    source, packed, output = (tmp_path / f"{name}.tflite" for name in ("a", "b", "c"))
    x = random(1, 64)
    with restricted_to(None):
        float_file(source, dense_layer, x)
    tflower.convert(source, packed, quantize=mode)
    tflower.convert(packed, output, target="micro")
    assert "so they are written in full" in caplog.text
    ((got,),) = on_micro(output.read_bytes(), [x])
    np.testing.assert_allclose(got, x @ WEIGHTS, atol=0.2)
    with pytest.raises(tflower.Error, match=f"micro has no kernels for --quantize {mode}; use"):
        tflower.convert(source, output, target="micro", quantize=mode)


@pytest.mark.parametrize(("cell", "is_fused"), [(recurrent.lstm, True), (recurrent.simple, False)])
def test_only_an_lstm_is_fused(cell, is_fused):
    x = random(recurrent.BATCH, recurrent.STEPS, recurrent.FEATURES)
    module = build(recurrent.stateless(cell, results=1), x)
    expected = interpret(module, x)
    with observing(None):  # The fused op has no reference.
        run_passes(module, pipelines.with_fused_rnn(pipelines.TO_TFLITE))
    run_passes(module, pipelines.CHECK_TARGET)
    ops = LiteRT(to_bytes(module)).ops
    assert ("UNIDIRECTIONAL_SEQUENCE_LSTM" in ops, "WHILE" in ops) == (is_fused, not is_fused)
    for got, wanted in zip(on_micro(to_bytes(module), [x])[0], expected, strict=True):
        assert_close(got, wanted)


def test_a_transformer_gives_litert_s_values(tmp_path):
    tflower.convert(
        path_of("keras3_transformer"), tmp_path / "m.tflite", target="micro", verify=True
    )
    file = LiteRT((tmp_path / "m.tflite").read_bytes())
    interpreter = file.interpreters[1]
    interpreter.allocate_tensors()
    inputs = [random(*x["shape"], dtype=x["dtype"]) for x in interpreter.get_input_details()]
    for details, x in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], x)
    interpreter.invoke()
    (results,) = on_micro(file.content, inputs)
    for got, details in zip(results, interpreter.get_output_details(), strict=True):
        assert_close(got, interpreter.get_tensor(details["index"]))


@pytest.mark.parametrize(
    ("body", "x", "message"),
    [
        (
            lambda x: tf.ArgMax(x, 1, output_type=I64),
            tensor(2, 3),
            r"ArgMax \(1 node, 'node\d'\): micro's CAST does not give i64; use int32",
        ),
        (
            lambda x: tf.Neg(tf.Where(tf.Greater(x, 0.0))),
            tensor(3),
            r":\n  Where \(1 node, 'node\d'\): micro has no sizes that depend on the data[^\n]*$",
        ),
        (lambda x: tf.Reshape(x, [1, 2]), tensor(2, element=STRING), "micro has no string tensors"),
        (lambda x: tf.BitwiseXor(x, 5), np.int32([1]), "micro has no BITWISE_XOR"),
    ],
)
def test_a_refusal_names_the_node_and_the_cause(body, x, message):
    with pytest.raises(tflower.Error, match=message):
        run_passes(build(body, x), [*pipelines.TO_TFLITE, *pipelines.CHECK_TARGET])


def test_a_tensor_that_no_arena_holds_is_refused():
    def body(x):
        return tfl.one_hot(x, np.int32(2**29), np.float32(1), np.float32(0), axis=-1)

    module = build(body, np.int32([1]), dialect=tfl.DIALECT)
    message = "micro has no tensors of 2 GiB, which this ONE_HOT needs"
    with observing(None), pytest.raises(tflower.Error, match=message):  # A check would compute it.
        run_passes(module, [*pipelines.FINISH, *pipelines.CHECK_TARGET])


def test_one_signature_must_be_chosen(tmp_path):
    with pytest.raises(tflower.Error, match=r"runs one signature; choose among .* --signature"):
        tflower.convert(path_of("several_signatures"), tmp_path / "m.tflite", target="micro")
    assert not list(tmp_path.iterdir())
