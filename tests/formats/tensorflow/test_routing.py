"""TF1 control flow that TensorFlow's own Python does not make. The rest is in tests/recorded."""

from itertools import pairwise

import numpy as np
import pytest

from tests.formats.tensorflow.graphs import call, const, function, graph, node, placeholder, shape
from tests.harness import random
from tflower.formats.tensorflow.nesting import DEEPEST_NESTING
from tflower.rewrite import observing

X, FLAG = placeholder("x", 2), placeholder("flag", dtype="DT_BOOL")
YES, NO = np.array(True), np.array(False)


def loop(**changed):
    """Doubles x until its sum is 9 or more."""
    nodes = [
        X,
        const("nine", 9),
        const("axis", 0, np.int32),
        node("enter", "Enter", "x", frame_name=b"f"),
        node("limit", "Enter", "nine", frame_name=b"f", is_constant=True),
        node("merge", "Merge", "enter", "next"),
        node("sum", "Sum", "merge", "axis"),
        node("less", "Less", "sum", "limit"),
        node("cond", "LoopCond", "less"),
        node("switch", "Switch", "merge", "cond"),
        node("step", "AddV2", "switch:1", "switch:1"),
        node("next", "NextIteration", "step"),
        node("y", "Exit", "switch"),
    ]
    named = {each.name: each for each in nodes}
    named |= {name: node(name, *given.split()) for name, given in changed.items()}
    return list(named.values())


def branch(name, x, flag):
    return [
        node(f"{name}/switch", "Switch", x, flag),
        node(f"{name}/neg", "Neg", f"{name}/switch:1"),
        node(name, "Merge", f"{name}/switch", f"{name}/neg"),
    ]


def test_leftovers_are_no_outputs(convert):
    counter = [
        node("other", "Enter", "x", frame_name=b"f"),
        node("other_merge", "Merge", "other", "other_next"),
        node("other_switch", "Switch", "other_merge", "cond"),
        node("unknown", "Unknown", "other_switch:1"),
        node("other_next", "NextIteration", "unknown"),
        node("other_exit", "Exit", "other_switch"),
    ]
    pivots = [node("pivot", "Switch", "flag", "flag"), node("switch_t", "Identity", "pivot:1")]
    model = graph(*loop(), *counter, FLAG, *pivots, *branch("z", "y", "flag"))
    convert(model).check({"x": np.float32([1, 2]), "flag": YES}, {"z": np.float32([-4, -8])})


def test_the_body_of_a_loop_is_reported_too(refusal):
    assert refusal(graph(*loop(step="Unknown switch:1"))).endswith(":\n  Unknown (1 node, 'step')")


@pytest.mark.parametrize("is_merged", [True, False])
def test_a_branch_that_a_default_rules_out_is_not_imported(is_merged, convert):
    attrs = {"dtype": {"type": "DT_BOOL"}, "shape": {"shape": shape()}}
    model = graph(
        X,
        placeholder("rate"),
        const("false", False, bool),
        node("training", "PlaceholderWithDefault", "false", **attrs),
        node("pred_id", "Identity", "training"),
        node("switch", "Switch", "x", "pred_id"),
        node("dropout", "Unknown", "switch:1", "rate"),
        node("neg", "Neg", "switch"),
        node("y", "Merge", "dropout", "neg") if is_merged else node("y", "Identity", "neg"),
    )
    x = random(2)
    assert convert(model, inputs=["x"], outputs=["y"]).ops == ["NEG"]
    convert(model, inputs=["x"], outputs=["y"]).check({"x": x}, {"y": -x})


def test_a_default_that_is_fed_is_no_constant(convert):
    attrs = {"dtype": {"type": "DT_BOOL"}, "shape": {"shape": shape()}}
    flag = const("false", False, bool), node("flag", "PlaceholderWithDefault", "false", **attrs)
    converted = convert(graph(X, *flag, *branch("y", "x", "flag")), inputs=["x", "flag"])
    x = random(2)
    converted.check({"x": x, "flag": YES}, {"y": -x})
    converted.check({"x": x, "flag": NO}, {"y": x})


def test_a_function_names_the_outputs_of_a_switch(convert):
    nodes = [
        node("switch", "Switch", "x", "flag"),
        node("neg", "Neg", "switch:output_true:0"),
        node("merge", "Merge", "neg:y:0", "switch:output_false:0"),
    ]
    results = {"y": "merge:output:0", "index": "merge:value_index:0"}
    converted = convert(
        graph(X, FLAG, call("y", "f", "x", "flag"), function("f", "x flag", nodes, results))
    )
    x = random(2)
    converted.check({"x": x, "flag": YES}, {"y": -x, "y:1": np.int32(0)})
    converted.check({"x": x, "flag": NO}, {"y": x, "y:1": np.int32(1)})


def test_a_long_chain_of_branches_needs_no_recursion(convert):
    names = ["x", *(f"b{number}" for number in range(501))]
    nodes = [part for x, y in pairwise(names) for part in branch(y, x, "flag")]
    x = random(2)
    with observing(None):
        convert(graph(X, FLAG, *nodes)).check({"x": x, "flag": YES}, {names[-1]: -x})


def nested_branches(depth):
    nodes, value = [X, FLAG], "x"
    for level in range(depth):
        nodes.append(node(f"s{level}", "Switch", value, "flag"))
        value = f"s{level}:1"
    nodes.append(node(value := "neg", "Neg", f"s{depth - 1}:1"))
    for level in reversed(range(depth)):
        nodes.append(node(f"m{level}", "Merge", f"s{level}", value))
        value = f"m{level}"
    return graph(*nodes)


def test_nesting_has_a_limit(convert, refusal):
    x = random(2)
    with observing(None):
        convert(nested_branches(DEEPEST_NESTING)).check({"x": x, "flag": YES}, {"m0": -x})
    assert f"over {DEEPEST_NESTING} deep" in refusal(nested_branches(DEEPEST_NESTING + 1))


@pytest.mark.parametrize(
    "changed, message",
    [
        ({"merge": "Merge x next"}, "'merge' (Merge) must have an Enter and a NextIteration"),
        ({"cond": "Identity less"}, "'y' (Exit) must take a value that a loop's condition has"),
        ({"y": "Exit switch:1"}, "'y' (Exit) must take a value"),
        ({"y": "Exit switch:2"}, "'switch' has no output 2"),
        ({"y": "Identity step"}, "'y' is needed outside the branch or the loop that it runs in"),
        ({"y": "Merge switch switch:1"}, "'y' (Merge) must not join a loop's body and its way out"),
        ({"next": "NextIteration merge"}, "'merge' (Merge) gets its next value from outside the"),
        ({"next": "NextIteration step step"}, "'next' (NextIteration) has 2 inputs, but takes 1"),
        ({"step": "AddV2 switch switch:1"}, "'step' (AddV2) has inputs from different branches"),
        ({"step": "AddV2 switch:1 enter"}, "'enter' (Enter) is not constant"),
        ({"step": "AddV2 switch:1 step"}, "a cycle through node 'step'"),
        ({"step": "AddV2 switch:1 y"}, "a cycle through node 'y'"),
        ({"step": "AddV2 switch:1 nothing"}, "'step' needs 'nothing', which is not in the graph"),
        ({"step": "Less switch:1 switch:1"}, "'cond'"),
        ({"less": "Identity sum"}, "'cond' (LoopCond) is decided by a tensor<f32>"),
        ({"less": "LoopCond sum"}, "'cond' (LoopCond) must be the one condition of a loop"),
        ({"nine": "Identity y"}, "node '"),
    ],
)
def test_a_malformed_loop_is_refused(changed, message, refusal):
    assert message in refusal(graph(*loop(**changed)), outputs=["y"])


@pytest.mark.parametrize("inputs", ["x s:1", "s:1 s:1", "s t:1", "s s:1 s:1"])
def test_a_merge_must_take_each_branch_once(inputs, refusal):
    switches = node("s", "Switch", "x", "flag"), node("t", "Switch", "x", "other")
    merge = node("y", "Merge", *inputs.split())
    model = graph(X, FLAG, placeholder("other", dtype="DT_BOOL"), *switches, merge)
    assert "'y' (Merge) must have one input from each branch" in refusal(model, outputs=["y"])


ROWS = {"dtype": {"type": "DT_FLOAT"}, "element_shape": {"shape": shape(2)}}


def read(name, flow, *awaited):
    return node(name, "TensorArrayReadV3", "array", "zero", flow, *awaited, **ROWS)


def with_array(*nodes):
    return graph(
        X,
        FLAG,
        const("zero", 0, np.int32),
        const("one", 1, np.int32),
        const("size", 2, np.int32),
        node("array", "TensorArrayV3", "size", **ROWS),
        node("write", "TensorArrayWriteV3", "array", "zero", "x", "array:1"),
        *nodes,
    )


@pytest.mark.parametrize("awaited", ["write", "copy", "merged", "item"])
def test_a_read_through_an_older_flow_is_refused(awaited, refusal):
    model = with_array(
        node("copy", "IdentityN", "write"),
        node("switch", "Switch", "write", "flag"),
        node("merged", "Merge", "switch", "switch:1"),
        read("item", "write"),
        read("y", "array:1", f"^{awaited}"),
    )
    assert "'y' takes an array as it was before the write 'write'" in refusal(model, outputs=["y"])


def test_two_writes_to_one_flow_are_refused(refusal):
    other = node("other", "TensorArrayWriteV3", "array", "one", "x", "array:1")
    model = with_array(other, read("y", "other", "^write"))
    assert "as it was before the write" in refusal(model, outputs=["y"])


@pytest.mark.parametrize(
    ("is_carried", "message"),
    [(False, "its loop does not carry"), (True, "before the write 'put'")],
)
def test_a_write_in_a_loop_must_come_out_of_it(is_carried, message, refusal):
    def enter(name, source, is_constant=True):
        return node(name, "Enter", source, frame_name=b"f", is_constant=is_constant)

    carried = [
        node("flow_merge", "Merge", "flow", "flow_next"),
        node("flow_switch", "Switch", "flow_merge", "cond"),
        node("flow_next", "NextIteration", "put"),
    ]
    flow = "flow_switch:1" if is_carried else "flow"
    model = with_array(
        *loop(step="AddV2 switch:1 switch:1 ^put")[1:],
        *carried * is_carried,
        enter("flow", "array:1", not is_carried),
        enter("handle", "array"),
        enter("place", "zero"),
        node("put", "TensorArrayWriteV3", "handle", "place", "switch:1", flow),
        read("z", "array:1", "^y"),
    )
    assert message in refusal(model, outputs=["z"])


def test_control_edges_from_a_write_do_no_harm_in_themselves(convert):
    model = with_array(read("y", "write", "^write"), read("of_training", "array:1", "^write"))
    x = random(2)
    convert(model, outputs=["y"]).check({"x": x}, {"y": x})
