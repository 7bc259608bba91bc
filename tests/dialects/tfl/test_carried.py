"""Shape rules and kernels of the builtins that we only carry through, against LiteRT's."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.formats.tflite.files import File, optimized, read, run, scaled, through_text
from tests.harness import assert_close, body_of, interpret, random
from tflower.ir.sizes import compatible
from tflower.pipelines import REOPTIMIZE

COMPLEX = (random(3) + 1j * random(3)).astype(np.complex64)
WINDOW = [np.int64([2, 1]), np.int64([1, 1]), np.int64([1, 1])]
# The operands, the result types, the options, and whether we have a kernel.
CASES = {
    "REAL": ([COMPLEX], "FLOAT32", None, True),
    "IMAG": ([COMPLEX], "FLOAT32", None, True),
    "COMPLEX_ABS": ([COMPLEX], "FLOAT32", None, True),
    "EMBEDDING_LOOKUP": ([np.int32([2, 0]), random(3, 4, 2)], "FLOAT32", None, True),
    "FAKE_QUANT": ([random(50)], "FLOAT32", schema.FakeQuantOptionsT(-0.7, 1.1, 4), True),
    "RFFT2D": ([random(3, 5, 6), np.int32([4, 8])], "COMPLEX64", None, False),
    "DILATE": ([random(3, 1), np.int32([2, 3]), np.float32(1)], "FLOAT32", None, False),
    "MULTINOMIAL": ([random(2, 3), np.int32(4)], "INT32", schema.RandomOptionsT(1, 2), False),
    "HASHTABLE_LOOKUP": (
        [np.int32([7]), np.int32([1, 7]), random(2, 3)],
        "FLOAT32 UINT8",
        None,
        False,
    ),
    "LSH_PROJECTION": (
        [random(3, 2), np.int32([4, 5])],
        "INT32",
        schema.LSHProjectionOptionsT(1),
        False,
    ),
    "REDUCE_WINDOW": (
        [random(3, 2), np.float32(0), *WINDOW],
        "FLOAT32",
        schema.ReduceWindowOptionsT(1),
        False,
    ),
    "STABLEHLO_ADD": ([random(2, 3), random(2, 3)], "FLOAT32", None, False),
    "STABLEHLO_PAD": (
        [random(3), np.float32(1)],
        "FLOAT32",
        schema.StablehloPadOptionsT([1], [2], [1]),
        False,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_litert_agrees(tmp_path, name):
    operands, kinds, options, has_kernel = CASES[name]
    graph = File().graph()
    outputs = [graph.tensor(None, kind) for kind in kinds.split()]
    graph.op(name, list(map(graph.constant, operands)), outputs, options)
    content = graph.give(*outputs).pack()
    expected, module = run(content, []), read(content, tmp_path)
    for got, wanted in zip(run(through_text(content, tmp_path), []), expected, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)
    for value, wanted in zip(body_of(module).yielded, expected, strict=False):
        assert compatible(value.shape, wanted.shape)
    if has_kernel:
        assert_close(interpret(module)[0], expected[0])


@pytest.mark.parametrize(
    ("dtype", "quantization"), [(np.int32, None), (np.float64, None), (np.int16, scaled([0.5]))]
)
def test_rows_of_any_type_are_looked_up(tmp_path, dtype, quantization):
    graph, table = File().graph(), np.arange(12, dtype=dtype).reshape(4, 3)
    operands = [graph.input([2], "INT32"), graph.constant(table, quantization=quantization)]
    rows = graph.tensor([2, 3], table.dtype.name.upper(), quantization=quantization)
    file = graph.give(graph.op("EMBEDDING_LOOKUP", operands, [rows]))
    written = optimized(file.pack(), tmp_path, REOPTIMIZE)
    for got in run(written, [np.int32([3, 1])]):
        assert_close(got, table[[3, 1]])


def test_halves_are_quantized(tmp_path):
    graph = File().graph()
    levels = graph.tensor([3], "INT8", quantization=scaled([0.5]))
    graph.op("QUANTIZE", [graph.input([3], "FLOAT16")], [levels])
    file = graph.give(graph.op("DEQUANTIZE", [levels], [graph.tensor([3])], version=2))
    content = file.pack()
    for written in (through_text(content, tmp_path), optimized(content, tmp_path, REOPTIMIZE)):
        for got in run(written, [np.float16([0.4, -3, 100])]):
            assert_close(got, np.float32([0.5, -3, 63.5]))
