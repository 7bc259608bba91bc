"""Whole models and quantized ones, for the GPU delegate."""

import numpy as np
import pytest

import tflower
from tests.harness import LiteRT, build, random, tensor, to_bytes
from tests.harness.quantizing import float_file, quantized, relative_error
from tests.models import calls_of, path_of
from tflower.dialects import tf, tfl
from tflower.dialects.tfl.runtime import restricted_to
from tflower.ir import TensorType, Value, dense
from tflower.ir.types import F32, I8, I32, U8, Quantization, quantized_type
from tflower.pipelines import CHECK_TARGET, FINISH
from tflower.rewrite import run_passes

IDS = np.array([[3, 0, 39, 7]], np.int32)


def small(*shape):
    return random(*shape) / np.float32(np.sqrt(np.prod(shape[1:])))


def dense_layer(x, outputs):
    weights, bias = small(outputs, x.shape[-1]), random(outputs)
    return tfl.fully_connected(x, weights, bias, keep_num_dims=True, weights_format="DEFAULT")


def language_model(ids):
    table = random(40, 128) * random(40, 1, low=0.1, high=1)
    x = tfl.gather(table, ids) + random(4, 128)
    return tfl.log_softmax(dense_layer(tfl.gelu(dense_layer(x, 32), approximate=True), 40))


def image_model(x):
    x = tfl.conv_2d(x, small(32, 3, 3, 4), random(32), padding="SAME")
    x = tfl.transpose_conv(
        [1, 10, 10, 4], small(4, 3, 3, 32), x, random(4), padding="SAME", stride_h=2, stride_w=2
    )
    x = tfl.average_pool_2d(
        tfl.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]),
        filter_height=2,
        filter_width=2,
        padding="VALID",
    )
    return tfl.gather(x, [2, 1, 1], axis=1)


MODELS = {"language": (language_model, IDS), "image": (image_model, random(1, 5, 5, 8))}
BOUNDS = {"float16": 2e-3, "dynamic": 0.03, "weight-only-int8": 0.03, "int8": 0.08}


@pytest.mark.parametrize("is_fitted_first", [True, False], ids=["source", "quantized file"])
@pytest.mark.parametrize("mode", BOUNDS)
@pytest.mark.parametrize("name", MODELS)
def test_quantized_models_fit(name, mode, is_fitted_first, rewrite_checker, tmp_path):
    rewrite_checker.source_may_fail = True
    body, x = MODELS[name]
    with restricted_to("gpu" if is_fitted_first else None):
        made = quantized(
            body, x, mode=mode, samples=[[x]], calibrated=mode == "int8", dialect=tfl.DIALECT
        )
        run_passes(made.module, CHECK_TARGET)
    content, ((_, expected), _) = made.content, made.pairs
    if not is_fitted_first:
        (tmp_path / "in.tflite").write_bytes(content)
        tflower.convert(tmp_path / "in.tflite", tmp_path / "out.tflite", target="gpu")
        content = (tmp_path / "out.tflite").read_bytes()
    for interpreter in LiteRT(content).interpreters:
        assert relative_error(made.run([x], interpreter), [expected]) < BOUNDS[mode]


def test_quantized_tensors_of_rank_five_are_reshaped(rewrite_checker):
    rewrite_checker.source_may_fail = True
    shape, levels = (2, 3, 2, 2, 2), quantized_type(Quantization(I8, F32, (0.25,), (3,)))

    def body(x):
        y = tfl.quantize(tfl.reshape(x, shape), qtype=TensorType(levels, shape))
        return tfl.reshape(tfl.dequantize(tfl.transpose(y, [4, 2, 0, 3, 1])), [6, 8])

    x = random(6, 8)
    module = build(body, x, dialect=tfl.DIALECT)
    with restricted_to("gpu"):
        run_passes(module, [*FINISH, *CHECK_TARGET])
    expected = (np.rint(x * 4) / 4).reshape(shape).transpose(4, 2, 0, 3, 1).reshape(6, 8)
    LiteRT(to_bytes(module)).check({"in0": x}, {"out0": expected})


@pytest.mark.parametrize("name", ["keras3_cnn", "keras3_transformer", "tf_keras_cnn"])
def test_saved_models_convert_whole(name, tmp_path):
    output = tmp_path / "model.tflite"
    inputs, expected = calls_of(name)["serving_default"]
    shapes = {key: x.shape for key, x in inputs.items()}
    tflower.convert(path_of(name), output, target="gpu", input_shapes=shapes)
    LiteRT(output.read_bytes()).check(inputs, expected)


def test_int4_weights_are_refused_with_a_way_out(tmp_path):
    source = float_file(
        tmp_path / "in.tflite", lambda x: tf.MatMul(x, small(64, 64)), tensor(1, 64)
    )
    with pytest.raises(tflower.Error, match="use --quantize dynamic"):
        tflower.convert(source, tmp_path / "out.tflite", target="gpu", quantize="weight-only-int4")
    assert not (tmp_path / "out.tflite").exists()


def hybrid_layer(levels, zero_point):
    storage = U8 if levels.dtype == np.uint8 else I8
    element = quantized_type(Quantization(storage, F32, (0.01,), (zero_point,)))

    def body(x):
        weights = tfl.pseudo_qconst(qtype=TensorType(element, levels.shape), value=dense(levels))
        return tfl.conv_2d(x, weights, np.zeros(2, np.float32), padding="VALID")

    return build(body, tensor(1, 1, 1, 2), dialect=tfl.DIALECT)


def test_hybrid_weights_are_stored_as_the_cpu_reads_them(rewrite_checker):
    rewrite_checker.source_may_fail = True
    levels = np.int8([-100, 50, 25, -1]).reshape(2, 1, 1, 2)
    module = hybrid_layer(levels.view(np.uint8), 0)
    before = LiteRT(to_bytes(module))
    with restricted_to("gpu"):
        run_passes(module, [*FINISH, *CHECK_TARGET])
    (layer,) = (op for op in module.body.walk() if op.definition is tfl.conv_2d)
    assert layer.operands[1].constant.array().tolist() == levels.tolist()
    for runtime in (before, LiteRT(to_bytes(module))):
        x, y = np.float32([[[[1, 0]]]]), np.float32([[[[-1, 0.25]]]])
        runtime.check({"in0": x}, {"out0": y})


def test_hybrid_weights_with_a_zero_point_are_refused():
    module = hybrid_layer(np.ones((2, 1, 1, 2), np.int8), 9)
    with restricted_to("gpu"), pytest.raises(tflower.Error, match="otherwise than the CPU"):
        run_passes(module, ["tfl-fit-target", *CHECK_TARGET])


def test_a_reshape_that_changes_the_scale_is_refused():
    fine, coarse = (quantized_type(Quantization(I8, F32, (scale,), (0,))) for scale in (0.1, 0.2))

    def body(x):
        stored = tfl.quantize(x, qtype=TensorType(fine, (2, 2)))
        results = [Value(coarse, (1, 4))]
        return tfl.dequantize(tfl.reshape.build([stored, [1, 4]], results=results).result)

    module = build(body, tensor(2, 2), dialect=tfl.DIALECT)
    with restricted_to("gpu"), pytest.raises(tflower.Error, match="keeps the stored ones"):
        run_passes(module, ["tfl-fit-target", *CHECK_TARGET])


def offset_ids(ids):
    return tfl.gather(random(2048, 2), ids + np.arange(1024, dtype=np.int32))


COUNTING = {
    "ids": (offset_ids, np.arange(1024, dtype=np.int32)[::-1] // 3),
    "arg max": (
        lambda x: tfl.arg_max(x, 1, output_type=I32),
        np.eye(1024, dtype=np.float32)[500:504],
    ),
}


@pytest.mark.parametrize("name", COUNTING)
def test_quantizing_a_fitted_file_rounds_no_position(name, tmp_path, rewrite_checker):
    rewrite_checker.source_may_fail = True
    body, x = COUNTING[name]
    source, fitted, small = (tmp_path / f"{n}.tflite" for n in range(3))
    source.write_bytes(to_bytes(build(body, x, dialect=tfl.DIALECT)))
    tflower.convert(source, fitted, target="gpu")
    report = tflower.convert(fitted, small, target="gpu", quantize="int8", calibration=[{"in0": x}])
    assert report.errors["out0"] < (0.02 if name == "ids" else 1e-9)
