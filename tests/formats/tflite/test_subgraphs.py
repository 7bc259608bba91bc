"""Subgraphs as functions and regions, and signatures."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.formats.tflite.files import File, check, read, through_text, unpacked
from tests.harness import LiteRT, body_of, ops_of, random
from tflower import Error
from tflower.dialects import func


def names(model):
    return [graph.name.decode() for graph in model.subgraphs]


def growing_loop(file, main, uses=1):
    """Doubles the length of a vector until it is 8, though the file says that it stays 2."""
    body, condition = file.graph("body"), file.graph("condition")
    x = body.input([2])
    body.give(body.op("CONCATENATION", [x, x], [body.tensor([2])]))
    sizes = condition.tensor([1], "INT32")
    condition.op("SHAPE", [condition.input([2])], [sizes], schema.ShapeOptionsT(2))
    condition.give(
        condition.op("LESS", [sizes, condition.constant(8)], [condition.tensor([1], "BOOL")])
    )
    options = schema.WhileOptionsT(condition.index, body.index)
    return main.give(*(main.op("WHILE", [main.input([2])], None, options) for _ in range(uses)))


def test_a_loop_is_widened_to_the_shapes_that_its_body_gives(tmp_path):
    file = File()
    growing_loop(file, file.graph("main"))
    assert names(check(file, tmp_path, [random(2)])) == ["main", "body", "condition"]
    module = read(file.pack(), tmp_path)
    assert list(func.functions(module)) == ["main"]
    assert str(body_of(module).yielded[0].type) == "tensor<?xf32>"


def test_a_subgraph_that_two_loops_share_is_written_once(tmp_path):
    file = File()
    growing_loop(file, file.graph("main"), uses=2)
    assert len(check(file, tmp_path, [random(2), random(2)]).subgraphs) == 3


def test_branches_take_their_inputs_from_outside(tmp_path):
    file = File()
    main, otherwise, then = map(file.graph, ("main", "else", "then"))
    for graph, name in ((then, "SUB"), (otherwise, "DIV")):
        x, k = graph.input([2]), graph.input([2])
        graph.give(graph.op(name, [k, x]), graph.op("MUL", [k, k]))
    inputs = [main.input([], "BOOL"), main.input([2]), main.constant(np.float32([2, 4]))]
    outputs = [main.tensor(), main.tensor()]
    main.op("IF", inputs, outputs, schema.IfOptionsT(then.index, otherwise.index))
    calls = [[np.array(choice), random(2)] for choice in (True, False, True)]
    model = check(main.give(*outputs), tmp_path, *calls)
    assert names(model) == ["main", "else", "then"]
    assert [len(graph.inputs) for graph in model.subgraphs] == [2, 2, 2]


def test_a_composite_refers_to_a_function_that_takes_the_real_shapes(tmp_path):
    file = File()
    main, inner = file.graph("main"), file.graph("parts")
    inner.give(inner.op("NEG", [inner.input([9])], [inner.tensor([9])]))
    options = schema.StableHLOCompositeOptionsT(
        "my.op", inner.index, [0, 0, 1, 0, 36, 1], version=3
    )
    y = main.op("STABLEHLO_COMPOSITE", [main.input([2, 3])], [main.tensor([9])], options)
    kept = check(main.give(y), tmp_path, [random(2, 3)]).subgraphs[0].operators[0].builtinOptions2
    assert (kept.name, kept.decompositionSubgraphIndex, kept.version) == (b"my.op", 1, 3)
    module = read(file.pack(), tmp_path)
    assert [entry.attrs["sym_name"] for entry in func.entries(module)] == ["main"]
    assert body_of(module).yielded[0].shape == (2, 3)


def test_a_case_refers_to_several_functions(tmp_path):
    file = File()
    main, *branches = (file.graph() for _ in range(3))
    for graph, name in zip(branches, ("NEG", "EXP"), strict=True):
        graph.give(graph.op(name, [graph.input([2])]))
    options = schema.StablehloCaseOptionsT([2, 1])
    y = main.op("STABLEHLO_CASE", [main.input([], "INT32"), main.input([2])], None, options)
    check(main.give(y), tmp_path, *([np.array(n, np.int32), random(2)] for n in (0, 1)))


def test_subgraphs_that_nothing_calls_keep_their_places_and_names(tmp_path):
    file = File()
    for name in ("twin", None, "twin"):
        graph = file.graph(name)
        graph.give(graph.op("ABS", [graph.input([2])]))
    model = check(file, tmp_path, [random(2)])
    assert (names(model), model.signatureDefs) == (["twin", "", "twin"], [])


def test_signatures_keep_their_order_and_their_own_names(tmp_path):
    file = File()
    first, second = file.graph(), file.graph()
    a, b = first.input([1], name="a:0"), first.input([1], name="b:0")
    difference = first.op("SUB", [a, b], [first.tensor(name="difference:0")])
    first.give(difference, a)
    second.give(second.op("ABS", [second.input([1])]))
    second.sign("z", {"x": 0}, {"y": 1})
    first.sign("reversed", {"b": b, "a": a}, {"out": difference})
    first.sign("other", {"b": a, "c": b}, {"same": a, "out": difference})

    def signatures(model):
        return [
            (s.signatureKey, s.subgraphIndex, m.name, graph.tensors[m.tensorIndex].name)
            for s in model.signatureDefs
            for graph in [model.subgraphs[s.subgraphIndex]]
            for m in s.inputs + s.outputs
        ]

    written = through_text(file.pack(), tmp_path)
    assert signatures(unpacked(written)) == signatures(unpacked(file.pack()))
    one, three = np.float32([1]), np.float32([3])
    LiteRT(written).check({"b": one, "a": three}, {"out": three - one}, "reversed")


def test_tensor_names_are_kept(tmp_path):
    graph = File().graph()
    x, halves = graph.input([2], name=""), [graph.tensor(name=n) for n in ("left", b"r\xff\n")]
    graph.op("SPLIT", [graph.constant(0, name="axis"), x], halves, schema.SplitOptionsT(2))
    model = check(
        graph.give(graph.op("SUB", halves, [graph.tensor(name="y")])), tmp_path, [random(2)]
    )
    assert [t.name for t in model.subgraphs[0].tensors] == [b"", b"axis", b"left", b"r\xff\n", b"y"]


def test_a_tensor_that_is_written_twice_has_its_latest_value(tmp_path):
    graph = File().graph()
    scratch = graph.op("NEG", [graph.input([2])])
    graph.op("CEIL", [graph.op("SIGN", [scratch])], [scratch])
    assert ops_of(read(graph.give(scratch).pack(), tmp_path))[-1].endswith("ceil")


def nest(depth, uses):
    """Each subgraph branches to the next, `uses` times."""
    file = File()
    for index in range(depth):
        graph = file.graph()
        truth = graph.input([], "BOOL")
        for _ in range(uses if index < depth - 1 else 0):
            graph.op("IF", [truth, truth], [], schema.IfOptionsT(index + 1, index + 1))
    return file


def test_a_cycle_of_subgraphs_is_refused(tmp_path):
    file = nest(3, uses=1)
    file.model.subgraphs[1].operators[0].builtinOptions.thenSubgraphIndex = 0
    with pytest.raises(Error, match="subgraph 0 calls itself"):
        read(file.pack(), tmp_path)


@pytest.mark.parametrize(("depth", "problem"), [(1000, "nested more than"), (30, "too large")])
def test_nesting_is_bounded(tmp_path, depth, problem):
    with pytest.raises(Error, match=problem):
        read(nest(depth, uses=2).pack(), tmp_path)
