import numpy as np
import pytest

from tests.formats.tensorflow.graphs import (
    call,
    callee,
    const,
    function,
    graph,
    node,
    placeholder,
    shape,
)
from tests.harness import random
from tflower.formats.tensorflow.importer import DEEPEST_CALL
from tflower.rewrite import observing

X = placeholder("x", 2, 2)


def reported(message):
    return [line.strip() for line in message.splitlines()[1:]]


def unary(name, op):
    return function(name, "x", [node(f"in_{name}", op, "x")], {"y": f"in_{name}:y:0"})


def test_only_what_the_outputs_reach_is_read(convert):
    model = graph(
        X,
        node("y", "Neg", "x"),
        node("loss", "Unknown", "y", "missing", "loss"),
        node("bad", "Const"),
        unary("uncalled", "Unknown"),
    )
    x = random(2, 2)
    convert(model, outputs=["y"]).check({"x": x}, {"y": -x})


def test_nodes_may_come_in_any_order_and_in_long_chains(convert):
    chain = [node(f"n{i}", "Identity", f"n{i + 1}") for i in range(3000)]
    x = random(2, 2)
    with observing(None):
        convert(graph(*chain, node("n3000", "Neg", "x"), X)).check({"x": x}, {"n0": -x})


def test_control_edges_and_assertions_change_no_value(convert):
    model = graph(
        X,
        node("fine", "Unknown", "x"),
        node("check", "Assert", "fine", "x"),
        node("group", "NoOp", "^check", "^x"),
        node("y", "Neg", "x", "^group"),
    )
    x = random(2, 2)
    convert(model).check({"x": x}, {"y": -x})


def test_an_unknown_op_that_is_run_for_its_effect_is_refused(refusal):
    by_edge = graph(X, node("log", "PrintV2", "x"), node("y", "Neg", "x", "^log"))
    assert reported(refusal(by_edge)) == ["PrintV2 (1 node, 'log')"]
    logging = function("f", "x", [node("log", "PrintV2", "x")], {"y": "x"}, required=["log"])
    assert reported(refusal(graph(X, call("y", "f", "x"), logging))) == ["PrintV2 (1 node, 'log')"]


def test_all_unsupported_ops_are_in_one_message(refusal):
    model = graph(
        X,
        node("a1", "Alpha", "x"),
        node("between", "Relu", "a1:1"),
        node("a2", "Alpha", "between"),
        call("called", "f", "a2"),
        node("branch", "If", "a1", "called", then_branch=callee("t"), else_branch=callee("e")),
        node("loop", "While", "branch", cond=callee("c"), body=callee("b")),
        node("z", "Zeta", "loop"),
        *map(unary, "ftecb", ["Called", "Then", "Else", "Condition", "Body"]),
    )
    assert reported(refusal(model)) == [
        "Alpha (2 nodes, such as 'a1')",
        "Body (1 node, 'in_b')",
        "Called (1 node, 'in_f')",
        "Condition (1 node, 'in_c')",
        "Else (1 node, 'in_e')",
        "Then (1 node, 'in_t')",
        "Zeta (1 node, 'z')",
    ]


@pytest.mark.parametrize(
    "bad, cause",
    [
        (node("y", "Neg", "x", "x"), "has 2 inputs"),
        (node("y", "Neg", "x", novel=True), "its attribute 'novel' is not supported"),
        (node("y", "MatMul", "x", "x", transpose_a=b"no"), "transpose_a has the wrong type"),
        (node("y", "Squeeze", "x", squeeze_dims={"list": {"f": [1]}}), "a list of integers"),
        (node("y", "Cast", "x"), "lacks the attribute DstT"),
        (node("y", "Cast", "x", DstT={"type": "DT_VARIANT"}), "variant is not supported"),
    ],
)
def test_a_known_op_in_an_unknown_form_is_reported_with_why(bad, cause, refusal):
    (line,) = reported(refusal(graph(X, bad)))
    assert line.startswith(f"{bad.op} (1 node, 'y'): ")
    assert cause in line


def test_a_function_is_typed_anew_for_each_call(convert):
    calls = call("a", "f", "x"), call("b", "f", "n")
    model = graph(X, placeholder("n", 3, dtype="DT_INT32"), *calls, unary("f", "Neg"))
    x, n = random(2, 2), np.int32([1, -2, 3])
    convert(model).check({"x": x, "n": n}, {"a": -x, "b": -n})


def test_a_function_called_as_an_op_gives_its_outputs_by_name(convert, refusal):
    pair = function("Pair", "x", [node("n", "Neg", "x")], {"same": "x", "negated": "n:y:0"})

    def picking(output):
        pick = function("pick", "x", [node("p", "Pair", "x")], {"y": f"p:{output}:0"})
        return graph(X, call("y", "pick", "x"), node("both", "Pair", "x"), pair, pick)

    x = random(2, 2)
    convert(picking("negated")).check({"x": x}, {"y": -x, "both": x, "both:1": -x})
    assert "node 'p' has no output 'other'" in refusal(picking("other"))


def test_a_loop_and_a_branch_run(convert, rewrite_checker):
    below = [const("limit", 100), node("less", "Less", "x", "limit:output:0")]
    model = graph(
        placeholder("x"),
        placeholder("flip", dtype="DT_BOOL"),
        node(
            "loop",
            "StatelessWhile",
            "x",
            cond=callee("below"),
            body=callee("square"),
            output_shapes={"list": {"shape": [shape()]}},
        ),
        node("y", "If", "flip", "loop", then_branch=callee("neg"), else_branch=callee("square")),
        function("below", "x", below, {"y": "less:z:0"}),
        unary("square", "Square"),
        unary("neg", "Neg"),
    )
    x = np.array(2, np.float32)
    rewrite_checker.expect_inputs_like([x, np.array(True)])
    converted = convert(model)
    for flip, y in ((True, -256), (False, 65536)):
        converted.check({"x": x, "flip": np.array(flip)}, {"y": np.float32(y)})


def forwarding(name, target):
    return function(name, "x", [call("next", target, "x")], {"y": "next:output:0"})


def branching(name, target):
    branch = node("next", "If", "x", "x", then_branch=callee(target), else_branch=callee(target))
    return function(name, "x", [branch], {"y": "next:output:0"})


@pytest.mark.parametrize(
    "parts, cause",
    [
        ([node("a", "Neg", "b"), node("b", "Neg", "a"), node("y", "Neg", "a")], "a cycle through"),
        ([node("a", "NoOp", "^a"), node("y", "Neg", "x", "^a")], "a cycle through node 'a'"),
        ([node("y", "Neg", "gone")], "node 'y' needs 'gone', which is not in the graph"),
        ([node("y", "Neg", "x:1")], "'x'"),
        ([call("y", "f", "x")], "function 'f' is not in the model's library"),
        ([call("y", "f", "x", "x"), unary("f", "Neg")], "does not fit"),
        ([call("y", "f", "x"), forwarding("f", "g"), forwarding("g", "f")], "'f' calls itself"),
        (
            [call("y", "0", "x"), *(branching(str(i), str(i + 1)) for i in range(500))],
            f"nested more than {DEEPEST_CALL} deep",
        ),
    ],
)
def test_a_malformed_graph_is_refused(parts, cause, refusal):
    assert cause in refusal(graph(X, *parts))


def test_calls_that_multiply_are_refused_before_they_are_written_out(refusal):
    def twice(level):
        calls = [call("a", str(level + 1), "x"), call("b", str(level + 1), "a:output:0")]
        return function(str(level), "x", calls, {"y": "b:output:0"})

    model = graph(X, call("y", "0", "x"), *map(twice, range(40)), unary("40", "Tanh"))
    assert "over 2,000,000 ops" in refusal(model)


def test_names_in_messages_are_inert_and_bounded(refusal):
    (line,) = reported(refusal(graph(X, node("\x1b]0;a\nb" + "c" * 9000, "\u202eOp\r", "x"))))
    assert line.isprintable()
    assert len(line) < 300


def test_tables_of_one_name_in_two_containers_are_two(convert):
    types = {"key_dtype": {"type": "DT_INT32"}, "value_dtype": {"type": "DT_FLOAT"}}
    parts = [placeholder("x", 1, dtype="DT_INT32"), const("keys", [0], np.int32), const("no", -1)]
    for name, value in (("a", 10), ("b", 100)):
        table = f"{name}/table"
        parts += [
            node(table, "HashTableV2", shared_name=b"t", container=name.encode(), **types),
            const(f"{name}/values", [value]),
            node(f"{name}/fill", "LookupTableImportV2", table, "keys", f"{name}/values"),
            node(name, "LookupTableFindV2", table, "x", "no"),
        ]
    convert(graph(*parts)).check(
        {"x": np.int32([0])}, {"a": np.float32([10]), "b": np.float32([100])}
    )
