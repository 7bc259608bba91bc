import io
import tracemalloc
from functools import partial

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.formats.tflite.files import File, check
from tests.harness import LiteRT, build, check_conversion, random, tensor, to_bytes
from tflower import Error
from tflower.dialects import func, tf, tfl
from tflower.formats.tflite import read_tflite, write_tflite, writer
from tflower.formats.tflite.buffers import buffer_key
from tflower.ir import Region, dense, views
from tflower.ir.dense import Stored
from tflower.ir.types import F32, I32
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import observing, run_passes


def buffers_of(content):
    model = schema.Model.GetRootAs(content, 0)
    tables = map(model.Buffers, range(model.BuffersLength()))
    return [table.DataAsNumpy() for table in tables if table.DataLength()]


def test_buffers_are_aligned():
    def body(x):
        return [tf.ConcatV2(x, random(length), 0) for length in (1, 2, 3, 5, 20001, 7)]

    content = check_conversion(body, tensor(1)).content
    start = np.frombuffer(content, np.uint8).ctypes.data
    assert [(data.ctypes.data - start) % 16 for data in buffers_of(content)] == [0] * 6


def test_equal_small_constants_share_a_buffer_across_shapes():
    values = random(6)

    def body(x):
        return x * values, x + values.reshape(6, 1), x - values[::-1]

    assert len(buffers_of(check_conversion(body, tensor(1)).content)) == 2


def test_signatures_share_their_weights():
    weights = random(300, 100)
    module = build(lambda x: tf.MatMul(x, weights), tensor(1, 300))
    other = Region([tensor(2, 300)])
    other.add(func.return_.build([tf.Tanh(tf.MatMul(*other.arguments, weights.copy()))]))
    names = {"input_names": ("x",), "output_names": ("y",)}
    func.define(module, "other", other, signatures=("other", "alias"), **names)
    run_passes(module, TO_TFLITE)
    converted = LiteRT(to_bytes(module))
    assert [len(data) for data in buffers_of(converted.content)] == [weights.nbytes]
    x = random(2, 300) / 100
    for key in ("other", "alias"):
        converted.check({"x": x}, {"y": np.tanh(x @ weights)}, key)


def test_dynamic_sizes_are_in_the_shape_signature():
    converted = check_conversion(lambda x: (tf.Exp(x), tf.Sum(x, [0, 1])), tensor(None, 4))
    graph = converted.model.subgraphs[0]
    x, y, total = (graph.tensors[index] for index in (*graph.inputs, *graph.outputs))
    for dynamic in (x, y):
        assert (list(dynamic.shape), list(dynamic.shapeSignature)) == ([1, 4], [-1, 4])
    assert (len(total.shape), total.hasRank, total.shapeSignature) == (0, True, None)


def test_tensors_are_named_for_their_nodes_and_no_two_alike():
    def body(x):
        return tf.Softplus(tf.MatMul(x, random(2, 2)))

    names = [
        t.name.decode() for t in check_conversion(body, tensor(1, 2)).model.subgraphs[0].tensors
    ]
    assert {"in0", "node1/weights", "node1", "node2"} <= set(names)
    assert len(set(names)) == len(names) > 10


def test_each_op_gets_its_own_lowest_version():
    def body(x, i):
        return x + x, tf.Cast(i, DstT=tf.ArgMax(x, 0).element) + 1, tf.BroadcastTo(x, [2, 2])

    codes = check_conversion(body, tensor(2), tensor(2, element=I32)).model.operatorCodes
    kinds = schema.BuiltinOperator
    assert [(code.builtinCode, code.deprecatedBuiltinCode, code.version) for code in codes] == [
        (kinds.ADD, kinds.ADD, 1),
        (kinds.CAST, kinds.CAST, 1),
        (kinds.ADD, kinds.ADD, 4),
        (kinds.BROADCAST_TO, 127, 2),
    ]


class Discard(io.RawIOBase):
    written = 0

    def write(self, data):
        self.written += len(data)


def test_weights_are_streamed_one_at_a_time():
    side, layers = 1024, 16
    one_layer = 4 * side * side

    def body(x):
        for layer in range(layers):
            load = partial(np.full, (side, side), layer, np.float32)
            stored = Stored(F32, (side, side), layer, load, partial(int, layer))
            x = tf.Tanh(tf.MatMul(x, stored) * float(layer + 2))
        return x

    module, sink = build(body, tensor(1, side)), Discard()
    tracemalloc.start()
    with observing(None):
        run_passes(module, TO_TFLITE)
    write_tflite(module, sink)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sink.written > layers * one_layer
    assert peak < 4 * one_layer


def test_only_a_file_that_is_too_large_has_its_buffers_outside(monkeypatch, tmp_path):
    first, second, x = random(200, 100), random(100, 3), random(1, 200)
    module = build(lambda x: tf.MatMul(tf.MatMul(x, first), second), x)
    run_passes(module, TO_TFLITE)
    usual = to_bytes(module)
    monkeypatch.setattr(views, "LARGEST_BAND", 256)
    monkeypatch.setattr(writer, "_LARGEST_FLATBUFFER", len(usual))
    assert to_bytes(module) == usual

    monkeypatch.setattr(writer, "_LARGEST_FLATBUFFER", len(usual) - 1)
    path = tmp_path / "large.tflite"
    path.write_bytes(to_bytes(module))
    for content in (path.read_bytes(), to_bytes(read_tflite(path))):
        converted = LiteRT(content)
        converted.check({"in0": x}, {"out0": x @ first @ second})
        outside = [buffer for buffer in converted.model.buffers if buffer.offset]
        assert [(b.offset % 16, b.size) for b in outside] == [(0, first.nbytes), (0, second.nbytes)]
        assert [entry.name for entry in converted.model.metadata] == [b"buffer_location"]


def test_a_tensor_that_litert_cannot_count_is_refused_before_anything_is_written():
    huge = dense(np.broadcast_to(np.float32(1), (1 << 15, 1 << 16)))
    module, sink = build(lambda x: tfl.add(x, huge), tensor(1)), Discard()
    with pytest.raises(Error, match="2,147,483,648 values, too many"):
        write_tflite(module, sink)
    assert sink.written == 0


def test_a_choice_of_unknown_rank_between_single_elements_gets_its_shape():
    def body(x):
        some = tf.Squeeze(x)
        return tf.SelectV2(tf.Greater(some, 0.0), some, np.float32([2]))

    calls = [[random(1, 1)], [random(1, 3)], [random(1, 1)]]
    assert "SELECT_V2" in check_conversion(body, tensor(None, None), calls=calls).ops


@pytest.mark.parametrize("count", [3, 20000])
def test_the_spare_bytes_of_a_buffer_are_dropped(tmp_path, count):
    graph, values = File().graph(), random(count + 2)
    padded = graph.tensor([count], buffer=graph.file.buffer(values.tobytes()))
    file = graph.give(graph.op("ADD", [graph.input([count]), padded]))
    assert check(file, tmp_path, [random(count)]).buffers[1].data.size == 4 * count


@pytest.mark.parametrize("count", [4, 4000])
def test_small_constants_share_a_buffer_only_if_their_bytes_agree(count):
    values = random(count)
    alike = [values, values.reshape(2, -1), values.view(np.int32)]
    assert len({buffer_key(dense(each)) for each in alike}) == 1
    assert buffer_key(dense(values)) != buffer_key(dense(values[::-1]))
