"""A damaged file gives a short error."""

import contextlib
import struct

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.formats.tflite.files import File, read, scaled
from tests.harness import random, to_bytes
from tflower import Error


def sample():
    file = File()
    graph, branch = file.graph("main"), file.graph("branch")
    x = graph.input([1, 2])
    weights = graph.constant(np.int8([[1, 2], [3, 4]]), quantization=scaled([0.5, 1]))
    y = graph.op("FULLY_CONNECTED", [x, weights, -1], None, schema.FullyConnectedOptionsT(1))
    z = graph.op("IF", [graph.constant(np.True_), y], None, schema.IfOptionsT(1, 1))
    branch.give(branch.op("SQUEEZE", [branch.input([1, 2])], None, schema.SqueezeOptionsT([0])))
    graph.sign("run", {"x": x}, {"z": z})
    file.metadata("note", random(2).tobytes())
    return graph.give(z)


def operator(model):
    return model.subgraphs[0].operators[0]


def weights(model):
    return model.subgraphs[0].tensors[1]


@pytest.mark.parametrize(
    ("part", "field", "value", "problem"),
    [
        (lambda m: m, "version", 2, "schema version 2"),
        (lambda m: m, "subgraphs", [], "subgraph 0, but has 0"),
        (operator, "opcodeIndex", 9, "operator code 9"),
        (operator, "inputs", [0, 99, -1], "tensor 99"),
        (operator, "inputs", [0, -2, -1], "tensor -2"),
        (operator, "inputs", [2, 1, -1], "'t2' is used before it is written"),
        (operator, "inputs", [-1, 1, -1], "lacks its input 0"),
        (operator, "inputs", [0], "has 1 inputs"),
        (operator, "outputs", [1], "writes to the constant 't1'"),
        (lambda m: operator(m).builtinOptions, "fusedActivationFunction", 77, "unknown value 77"),
        (lambda m: m.operatorCodes[0], "builtinCode", 9999, "unknown builtin op 9999"),
        (
            lambda m: m.subgraphs[0].operators[1].builtinOptions,
            "elseSubgraphIndex",
            5,
            "subgraph 5",
        ),
        (weights, "buffer", 99, "buffer 99"),
        (weights, "type", 100, "unknown type 100"),
        (weights, "shape", [2, 3], "cannot have 4 bytes"),
        (weights, "shape", [-4], "has the shape"),
        (weights, "type", schema.TensorType.STRING, "does not hold the 4 strings"),
        (weights, "externalBuffer", 1, "kept in another file"),
        (lambda m: m.signatureDefs[0].inputs[0], "tensorIndex", 2, "'x' is no input"),
        (lambda m: m.signatureDefs[0], "subgraphIndex", 2, "subgraph 2"),
        (lambda m: m.metadata[0], "buffer", 99, "buffer 99"),
    ],
)
def test_a_wrong_field_is_named(tmp_path, part, field, value, problem):
    file = sample()
    setattr(part(file.model), field, value)
    with pytest.raises(Error, match=problem):
        read(file.pack(), tmp_path)


def test_a_buffer_past_the_end_is_refused(tmp_path):
    file = sample()
    file.model.buffers[1] = schema.BufferT(None, 1 << 40, 4)
    with pytest.raises(Error, match="a part of it ends at 1,099,511,627,780"):
        read(file.pack(), tmp_path)


def test_a_truncated_file_is_refused(tmp_path):
    content = sample().pack()
    for length in range(0, len(content) - 4, 3):
        with pytest.raises(Error, match=r"truncated|not a \.tflite file"):
            read(content[:length], tmp_path)


def test_any_changed_byte_gives_a_module_or_an_error(tmp_path):
    content = sample().pack()
    for index in range(len(content)):
        for byte in (content[index] ^ 1, 0xFF):
            with contextlib.suppress(Error):
                to_bytes(read(content[:index] + bytes([byte]) + content[index + 1 :], tmp_path))


def test_tables_that_share_their_parts_cannot_make_reading_quadratic(tmp_path):
    file, count = File(), 3000
    crowded = file.graph()
    for _ in range(count):
        crowded.tensor()
        file.graph()
    content = bytearray(file.pack())
    table = schema.Model.GetRootAs(content)._tab
    start = table.Vector(table.Offset(8))
    for place in range(start, start + 4 * count, 4):
        struct.pack_into("<I", content, place, table.Indirect(start) - place)
    with pytest.raises(Error, match="over and over"):
        read(content, tmp_path)
