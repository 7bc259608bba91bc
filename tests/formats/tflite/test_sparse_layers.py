"""A dense layer with sparse weights has op version 8, by which XNNPACK knows to leave it alone."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.formats.tflite.files import File, check, optimized, scaled, unpacked
from tests.harness import random

BLOCK = 16


def sparse_layer(dtype, **options):
    """Two rows, each of which has one of its two blocks."""
    graph = File().graph()
    rows, block = (schema.DimensionMetadataT(schema.DimensionType.DENSE, n) for n in (2, BLOCK))
    blocks = schema.DimensionMetadataT(schema.DimensionType.SPARSE_CSR, 0)
    blocks.arraySegmentsType, blocks.arraySegments = 1, schema.Int32VectorT([0, 1, 2])
    blocks.arrayIndicesType, blocks.arrayIndices = 1, schema.Int32VectorT([1, 0])
    if dtype is np.int8:
        fields = {"quantization": scaled([0.1])}
        sparsity = schema.SparsityParametersT([0, 1, 2], [1], [rows, blocks, block])
    else:
        fields, sparsity = {}, schema.SparsityParametersT([0, 1], None, [rows, blocks])
    values = np.arange(1, 1 + 2 * (BLOCK if fields else 1), dtype=dtype)
    buffer = graph.file.buffer(values.tobytes())
    kind = values.dtype.name.upper()
    weights = graph.tensor([2, 2 * BLOCK], kind, buffer=buffer, sparsity=sparsity, **fields)
    operands = [graph.input([3, 2 * BLOCK]), weights, graph.constant(random(2))]
    table = schema.FullyConnectedOptionsT(**options)
    product = graph.op("FULLY_CONNECTED", operands, [graph.tensor([3, 2])], table, version=8)
    return graph.give(graph.op("RELU", [product], [graph.tensor([3, 2])]))


@pytest.mark.parametrize(
    ("dtype", "options"), [(np.float32, {}), (np.int8, {"asymmetricQuantizeInputs": True})]
)
def test_the_version_outlasts_optimisation(tmp_path, dtype, options):
    file = sparse_layer(dtype, **options)
    check(file, tmp_path, [random(3, 2 * BLOCK)])
    layer, *_ = unpacked(optimized(file.pack(), tmp_path)).operatorCodes
    assert (layer.builtinCode, layer.version) == (schema.BuiltinOperator.FULLY_CONNECTED, 8)
