"""Each figure against one that is worked out here, or by LiteRT."""

from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.analysis.models import write
from tests.formats.keras import archive
from tests.harness import LiteRT
from tests.harness.building import outside, random, tensor
from tests.harness.regions import branch, loop, variable
from tests.inspection.models import classifier
from tests.models import path_of
from tflower.dialects import stablehlo, tf, tfl  # noqa: F401
from tflower.formats.keras.outline import outline_of
from tflower.formats.request import Request
from tflower.inspection import products
from tflower.ir import dense
from tflower.ir.declarations import DIALECTS, find_op
from tflower.ir.types import BOOL, I32

SAME = {"strides": (1, 2, 2, 1), "padding": "SAME"}
SOLID = {"strides": (1, 2, 2, 2, 1), "padding": "SAME"}
IMAGE, VOLUME = tensor(None, 8, 8, 4), tensor(1, 4, 4, 4, 2)
PRODUCTS = {
    "conv": (lambda x: tf.Conv2D(x, random(3, 3, 4, 6), **SAME), IMAGE, 16 * 6 * 36),
    "grouped": (lambda x: tf.Conv2D(x, random(3, 3, 2, 6), **SAME), IMAGE, 16 * 6 * 18),
    "depthwise": (
        lambda x: tf.DepthwiseConv2dNative(x, random(3, 3, 4, 2), **SAME),
        IMAGE,
        16 * 8 * 9,
    ),
    "transposed": (
        lambda x: tf.Conv2DBackpropInput([1, 16, 16, 5], random(3, 3, 5, 4), x, **SAME),
        tensor(1, 8, 8, 4),
        64 * 4 * 45,
    ),
    "3d": (lambda x: tf.Conv3D(x, random(3, 3, 3, 2, 5), **SOLID), VOLUME, 8 * 5 * 54),
    "3d_transposed": (
        lambda x: tf.Conv3DBackpropInputV2([1, 8, 8, 8, 3], random(2, 2, 2, 3, 2), x, **SOLID),
        VOLUME,
        64 * 2 * 24,
    ),
    "matmul": (lambda x: tf.MatMul(x, random(3, 5), transpose_a=True), tensor(3, 7), 7 * 5 * 3),
    "batch": (lambda x: tf.BatchMatMulV2(x, x, adj_x=True), tensor(2, 3, 7), 2 * 7 * 7 * 3),
    "einsum": (
        lambda x: tf.Einsum(x, random(4, 2, 3), equation="...c,cde->...de"),
        IMAGE,
        64 * 6 * 4,
    ),
}
W = np.eye(4, dtype=np.float32)[::-1] + 1


@pytest.fixture
def figures(inspected):
    """Of `model.mlir`, and of its conversions."""

    def run(key="multiply_accumulates", outputs=("a.tflite", "a.mlir")):
        for output in outputs:
            tflower.convert("model.mlir", output, tune_for="accelerator")
        return [inspected(x)["signatures"][0][key] for x in ("model.mlir", *outputs)]

    return run


@pytest.mark.parametrize("name", PRODUCTS)
def test_products_in_every_dialect(figures, name):
    body, given, expected = PRODUCTS[name]
    write(body, given)
    assert [figure["value"] for figure in figures()] == [expected] * 3


def test_the_table_of_products_names_real_ops_and_lacks_none():
    assert all(map(find_op, products.COUNTS))
    words = ("conv2", "conv3", "conv_", "convolution", "matmul", "dot", "lstm", "rnn")
    ops = {op.name for dialect in DIALECTS.values() for op in dialect.ops.values()}
    likely = {name for name in ops if any(word in name.lower() for word in words)}
    assert likely - products.COUNTS.keys() == {
        "tfl.stablehlo_convolution",
        "tfl.stablehlo_dot_general",
    }


def test_a_recurrent_layer_fused_or_not(inspected, tmp_path):
    model = archive.written("recurrent.fusible-3", tmp_path)
    tflower.convert(model, "fused.tflite", fuse_rnn=True)
    source, fused = inspected(model), inspected("fused.tflite")
    assert "UNIDIRECTIONAL_SEQUENCE_LSTM" in fused["ops"]
    counts = [x["signatures"][0]["multiply_accumulates"]["value"] for x in (source, fused)]
    assert counts[0] == counts[1] > 0


def repeated(x, limit, step=1):
    def body(i, y):
        return [i + np.int32(step), tf.Tanh(tf.MatMul(y, W))]

    return loop(lambda i, y: tf.Less(i, limit), body, np.int32(1), x)[1]


def test_a_loop_counts_for_each_turn(figures):
    write(lambda x: repeated(x, np.int32(100), step=2), tensor(1, 4))
    assert [figure["value"] for figure in figures()] == [50 * 16] * 3


def test_a_loop_whose_count_is_an_input(figures):
    write(lambda x, n: repeated(tf.MatMul(x, W), n), tensor(1, 4), tensor(element=I32))
    for figure in figures():
        assert (figure["value"], figure["at_least"]) == (None, 16)
        assert figure["reason"].endswith("is not known; each turn adds 16")


def test_branches_count_for_the_cheaper(figures):
    def body(x, flag):
        return branch(flag, lambda: tf.MatMul(tf.Tanh(tf.MatMul(x, W)), W), lambda: tf.MatMul(x, W))

    write(body, tensor(1, 4), tensor(element=BOOL))
    for figure in figures():
        assert (figure["value"], figure["at_least"]) == (None, 16)
        assert figure["reason"].endswith("from 16 to 32")


def test_a_dynamic_size_is_not_guessed(inspected):
    (dynamic,) = inspected(classifier(shape=(-1, -1, -1, 3)))["signatures"]
    assert dynamic["assumes_batch_of_1"]
    assert list(dynamic["multiply_accumulates"].values())[:2] == [None, 4 * 5]
    assert list(dynamic["peak_activation_bytes"].values())[:2] == [None, 16 + 32]
    (fixed,) = inspected("model.pb", "--input-shape", "image=2,4,4,3")["signatures"]
    assert not fixed["assumes_batch_of_1"]
    assert fixed["multiply_accumulates"]["value"] == 2 * (16 * 4 * 27 + 20)
    assert fixed["peak_activation_bytes"]["value"] == 2 * 16 * (3 + 4) * 4


def test_a_first_size_that_cannot_be_1_is_no_batch(inspected):
    write(lambda x: tf.MatMul(tf.Reshape(x, [-1, 4]), W), tensor(None))
    (signature,) = inspected("model.mlir")["signatures"]
    assert not signature["assumes_batch_of_1"]
    assert signature["multiply_accumulates"]["value"] is None


def test_weights_that_a_loop_carries_are_no_activations(figures):
    def body(x):
        def turn(i, y, w):
            return [i + np.int32(1), tf.Tanh(tf.MatMul(y, w)), w]

        return loop(lambda i, *_: tf.Less(i, np.int32(99)), turn, np.int32(0), x, random(64, 64))[1]

    write(body, tensor(1, 64))
    for figure in figures("peak_activation_bytes", ["a.tflite"]):
        assert figure["value"] is None
        assert 2 * 256 < figure["at_least"] < 4 * 256


@pytest.mark.parametrize(("grows", "expected"), [(False, 16), (True, None)])
def test_a_variable_has_a_shape_only_if_every_write_keeps_it(inspected, grows, expected):
    new = "tfl.concatenation" if grows else "tfl.add"
    attributes = f'{{{"axis = 0 : i32, " * grows}fused_activation_function = "NONE"}}'
    any_rows, handle = "tensor<?x4xf32>", "tensor<!tf_type.resource>"
    Path("a.mlir").write_text(f"""
    func.func @main(%x: tensor<1x4xf32>, %w: tensor<4x4xf32>) -> {any_rows} {{
      %v = "tfl.var_handle"() {{container = "", shared_name = "v"}} : () -> {handle}
      %0 = "tfl.read_variable"(%v) : ({handle}) -> tensor<*xf32>
      %1 = "{new}"(%0, %x) {attributes} : (tensor<*xf32>, tensor<1x4xf32>) -> tensor<*xf32>
      "tfl.assign_variable"(%v, %x) : ({handle}, tensor<1x4xf32>) -> ()
      "tfl.assign_variable"(%v, %1) : ({handle}, tensor<*xf32>) -> ()
      %2 = "tfl.batch_matmul"(%1, %w) : (tensor<*xf32>, tensor<4x4xf32>) -> {any_rows}
      return %2 : {any_rows}
    }}""")
    assert inspected("a.mlir")["signatures"][0]["multiply_accumulates"]["value"] == expected


def test_shared_weights_count_once_and_equal_variables_twice(inspected):
    def body(x):
        shared = outside(tf.Const(value=dense(W)))
        a, b = (tf.ReadVariableOp(variable(name, W), dtype=x.element) for name in "ab")
        return tf.MatMul(tf.MatMul(x, shared), a), tf.MatMul(tf.MatMul(x, b), shared)

    assert inspected(write(body, tensor(1, 4)))["weights"]["count"] == 3 * 16


@pytest.mark.parametrize("mode", [None, "float16", "weight-only-int4"])
def test_weights_take_the_bytes_of_the_files_buffers(inspected, mode):
    write(
        lambda x: tf.MatMul(tf.Tanh(tf.MatMul(x, random(256, 96))), random(96, 64)), tensor(1, 256)
    )
    tflower.convert("model.mlir", "a.tflite", quantize=mode)
    model = LiteRT(Path("a.tflite").read_bytes()).model
    used = {model.buffers[t.buffer] for t in model.subgraphs[0].tensors}
    stored = sum(len(buffer.data) for buffer in used if buffer.data is not None)
    assert inspected("a.tflite")["weights"]["bytes"] == stored


@pytest.mark.parametrize("suffix", [".keras", ".h5"])
def test_an_outline_has_the_weights_of_the_model(inspected, suffix, tmp_path):
    model = archive.written("core.dense-3", tmp_path, suffix)
    stored = sum(count for _, count in outline_of(model, Request(), ()).weights)
    assert 0 < stored == inspected(model)["weights"]["by_type"]["float32"]["count"]


@pytest.mark.parametrize(("rank", "release"), [(4, "1.5"), (6, "2.13")])
def test_the_runtime_version_follows_more_than_op_versions(inspected, rank, release):
    write(lambda x, y: x + y, tensor(*[2, 1] * (rank // 2)), tensor(*[1, 3] * (rank // 2)))
    found = inspected("model.mlir")
    assert found["conversions"]["tflite"]["ops"] == {"ADD": 1}
    assert found["min_runtime_version"] == release


def test_the_weights_of_outputs_that_are_left_out_do_not_count(inspected):
    mixed = path_of("several_signatures"), "--signature", "mixed"
    assert inspected(*mixed)["weights"]["count"] > 0
    assert inspected(*mixed, "--outputs", "same")["weights"]["count"] == 0
