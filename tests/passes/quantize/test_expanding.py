"""Quantizing `.tflite` files, whose weights may be stored in fewer bits already."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import tflower
from tests.formats.tflite.files import File, read, run, scaled, unpacked
from tests.harness import LiteRT, random, to_bytes
from tests.harness.quantizing import relative_error
from tflower import Error
from tflower.passes.quantize.expanding import expand_weights

MODES = ["float16", "dynamic", "weight-only-int8", "weight-only-int4"]
TANH = schema.ActivationFunctionType.TANH


def converted(content, folder, mode, **options):
    source, target = folder / "in.tflite", folder / "out.tflite"
    source.write_bytes(content)
    tflower.convert(source, target, quantize=mode, **options)
    return target.read_bytes()


def expanded(content, folder):
    module = read(content, folder)
    assert expand_weights(module)
    module.verify()
    return to_bytes(module)


def types_of(content):
    names = {number: name for name, number in vars(schema.TensorType).items() if name.isupper()}
    return {names[t.type] for graph in unpacked(content).subgraphs for t in graph.tensors}


def dense(graph, x, weights, **fields):
    options = schema.FullyConnectedOptionsT()
    return graph.op("FULLY_CONNECTED", [x, weights, -1], [graph.tensor(**fields)], options)


def levels(graph, *shape, dtype=np.int8, **parameters):
    values = random(*shape, dtype=np.int8, low=-127, high=128).view(dtype)
    return graph.constant(values, quantization=scaled(**parameters))


def dequantized(graph, x):
    return graph.op("DEQUANTIZE", [x], [graph.tensor([8, 32])])


def nibbles(graph, parameters):
    data = graph.file.buffer(random(128, dtype=np.uint8, high=256).tobytes())
    return graph.tensor([8, 32], "INT4", buffer=data, quantization=parameters)


def blockwise(graph):
    scales = graph.constant(np.float16([[0.5], [0.25]] * 4))
    blocks = schema.BlockwiseQuantizationT(scales, -1, 32)
    kind = schema.QuantizationDetails.BlockwiseQuantization
    return nibbles(graph, schema.QuantizationParametersT(detailsType=kind, details=blocks))


def sparse(graph, dtype=np.float32, block=4, indices=(0, 7, 3, 1, 2), **fields):
    """With five blocks of a row each."""
    rows, within = (schema.DimensionMetadataT(schema.DimensionType.DENSE, n) for n in (8, block))
    columns = schema.DimensionMetadataT(schema.DimensionType.SPARSE_CSR, 0)
    columns.arraySegmentsType = columns.arrayIndicesType = schema.SparseIndexVector.Int32Vector
    columns.arraySegments = schema.Int32VectorT([0, 2, 2, 3, 3, 3, 3, 3, 5])
    columns.arrayIndices = schema.Int32VectorT(list(indices))
    layout = schema.SparsityParametersT([0, 1], None, [rows, columns])
    if block > 1:
        layout = schema.SparsityParametersT([0, 1, 2], [1], [rows, columns, within])
    data = graph.file.buffer((20 * random(5 * block)).astype(dtype).tobytes())
    return graph.tensor(
        [8, 32], np.dtype(dtype).name.upper(), buffer=data, sparsity=layout, **fields
    )


def densified(graph, x, kind="FLOAT32", **fields):
    return graph.op("DENSIFY", [x], [graph.tensor([8, 32], kind, **fields)])


STEPS = [0.1 * n for n in range(1, 9)]
EXACT = {
    "float16": lambda g: dequantized(g, g.constant(random(8, 32).astype(np.float16))),
    "int8": lambda g: dequantized(g, levels(g, 8, 32, scales=[0.1], zero_points=[7])),
    "uint8": lambda g: dequantized(
        g, levels(g, 8, 32, dtype=np.uint8, scales=[0.1], zero_points=[120])
    ),
    "columns": lambda g: dequantized(g, levels(g, 8, 32, scales=STEPS * 4, quantizedDimension=1)),
    "int4": lambda g: dequantized(g, nibbles(g, scaled(STEPS))),
    "sparse": lambda g: densified(g, sparse(g, block=1)),
    "sparse blocks": lambda g: densified(g, sparse(g)),
    "sparse kernel": sparse,
    "sparse float16": lambda g: dequantized(g, densified(g, sparse(g, np.float16), "FLOAT16")),
}
HYBRID = {
    "hybrid": lambda g: levels(g, 8, 32, scales=STEPS),
    "old hybrid": lambda g: levels(g, 8, 32, dtype=np.uint8, scales=[0.1]),
    "hybrid int4": lambda g: nibbles(g, scaled(STEPS)),
    "blockwise": blockwise,
}


def with_weights(make):
    graph = File().graph()
    return graph.give(dense(graph, graph.input([4, 32]), make(graph))).pack()


@pytest.mark.parametrize("name", EXACT | HYBRID)
def test_weights_become_plain_floats(tmp_path, name):
    content, call = with_weights((EXACT | HYBRID)[name]), [random(4, 32)]
    plain = expanded(content, tmp_path)
    assert LiteRT(plain).ops == ["FULLY_CONNECTED"]
    assert types_of(plain) == {"FLOAT32"}
    assert unpacked(plain).operatorCodes[0].version == 1
    error = relative_error(run(plain, call), run(content, call))
    assert error < (1e-6 if name in EXACT else 0.01)


@pytest.mark.parametrize(("name", "warns"), [("int8", True), ("float16", True), ("sparse", False)])
def test_rounding_twice_gets_a_warning(tmp_path, caplog, name, warns):
    content = converted(with_weights(EXACT[name]), tmp_path, "weight-only-int4")
    assert "INT4" in types_of(content)
    assert ("already rounded to" in caplog.text) == warns


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda g: levels(g, 8, 32, scales=[0.1], zero_points=[3]), "has a zero point"),
        (lambda g: levels(g, 8, 32, scales=STEPS[:3]), "scales"),
        (lambda g: densified(g, sparse(g, indices=[0, 8, 3, 1, 2])), "sparse layout"),
        (lambda g: densified(g, sparse(g, indices=[0, 1])), "sparse layout"),
    ],
)
def test_weights_without_a_clear_meaning_are_refused(tmp_path, make, problem):
    with pytest.raises(Error, match=problem):
        converted(with_weights(make), tmp_path, "float16")


def test_a_model_that_computes_in_integers_is_refused(tmp_path):
    graph = File().graph()
    x, y = (graph.tensor([4], "INT8", quantization=scaled([0.1]), name=name) for name in "xy")
    total = graph.op("ADD", [graph.op("QUANTIZE", [graph.input([4])], [x]), x], [y])
    with pytest.raises(Error, match=r"node 'y' \(ADD\): the model already computes in integers"):
        converted(graph.give(graph.op("DEQUANTIZE", [total])).pack(), tmp_path, "dynamic")


def test_trained_ranges_stay(tmp_path, caplog):
    graph = File().graph()
    steps = graph.tensor([4, 32], "INT8", quantization=scaled([0.1]))
    x = graph.op("DEQUANTIZE", [graph.op("QUANTIZE", [graph.input([4, 32])], [steps])])
    content = graph.give(dense(graph, x, EXACT["columns"](graph))).pack()
    assert LiteRT(expanded(content, tmp_path)).ops == ["QUANTIZE", "DEQUANTIZE", "FULLY_CONNECTED"]
    assert not caplog.text


def described():
    """A table, and then two layers."""
    graph = File().graph("network")
    ranged = {"quantization": schema.QuantizationParametersT([-9.0], [9.0])}
    positions = graph.input([4], "INT32", name="words")
    table = graph.constant(random(40, 128), name="table", **ranged)
    rows = graph.op("GATHER", [table, positions], [graph.tensor(name="rows", **ranged)])
    weights = [graph.constant(random(128, 128), name=name) for name in ("first", "second")]
    relu = schema.FullyConnectedOptionsT(schema.ActivationFunctionType.RELU)
    inputs = [rows, weights[0], graph.constant(random(128), name="bias")]
    hidden = graph.op("FULLY_CONNECTED", inputs, [graph.tensor(name="hidden")], relu)
    scores = dense(graph, hidden, weights[1], name="scores", **ranged)
    graph.sign("classify", {"text": positions}, {"logits": scores})
    file = graph.give(scores)
    file.model.description = "Made by hand"
    for name in ("mine", "min_runtime_version", "CONVERSION_METADATA", "reduced_precision_support"):
        file.metadata(name, b"1.5.0")
    return file.pack()


@pytest.mark.parametrize("mode", MODES)
def test_a_file_keeps_what_is_still_true(tmp_path, mode):
    content = described()
    result = converted(content, tmp_path, mode)
    model, runner = unpacked(result), LiteRT(result).interpreters[1]
    assert runner.get_signature_list() == {"classify": {"inputs": ["text"], "outputs": ["logits"]}}
    assert (model.description, [entry.name for entry in model.metadata]) == (
        b"Made by hand",
        [b"mine"],
    )
    tensors = {t.name: t for t in model.subgraphs[0].tensors}
    for old in unpacked(content).subgraphs[0].tensors:
        new = tensors[old.name]
        assert bool(new.buffer) == bool(old.buffer)
        assert new.buffer or new.type == old.type
        assert new.quantization is None or new.quantization.min is None
    (producer,) = (
        name
        for name, op in zip(LiteRT(result).ops, model.subgraphs[0].operators, strict=True)
        if model.subgraphs[0].tensors[op.outputs[0]].name == b"hidden"
    )
    assert producer == ("RELU" if mode.endswith("int4") else "FULLY_CONNECTED")


@pytest.mark.parametrize("mode", MODES)
def test_our_own_files_expand(tmp_path, mode):
    small, call = converted(described(), tmp_path, mode), [np.int32([0, 39, 5, 7])]
    plain = expanded(small, tmp_path)
    assert types_of(plain) == {"FLOAT32", "INT32"}
    assert relative_error(run(plain, call), run(small, call)) < 0.02


def test_equal_zero_points_are_stored_once(tmp_path):
    content = converted(described(), tmp_path, "dynamic")
    assert content.count(np.int32(128).tobytes() + bytes(8 * 128)) == 1


def weights(graph, *shapes):
    return [graph.constant(random(*shape) / 12) for shape in shapes]


def states(graph, *sizes):
    return [graph.tensor([2, size], isVariable=True) for size in sizes]


def rnn_cell(graph):
    return weights(graph, (32, 24), (32, 32), (32,)) + states(graph, 32)


def lstm_cell(graph, has_peepholes=False, outputs=32):
    matrices = weights(graph, *[(32, 24)] * 4, *[(32, outputs)] * 4)
    peepholes = weights(graph, *[(32,)] * 3) if has_peepholes else [-1] * 3
    projection = [-1, -1] if outputs == 32 else weights(graph, (outputs, 32), (outputs,))
    return matrices + peepholes + weights(graph, *[(32,)] * 4) + projection


SEQUENCE = schema.UnidirectionalSequenceLSTMOptionsT(TANH)
RECURRENT = {
    "RNN": (2, rnn_cell, schema.RNNOptionsT(TANH)),
    "UNIDIRECTIONAL_SEQUENCE_RNN": (3, rnn_cell, schema.SequenceRNNOptionsT(False, TANH)),
    "BIDIRECTIONAL_SEQUENCE_RNN": (
        3,
        lambda g: [*rnn_cell(g), *rnn_cell(g), -1, -1, -1],
        schema.BidirectionalSequenceRNNOptionsT(False, TANH, True),
    ),
    "SVDF": (
        2,
        lambda g: [*weights(g, (32, 24), (32, 16)), -1, *states(g, 512)],
        schema.SVDFOptionsT(2),
    ),
    "LSTM": (2, lambda g: lstm_cell(g) + states(g, 32, 32), schema.LSTMOptionsT(TANH)),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": (3, lambda g: lstm_cell(g) + states(g, 32, 32), SEQUENCE),
    "UNIDIRECTIONAL_SEQUENCE_LSTM projected": (
        3,
        lambda g: lstm_cell(g, outputs=16) + states(g, 16, 32),
        SEQUENCE,
    ),
    "UNIDIRECTIONAL_SEQUENCE_LSTM peepholes": (
        3,
        lambda g: lstm_cell(g, has_peepholes=True) + states(g, 32, 32),
        SEQUENCE,
    ),
    "BIDIRECTIONAL_SEQUENCE_LSTM": (
        3,
        lambda g: lstm_cell(g) + lstm_cell(g) + states(g, *[32] * 4) + [-1] * 9,
        schema.BidirectionalSequenceLSTMOptionsT(TANH, mergeOutputs=True, timeMajor=False),
    ),
}


@pytest.mark.parametrize("name", RECURRENT)
@pytest.mark.parametrize(("mode", "error"), list(zip(MODES, [1e-3, 0.03, 0.02, 0.25], strict=True)))
def test_recurrent_ops(tmp_path, name, mode, error):
    rank, cell, options = RECURRENT[name]
    graph, shape = File().graph(), [2, 5, 24] if rank == 3 else [2, 24]
    y = graph.op(name.split()[0], [graph.input(shape), *cell(graph)], options=options)
    content, calls = graph.give(y).pack(), [[random(*shape) / 2] for _ in range(3)]
    small = converted(content, tmp_path, mode)
    assert len(small) < 0.75 * len(content)
    assert ("DEQUANTIZE" in LiteRT(small).ops) == (mode != "dynamic" or "peepholes" in name)
    expected = run(content, *calls)
    assert relative_error(run(small, *calls), expected) < error
    assert relative_error(run(expanded(small, tmp_path), *calls), expected) < error
