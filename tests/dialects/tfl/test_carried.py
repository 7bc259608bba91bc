"""Shape rules and kernels of the builtins that we only carry through, against LiteRT's."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.formats.tflite.files import File, read, run, through_text
from tests.harness import assert_close, body_of, interpret, random
from tflower.ir.sizes import compatible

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
