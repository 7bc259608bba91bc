import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from tensorboard.compat.proto.meta_graph_pb2 import MetaGraphDef

import tflower
from tests.formats.tensorflow.graphs import (
    FLOAT,
    call,
    const,
    function,
    graph,
    node,
    placeholder,
    shape,
)
from tests.harness import LiteRT
from tflower.cli import main
from tflower.formats.tensorflow.varint import encode_varint

F32, I32, I64 = schema.TensorType.FLOAT32, schema.TensorType.INT32, schema.TensorType.INT64
DETECTION = "TFLite_Detection_PostProcess"


@pytest.fixture
def convert(tmp_path, rewrite_checker):
    rewrite_checker.source_may_fail = True  # There is no kernel for a custom op.

    def converted(model, allow_custom_ops=True, **options):
        source, target = tmp_path / "graph.pb", tmp_path / "model.tflite"
        source.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        tflower.convert(source, target, allow_custom_ops=allow_custom_ops, **options)
        return target.read_bytes()

    return converted


def custom_ops(data):
    """By name: the options, and the type and shape of each result."""
    model, found = schema.ModelT.InitFromPackedBuf(data, 0), {}
    tensors = model.subgraphs[0].tensors
    for operator in model.subgraphs[0].operators:
        if name := model.operatorCodes[operator.opcodeIndex].customCode:
            results = [(tensors[n].type, list(tensors[n].shape)) for n in operator.outputs]
            found[name.decode()] = bytes(operator.customOptions), results
    return found


def shapes(*listed):
    return {"list": {"shape": [shape(*sizes) for sizes in listed]}}


def test_attributes_become_a_flexbuffer_map(convert, caplog):
    plain = {"count": -3, "rate": 0.5, "is_on": True}
    lists = {"sizes": {"list": {"i": [1, 2**40]}}, "rates": {"list": {"f": [0.25]}}}
    others = {"mode": b"fast", "T": FLOAT, "size": {"shape": shape(2)}, "_private": 1}
    model = graph(placeholder("x", 2), node("y", "Mine", "x", **plain, **lists, **others))
    options, _ = custom_ops(convert(model))["Mine"]
    expected = {**plain, "sizes": [1, 2**40], "rates": [0.25], "mode": "fast", "T": F32}
    assert flexbuffers.Loads(options) == expected
    left_out, listing = caplog.messages
    assert "'size'" in left_out
    assert listing.endswith("Mine (1)")


def test_a_string_attribute_may_hold_any_bytes(convert):
    model = graph(placeholder("x", 2), node("y", "Mine", "x", T=FLOAT, table=b"\xff\x00\x80"))
    options, _ = custom_ops(convert(model))["Mine"]
    assert flexbuffers.GetRoot(options).AsMap["table"].AsStringBytes == b"\xff\x00\x80"


@pytest.mark.parametrize(
    "attrs, readers, expected",
    [
        ({"_output_types": {"list": {"type": ["DT_INT64", "DT_FLOAT"]}}}, [], [I64, F32]),
        ({"T": FLOAT, "out_type": {"type": "DT_INT32"}}, [], [I32]),
        ({"T": FLOAT}, [node("z", "Cast", "y", SrcT={"type": "DT_INT32"}, DstT=FLOAT)], [I32]),
        ({}, [node("z", "AddV2", "y:1", "y", T={"type": "DT_INT32"})], [I32, I32]),
    ],
)
def test_result_types_come_from_the_node_or_its_readers(convert, attrs, readers, expected):
    mine = node("y", "Mine", "x", _output_shapes=shapes(*[[3]] * len(expected)), **attrs)
    _, results = custom_ops(convert(graph(placeholder("x", 2), mine, *readers)))["Mine"]
    assert results == [(element, [3]) for element in expected]


def test_a_saved_model_s_op_list_gives_types_places_and_defaults(convert):
    listed = {
        "name": "Mine",
        "output_arg": [
            {"name": "parts", "type_attr": "T", "number_attr": "N"},
            {"name": "count", "type": "DT_INT64"},
        ],
        "attr": [{"name": "N", "default_value": {"i": 2}}],
    }
    mine = node("mine", "Mine", "a", T=FLOAT, _output_shapes=shapes([1], [2], []))
    body = function("f", "a", [mine], {"r": "mine:count:0"})
    ends = {"inputs": {"x": {"name": "x:0"}}, "outputs": {"y": {"name": "y:0"}}}
    meta_graph = MetaGraphDef(
        meta_info_def={"stripped_op_list": {"op": [listed]}},
        graph_def=graph(placeholder("x", 3), call("y", "f", "x"), body),
        signature_def={"serving_default": ends},
    ).SerializeToString()
    data = convert(b"\x08\x01\x12" + encode_varint(len(meta_graph)) + meta_graph)
    options, results = custom_ops(data)["Mine"]
    assert flexbuffers.Loads(options) == {"N": 2, "T": F32}
    assert results == [(F32, [1]), (F32, [2]), (I64, [])]
    subgraph = schema.ModelT.InitFromPackedBuf(data, 0).subgraphs[0]
    assert subgraph.tensors[subgraph.outputs[0]].type == I64


@pytest.mark.parametrize(
    "attrs, reason",
    [({}, "does not tell the types"), ({"T": FLOAT, "f": {"func": {"name": "f"}}}, "calls a")],
)
def test_what_a_custom_op_cannot_stand_for_is_refused(convert, attrs, reason):
    with pytest.raises(tflower.Error, match=rf"Mine \(1 node, 'y'\): .*{reason}") as refusal:
        convert(graph(placeholder("x", 2), node("y", "Mine", "x", **attrs)))
    assert "--allow-custom-ops" not in str(refusal.value)


def test_a_known_op_that_cannot_be_lowered_is_written_whole(convert):
    erf = node("y", "Erf", "x", T={"type": "DT_DOUBLE"})
    found = custom_ops(convert(graph(placeholder("x", 2, dtype="DT_DOUBLE"), erf)))
    assert found.keys() == {"Erf"}
    assert flexbuffers.Loads(found["Erf"][0]) == {"T": schema.TensorType.FLOAT64}


def test_the_flag_changes_nothing_where_all_converts(convert, caplog):
    model = graph(placeholder("x", 2), node("y", "Erf", "x", T=FLOAT))
    assert convert(model) == convert(model, allow_custom_ops=False)
    assert not caplog.messages


@pytest.mark.parametrize("flag", ["--allow-custom-ops", "--fuse-rnn"])
def test_litert_s_flags_are_refused_for_stablehlo(flag, capsys):
    assert main(["convert", "graph.pb", "-o", "model.mlir", flag]) == 1
    assert f"{flag} is about LiteRT" in capsys.readouterr().err


def detector(form):
    counts = {"max_detections": 3, "max_classes_per_detection": 1, "num_classes": 2}
    scales = {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    limits = {"nms_score_threshold": 0.25, "nms_iou_threshold": 0.5, "use_regular_nms": True}
    step = node("y", DETECTION, "boxes", "scores", "anchors", **counts, **scales, **limits)
    anchors = const("anchors", [[0.5, 0.5, 1, 1], [0.5, 0.5, 1, 1], [4.5, 4.5, 1, 1]])
    inputs = placeholder("boxes", 1, 3, 4), placeholder("scores", 1, 3, 3), anchors
    if form == "node":
        return graph(*inputs, step)
    dummy = function("f", "b s a", [const("zero", 0)], dict.fromkeys("pqrt", "zero:output:0"))
    meaning = dummy.attr["_implements"]
    meaning.func.MergeFrom(type(meaning.func)(name=DETECTION, attr=step.attr))
    if form == "function with text":
        meaning.s = str(meaning.func).encode()
    return graph(*inputs, call("y", "f", *step.input), dummy)


@pytest.mark.parametrize("form", ["node", "function", "function with text"])
def test_detection_post_processing_runs_on_litert(convert, form):
    boxes = np.float32([[[0, 0, 0, 0], [1, 0, 0, 0], [0, 10, 0, 0]]])
    scores = np.float32([[[0, 0.9, 0], [0, 0.8, 0], [0, 0, 0.7]]])
    expected = {
        "y": [[[0, 0, 1, 1], [4, 5, 5, 6], [0, 0, 0, 0]]],
        "y:1": [[0, 1, 0]],
        "y:2": [[0.9, 0.7, 0]],
        "y:3": [2],
    }
    outputs = {name: np.float32(values) for name, values in expected.items()}
    LiteRT(convert(detector(form))).check({"boxes": boxes, "scores": scores}, outputs)
    with pytest.raises(tflower.Error, match=rf"--allow-custom-ops.*\n  {DETECTION} \(1 node"):
        convert(detector(form), allow_custom_ops=False)


def test_text_gives_the_same_custom_op(convert, tmp_path):
    model = graph(placeholder("x", 2), node("y", "Mine", "x", T=FLOAT, rate=0.1, mode=b"\xff"))
    expected = custom_ops(convert(model))
    text, target = tmp_path / "model.mlir", tmp_path / "again.tflite"
    tflower.convert(tmp_path / "graph.pb", text, to="tf", allow_custom_ops=True)
    assert main(["convert", str(text), "-o", str(target), "--allow-custom-ops"]) == 0
    assert custom_ops(target.read_bytes()) == expected
