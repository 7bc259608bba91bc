import numpy as np
import pytest

from tests.formats.tensorflow.graphs import FLOAT, const, graph, node, placeholder, shape
from tests.harness import random

GRAPH = graph(
    placeholder("b", -1, 4),
    placeholder("a", 4),
    placeholder("spare", 1),
    node("scope/sum", "AddV2", "a", "b:0"),
    const("axis", 1, np.int32),
    node("halves", "Split", "axis", "scope/sum", num_split=2),
    node("negated", "Neg", "scope/sum"),
    const("leftover", 1),
    node("init", "NoOp"),
)
UNRANKED = graph(node("x", "Placeholder", dtype=FLOAT), node("y", "Neg", "x"))


def edges(converted):
    first = converted.model.subgraphs[0]
    return [
        [first.tensors[i].name.decode() for i in side] for side in (first.inputs, first.outputs)
    ]


def test_placeholders_are_the_inputs_and_unused_nodes_the_outputs(convert):
    converted = convert(GRAPH)
    assert edges(converted) == [["b", "a", "spare"], ["halves", "halves:1", "negated"]]
    a, b = random(4), random(2, 4)
    left, right = np.split(a + b, 2, 1)
    converted.check(
        {"a": a, "b": b, "spare": random(1)},
        {"halves": left, "halves:1": right, "negated": -(a + b)},
    )


def test_given_outputs_take_only_the_placeholders_that_they_need(convert):
    assert edges(convert(GRAPH, outputs="negated")) == [["b", "a"], ["negated"]]


def test_given_names_keep_their_order_and_may_end_in_zero(convert):
    converted = convert(GRAPH, inputs=["spare", "a:0", "b"], outputs=["negated:0", "halves:1"])
    assert edges(converted) == [["spare", "a", "b"], ["negated", "halves:1"]]


def test_an_inner_tensor_can_be_an_input(convert):
    x = random(5, 4)
    convert(GRAPH, inputs=["scope/sum"], outputs=["negated"]).check(
        {"scope/sum": x}, {"negated": -x}
    )


def test_one_result_of_a_node_can_be_fed_while_another_is_computed(convert):
    cut = graph(*GRAPH.node, node("y", "Sub", "halves", "halves:1"))
    total, right = random(3, 4), random(3, 2)
    converted = convert(cut, inputs=["scope/sum", "halves:1"], outputs=["y"])
    converted.check({"scope/sum": total, "halves:1": right}, {"y": total[:, :2] - right})


def test_a_cut_leaves_out_unsupported_ops(convert, refusal):
    decoding = graph(
        placeholder("jpeg", dtype="DT_STRING"),
        node("pixels", "DecodeJpeg", "jpeg"),
        node("y", "Cast", "pixels", SrcT={"type": "DT_UINT8"}, DstT=FLOAT),
    )
    assert "rank of input 'pixels' is not known" in refusal(decoding, inputs=["pixels"])
    pixels = random(2, 2, 3, dtype=np.uint8, high=256)
    converted = convert(decoding, inputs=["pixels"], input_shapes={"pixels:0": [2, 2, 3]})
    converted.check({"pixels": pixels}, {"y": pixels.astype(np.float32)})


def test_a_placeholder_with_a_default_is_an_input_only_on_request(convert):
    scaled = graph(
        placeholder("x", 2),
        const("two", 2),
        node("gain", "PlaceholderWithDefault", "two", dtype=FLOAT, shape={"shape": shape()}),
        node("y", "Mul", "x", "gain"),
    )
    x, gain = random(2), random()
    convert(scaled).check({"x": x}, {"y": x * 2})
    convert(scaled, inputs=["x", "gain"]).check({"x": x, "gain": gain}, {"y": x * gain})


@pytest.mark.parametrize("sizes, actual", [([], ()), ([2, 3], (2, 3)), ([-1, None], (4, 5))])
def test_an_unranked_input_takes_the_given_shape(sizes, actual, convert):
    x = random(*actual)
    convert(UNRANKED, input_shapes={"x": sizes}).check({"x": x}, {"y": np.asarray(-x)})


def test_an_old_placeholder_without_sizes_is_not_a_scalar(refusal):
    old = graph(placeholder("x"), node("y", "Neg", "x"), versions={"producer": 21})
    assert "give its shape with --input-shape" in refusal(old)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"inputs": ["c"]}, "no node 'c'; the graph's inputs are 'b', 'a', 'spare'"),
        ({"outputs": ["c:0"]}, "no node 'c'; the graph's outputs are 'halves', 'negated'"),
        ({"outputs": ["halves:2"]}, "node 'halves' has no output 2"),
        ({"outputs": ["halves:second:1"]}, "no node 'halves:second:1'"),
        ({"outputs": ["init"]}, "node 'init' has no output 0"),
        ({"outputs": []}, "needs at least one output"),
        ({"inputs": ["a", "b", "a:0"]}, "the input 'a' is listed twice"),
        ({"inputs": ["a", "b", "a:00"]}, "are the same tensor"),
        ({"inputs": ["a"]}, "need the placeholder 'b', which is not an input"),
        ({"input_shapes": {"c": [1]}}, "no input 'c'; the inputs are 'b', 'a', 'spare'"),
        ({"input_shapes": {"b": [1, 5]}}, "has the shape [-1, 4] in the model"),
        ({"signature": "serving_default"}, "a GraphDef has no signatures"),
    ],
)
def test_a_request_that_does_not_fit_is_refused(options, cause, refusal):
    assert cause in refusal(GRAPH, **options)


def test_a_long_list_of_choices_is_cut_short(refusal):
    many = graph(*(placeholder(f"x{i}", 1) for i in range(100)), node("y", "Neg", "x0"))
    assert refusal(many, inputs=["z"]).endswith("'x11' and 88 more")


@pytest.mark.parametrize(
    "model, cause",
    [
        (graph(versions={"producer": 1}), "the graph has no nodes"),
        (graph(placeholder("x", 1)), "needs at least one output"),
        (graph(node("v", "VariableV2"), node("y", "Neg", "v")), "not frozen: 'v' is a variable"),
        (graph(placeholder("x", 1), node("x", "Neg", "x")), "two nodes are named 'x'"),
    ],
)
def test_a_graph_that_is_no_model_is_refused(model, cause, refusal):
    assert cause in refusal(model)
