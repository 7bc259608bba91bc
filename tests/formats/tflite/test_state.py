"""Files whose results depend on earlier calls."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.formats.tflite.files import (
    File,
    check,
    optimized,
    read,
    run,
    scaled,
    through_text,
    unpacked,
)
from tests.harness import random, to_bytes
from tflower import Error

TANH = schema.ActivationFunctionType.TANH


def calls(*shape):
    return [[random(*shape)] for _ in range(3)]


def state(graph, *shape):
    return graph.tensor(list(shape), isVariable=True)


def weights(graph, *shapes):
    return [graph.constant(random(*shape)) for shape in shapes]


def rnn_cell(graph):
    return [*weights(graph, (3, 2), (3, 3), (3,)), state(graph, 1, 3)]


def lstm_cell(graph, projection=(-1, -1)):
    matrices = weights(graph, *[(3, 2)] * 4, *[(3, 3)] * 4)
    return [*matrices, -1, -1, -1, *weights(graph, *[(3,)] * 4), *projection]


def states(graph, count):
    return [state(graph, 1, 3) for _ in range(count)]


LAYERS = {
    "RNN": ([1, 2], rnn_cell, schema.RNNOptionsT(TANH)),
    "UNIDIRECTIONAL_SEQUENCE_RNN": ([1, 4, 2], rnn_cell, schema.SequenceRNNOptionsT(False, TANH)),
    "BIDIRECTIONAL_SEQUENCE_RNN": (
        [1, 4, 2],
        lambda g: [*rnn_cell(g), *rnn_cell(g), -1, -1, -1],
        schema.BidirectionalSequenceRNNOptionsT(False, TANH, True),
    ),
    "SVDF": (
        [1, 2],
        lambda g: [*weights(g, (4, 2), (4, 3)), -1, state(g, 1, 12)],
        schema.SVDFOptionsT(2),
    ),
    "LSTM": ([1, 2], lambda g: lstm_cell(g) + states(g, 2), schema.LSTMOptionsT(TANH, 0.5)),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": (
        [4, 1, 2],
        lambda g: lstm_cell(g) + states(g, 2) + [-1] * 4,
        schema.UnidirectionalSequenceLSTMOptionsT(TANH, timeMajor=True),
    ),
    "BIDIRECTIONAL_SEQUENCE_LSTM": (
        [4, 1, 2],
        lambda g: lstm_cell(g) + lstm_cell(g) + states(g, 4) + [-1] * 9,
        schema.BidirectionalSequenceLSTMOptionsT(TANH, mergeOutputs=True),
    ),
}


@pytest.mark.parametrize("name", LAYERS)
def test_recurrent_layers_keep_their_state_and_give_the_inferred_shape(tmp_path, name):
    shape, cell, options = LAYERS[name]
    graph = File().graph()
    y = graph.op(name, [graph.input(shape), *cell(graph)], None, options)
    sizes = graph.op("SHAPE", [y], [graph.tensor(None, "INT32")], schema.ShapeOptionsT(2))
    check(graph.give(y, sizes), tmp_path, *calls(*shape))


def test_the_basic_lstm_shares_its_code_with_the_full_one(tmp_path):
    graph = File().graph()
    x, activation = graph.input([1, 2]), state(graph, 1, 3)
    inputs = [x, activation, *weights(graph, (12, 5), (12,)), state(graph, 1, 3)]
    outputs = [graph.tensor() for _ in range(4)]
    graph.op("LSTM", inputs, outputs, schema.LSTMOptionsT(TANH, kernelType=1), version=2)
    check(graph.give(*outputs[:2]), tmp_path, *calls(1, 2))


def test_a_zero_projection_bias_can_be_left_out(tmp_path):
    graph = File().graph()
    projection = graph.constant(random(3, 3)), graph.constant(np.zeros(3, np.float32))
    inputs = [graph.input([1, 2]), *lstm_cell(graph, projection), *states(graph, 2)]
    file = graph.give(graph.op("LSTM", inputs, None, schema.LSTMOptionsT(TANH)))
    written, steps = optimized(file.pack(), tmp_path, ["canonicalize"]), calls(1, 2)
    assert unpacked(written).subgraphs[0].operators[0].inputs[17] == -1
    np.testing.assert_array_equal(run(written, *steps), run(file.pack(), *steps))


def test_updates_and_reads_of_a_variable_tensor_are_not_merged_folded_or_dropped(tmp_path):
    graph = File().graph()
    x, cell, options = graph.input([1, 2]), rnn_cell(graph), schema.RNNOptionsT(TANH)
    twin = [*cell[:-1], state(graph, 1, 3)]
    before = graph.op("ROUND", [cell[-1]])
    graph.op("RNN", [x, *cell], None, options)
    outputs = [graph.op("RNN", [x, *operands], None, options) for operands in (cell, twin)]
    check(graph.give(before, graph.op("ROUND", [cell[-1]]), *outputs), tmp_path, *calls(1, 2))


def test_an_op_that_overwrites_a_variable_tensor_is_refused(tmp_path):
    graph = File().graph()
    total = state(graph, 2)
    file = graph.give(graph.op("ADD", [graph.input([2]), total], [total]))
    with pytest.raises(Error, match="its result is a variable"):
        read(file.pack(), tmp_path)


@pytest.mark.parametrize("count", [5, 12])
def test_intermediates_keep_their_scales(tmp_path, count):
    graph = File().graph()
    inputs = [graph.input([1, 2]), *lstm_cell(graph), *states(graph, 2)]
    inner = [graph.tensor([0], "INT16", quantization=scaled([n + 1])) for n in range(count)]
    file = graph.give(graph.op("LSTM", inputs, None, schema.LSTMOptionsT(), intermediates=inner))
    (written,) = unpacked(through_text(file.pack(), tmp_path)).subgraphs
    kept = [written.tensors[index] for index in written.operators[0].intermediates]
    assert [(t.name.decode(), *t.quantization.scale) for t in kept] == [
        (f"t{index}", n + 1) for n, index in enumerate(inner)
    ]


def handle(graph, name="total"):
    options = schema.VarHandleOptionsT(sharedName=name)
    return graph.op("VAR_HANDLE", [], [graph.tensor([], "RESOURCE")], options)


def test_resource_variables_and_their_initializer(tmp_path):
    file = File()
    main, start = file.graph(), file.graph()
    start.op("ASSIGN_VARIABLE", [handle(start), start.constant(random(2))], [])
    main.op("CALL_ONCE", [], [], schema.CallOnceOptionsT(start.index))
    x, total = main.input([2]), handle(main)
    before = main.op("READ_VARIABLE", [total])
    main.op("ASSIGN_VARIABLE", [total, main.op("ADD", [before, x])], [])
    check(main.give(before, main.op("READ_VARIABLE", [total])), tmp_path, *calls(2))


def test_hash_tables(tmp_path):
    def table(graph):
        options = schema.HashtableOptionsT(7, schema.TensorType.INT64, schema.TensorType.STRING)
        return graph.op("HASHTABLE", [], [graph.tensor([1], "RESOURCE")], options)

    def word(graph, letter):
        return graph.tensor(
            [1], "STRING", buffer=file.buffer(np.int32([1, 12, 13]).tobytes() + letter)
        )

    file = File()
    main, start = file.graph(), file.graph()
    start.op(
        "HASHTABLE_IMPORT", [table(start), start.constant(np.int64([5])), word(start, b"a")], []
    )
    main.op("CALL_ONCE", [], [], schema.CallOnceOptionsT(start.index))
    inputs = [table(main), main.input([2], "INT64"), word(main, b"?")]
    found = main.op("HASHTABLE_FIND", inputs, [main.tensor(None, "STRING")])
    size = main.op("HASHTABLE_SIZE", inputs[:1], [main.tensor(None, "INT64")])
    check(main.give(found, size), tmp_path, [np.int64([4, 5])])
    assert run(to_bytes(read(file.pack(), tmp_path)), [np.int64([4, 5])])[0].tolist() == [
        b"?",
        b"a",
    ]


@pytest.mark.parametrize("name", ["RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"])
def test_random_ops_keep_their_seeds_and_are_not_merged(tmp_path, name):
    graph = File().graph()
    shape, seeds = graph.constant([3]), schema.RandomOptionsT(2**40, 5)
    file = graph.give(*(graph.op(name, [shape], None, seeds) for _ in range(2)))
    check(file, tmp_path, [], [])
    assert len(unpacked(optimized(file.pack(), tmp_path)).subgraphs[0].operators) == 2


def test_state_that_is_an_input_is_read_before_and_after_its_update(tmp_path):
    graph = File().graph()
    x, memory = graph.input([1, 2]), graph.input([1, 3], isVariable=True)
    shape = graph.constant([1, 3])
    before, size = graph.op("RESHAPE", [memory, shape]), graph.op("ABS", [memory])
    cell = [*weights(graph, (3, 2), (3, 3), (3,)), memory]
    y = graph.op("RNN", [x, *cell], options=schema.RNNOptionsT(TANH))
    changes = graph.op("SUB", [y, before]), graph.op("SUB", [graph.op("ABS", [memory]), size])
    check(graph.give(*changes), tmp_path, [random(1, 2), random(1, 3)])
