"""Graphs that are valid to the importer, with sizes and numbers at the edge of their range."""

import numpy as np
import pytest

import tflower
from tests.formats.tensorflow.graphs import const, graph, node, placeholder, shape
from tests.recorded import archive
from tflower.formats.tensorflow import protos
from tflower.rewrite import observing


def recorded(name, constant):
    model = protos.GraphDef.FromString(archive.load()[name].graph)
    return model, next(n for n in model.node if n.name == constant).attr["value"].tensor


def test_a_transform_of_no_points(refusal):
    model = graph(placeholder("x", -1, 0, dtype="DT_COMPLEX64"), node("y", "FFT", "x"))
    assert "a transform of no points" in refusal(model)


def test_a_position_over_32_bits(refusal):
    model, index = recorded("lists.array-1", "TensorArrayWrite/TensorArrayWriteV3/index")
    index.int_val[:] = [2**31 - 1]
    assert "over 32 bits" in refusal(model, outputs=["out0", "out1"])


def test_a_threshold_that_overflows_f16(convert):
    boxes, scores = (placeholder(*given, dtype="DT_HALF") for given in (("b", 3, 4), ("s", 3)))
    limits = const("most", 2, np.int32), const("iou", 1e9), const("floor", 0)
    chosen = node("y", "NonMaxSuppressionV3", "b", "s", "most", "iou", "floor")
    with observing(None):
        assert convert(graph(boxes, scores, *limits, chosen)).content


def test_sizes_from_an_empty_tensor(tmp_path):
    model, sizes = recorded("lists.array-2", "TensorArraySplit/Cast/x")
    sizes.tensor_shape.dim[0].size = 0
    sizes.ClearField("tensor_content")
    (tmp_path / "graph.pb").write_bytes(model.SerializeToString())
    with observing(None), pytest.raises(tflower.Error):
        tflower.convert(tmp_path / "graph.pb", tmp_path / "out.mlir", outputs=["out0"])


def test_a_slice_update_with_far_too_many_strides(refusal):
    splat = {"dtype": "DT_INT32", "tensor_shape": shape(2**31 - 1)}
    nodes = (
        placeholder("x", 9),
        const("at", [0], np.int32),
        node("by", "Const", value={"tensor": splat}),
    )
    update = node("y", "TensorStridedSliceUpdate", "x", "at", "at", "by", "x")
    with observing(None):
        assert "its stride is not a constant" in refusal(graph(*nodes, update))
