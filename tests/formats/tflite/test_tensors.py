"""What a file says of its tensors survives reading, text and writing."""

import struct
import tracemalloc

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
from tests.harness import body_of, random, to_bytes
from tflower import Error
from tflower.dialects import tfl
from tflower.formats.tflite import read_tflite, write_tflite
from tflower.ir.dense import SMALL


def named(model, name):
    return next(t for graph in model.subgraphs for t in graph.tensors if t.name == name.encode())


def data_of(model, name):
    return bytes(model.buffers[named(model, name).buffer].data)


def stored(graph, shape, kind, data, **fields):
    return graph.tensor(shape, kind, buffer=graph.file.buffer(data), name="stored", **fields)


@pytest.mark.parametrize("count", [5, SMALL + 3])
@pytest.mark.parametrize(
    ("kind", "bits"),
    [
        *(("INT2", 2), ("INT4", 4), ("UINT4", 4), ("FLOAT8_E4M3FN", 8), ("FLOAT8_E5M2", 8)),
        *(("FLOAT16", 16), ("BFLOAT16", 16), ("UINT64", 64), ("COMPLEX128", 128)),
    ],
)
def test_constants_keep_their_bits(tmp_path, kind, bits, count):
    data = np.packbits(random(count * bits) > 0, bitorder="little").tobytes()
    graph = File().graph()
    model = unpacked(through_text(graph.give(stored(graph, [count], kind, data)).pack(), tmp_path))
    assert data_of(model, "stored") == data
    assert named(model, "stored").type == getattr(schema.TensorType, kind)


@pytest.mark.parametrize(
    ("kind", "values"),
    [("INT4", [1, -2, -8]), ("UINT4", [1, 14, 8]), ("INT2", [1, 0, -2, -1, 0, -2])],
)
def test_narrow_integers_start_in_the_low_bits(tmp_path, kind, values):
    graph = File().graph()
    module = read(graph.give(stored(graph, [len(values)], kind, b"\xe1\x08")).pack(), tmp_path)
    assert body_of(module).yielded[0].constant.array().tolist() == values


def test_strings(tmp_path):
    graph = File().graph()
    data = struct.pack("<5i", 3, 20, 22, 22, 24) + b"ab\xff\x22"
    inputs = [stored(graph, [3], "STRING", data), graph.input([2], "INT32")]
    file = graph.give(graph.op("GATHER", inputs, [graph.tensor([2], "STRING")]))
    assert data_of(check(file, tmp_path, [np.int32([2, 1])]), "stored") == data


def test_quantization_per_tensor_and_per_axis_with_ranges(tmp_path):
    graph = File().graph()
    x = graph.op(
        "QUANTIZE",
        [graph.input([1, 2, 2, 3])],
        [graph.tensor(None, "INT8", name="x", quantization=scaled([0.1], [-3], min=[-1], max=[2]))],
    )
    per_axis = scaled([0.5, 0.03, 0.007], quantizedDimension=3)
    weights = graph.constant(np.int8([[[[1, -2, 100]]]]), name="weights", quantization=per_axis)
    bias = graph.constant([5, 6, 7], quantization=scaled([0.05, 0.003, 0.0007]))
    y = graph.tensor(None, "INT8", quantization=scaled([0.02], [9]))
    graph.op(
        "DEPTHWISE_CONV_2D", [x, weights, bias], [y], schema.DepthwiseConv2DOptionsT(0, 1, 1, 1)
    )
    model = check(graph.give(graph.op("DEQUANTIZE", [y])), tmp_path, [random(1, 2, 2, 3)])
    of_x, of_weights = (named(model, name).quantization for name in ("x", "weights"))
    assert (list(of_x.min), list(of_x.max), list(of_x.zeroPoint)) == ([-1], [2], [-3])
    assert list(of_weights.scale) == list(np.float32(per_axis.scale))
    assert of_weights.quantizedDimension == 3


@pytest.mark.parametrize(("kind", "scale"), [("FLOAT32", 2), ("INT32", 0), ("INT8", np.inf)])
def test_scales_that_no_type_holds_are_kept(tmp_path, kind, scale):
    graph = File().graph()
    x = graph.input([2], kind, name="x", quantization=scaled([scale], [1]))
    kept = named(unpacked(through_text(graph.give(x).pack(), tmp_path)), "x").quantization
    assert (list(kept.scale), list(kept.zeroPoint)) == ([scale], [1])


def test_quantized_arithmetic_overrides_a_float_result_type(tmp_path):
    graph = File().graph()
    x = graph.input([2], "UINT8", quantization=scaled([0.5]))
    doubled = graph.op("ADD", [x, x], [graph.tensor([2], quantization=scaled([0.25]))])
    y = graph.op("ADD", [doubled, x], [graph.tensor([2], "UINT8", quantization=scaled([1.0]))])
    content, call = graph.give(y).pack(), [np.uint8([4, 10])]
    assert run(through_text(content, tmp_path), call)[-1].tolist() == [6, 15]


def test_blockwise_quantization(tmp_path):
    graph = File().graph()
    x, scales = graph.input([1, 64]), random(8, 2, low=0.1, high=1).astype(np.float16)
    blocks = schema.QuantizationParametersT(
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=schema.BlockwiseQuantizationT(graph.constant(scales), -1, 32),
    )
    weights = stored(graph, [8, 64], "INT4", bytes(range(256)), quantization=blocks)
    y = graph.op("FULLY_CONNECTED", [x, weights, -1], [graph.tensor([1, 8])], version=12)
    model = check(graph.give(y), tmp_path, [random(1, 64)])
    details = named(model, "stored").quantization.details
    assert (details.zeroPoints, details.blockSize) == (-1, 32)
    assert (
        data_of(model, model.subgraphs[0].tensors[details.scales].name.decode()) == scales.tobytes()
    )


def test_custom_quantization_and_variant_types_are_kept(tmp_path):
    graph = File().graph()
    custom = schema.QuantizationParametersT(detailsType=1, details=schema.CustomQuantizationT([7]))
    held = schema.VariantSubTypeT([-1, 2], schema.TensorType.INT32, True)
    x = graph.input([1], "INT8", name="x", quantization=custom)
    file = graph.give(x, graph.input([], "VARIANT", name="list", variantTensors=[held]))
    model = unpacked(through_text(file.pack(), tmp_path))
    assert list(named(model, "x").quantization.details.custom) == [7]
    (kept,) = named(model, "list").variantTensors
    assert (list(kept.shape), kept.type, kept.hasRank) == ([-1, 2], held.type, True)


def test_sparse_and_half_weights_stay_small(tmp_path):
    graph = File().graph()
    rows = schema.DimensionMetadataT(schema.DimensionType.DENSE, 2)
    columns = schema.DimensionMetadataT(schema.DimensionType.SPARSE_CSR, 0)
    columns.arraySegmentsType, columns.arraySegments = 1, schema.Int32VectorT([0, 1, 3])
    columns.arrayIndicesType, columns.arrayIndices = 2, schema.Uint16VectorT([999, 0, 5])
    sparsity = schema.SparsityParametersT([0, 1], None, [rows, columns])
    sparse = stored(graph, [2, 1000], "FLOAT32", np.float32([1, 2, 3]).tobytes(), sparsity=sparsity)
    half = graph.constant(random(1000).astype(np.float16))
    matrix = graph.op("DENSIFY", [sparse], [graph.tensor([2, 1000])])
    total = graph.op("ADD", [matrix, graph.op("DEQUANTIZE", [half], [graph.tensor([1000])])])
    file = graph.give(graph.op("MUL", [total, graph.input([1])]))
    check(file, tmp_path, [random(1)])
    assert len(optimized(file.pack(), tmp_path)) < 3500


def test_dynamic_sizes_keep_their_starting_values(tmp_path):
    graph = File().graph()
    dynamic = {"shape": [3, 2], "shapeSignature": [-1, 2]}
    y = graph.op("ABS", [graph.input(**dynamic)], [graph.tensor(**dynamic)])
    for tensor in check(graph.give(y), tmp_path, [random(3, 2)]).subgraphs[0].tensors:
        assert (list(tensor.shape), list(tensor.shapeSignature)) == ([3, 2], [-1, 2])


def test_a_scalar_is_not_taken_for_a_tensor_of_unknown_rank(tmp_path):
    graph = File().graph()
    inputs = graph.input([]), graph.input(None), graph.constant(np.float32(1), hasRank=False)
    content = graph.give(*inputs).pack()
    assert [value.shape for value in body_of(read(content, tmp_path)).yielded] == [(), None, ()]
    tensors = unpacked(through_text(content, tmp_path)).subgraphs[0].tensors
    assert [tensor.hasRank for tensor in tensors] == [True, False, True]


@pytest.mark.parametrize("stale", [[6, 1], [9], None])
def test_a_stale_shape_is_not_folded(tmp_path, stale):
    graph = File().graph()
    x, sizes = graph.input([6]), graph.input([2], "INT32")
    reshaped = graph.op("RESHAPE", [x, sizes], [graph.tensor(stale)])
    negated = graph.op("NEG", [x], [graph.tensor(stale)])
    shapes = [
        graph.op("SHAPE", [value], [graph.tensor([1], "INT32")], schema.ShapeOptionsT(2))
        for value in (reshaped, negated)
    ]
    check(
        graph.give(*shapes), tmp_path, [random(6), np.int32([2, 3])], [random(6), np.int32([1, 6])]
    )


def test_an_empty_constant_stays_a_constant(tmp_path):
    graph = File().graph()
    y = graph.op("RESHAPE", [graph.input([1]), stored(graph, [0], "INT32", b"")])
    assert named(check(graph.give(y), tmp_path, [random(1)]), "stored").buffer


def test_an_empty_result_can_be_fetched_after_it_is_folded(tmp_path):
    graph = File().graph()
    check(graph.give(graph.op("ABS", [graph.input([0])])), tmp_path, [random(0)])


def test_buffers_past_the_flatbuffer(tmp_path):
    weights, start = random(SMALL + 1), 4096
    graph = File().graph()
    x = graph.input([1])
    graph.file.model.buffers.append(schema.BufferT(None, start, weights.nbytes))
    y = graph.op("ADD", [x, graph.tensor([weights.size], buffer=1, name="weights")])
    written = through_text(graph.give(y).pack().ljust(start, b"\0") + weights.tobytes(), tmp_path)
    model = unpacked(written)
    buffer = model.buffers[named(model, "weights").buffer]
    assert (buffer.offset % 16, buffer.size, buffer.data) == (0, weights.nbytes, None)
    np.testing.assert_array_equal(run(written, [np.float32([0])])[0], weights)


def test_a_large_buffer_is_written_once_for_all_its_shapes(tmp_path):
    graph, data = File().graph(), random(2 * SMALL).tobytes()
    buffer = graph.file.buffer(data)
    file = graph.give(*(graph.tensor(shape, buffer=buffer) for shape in ([2, SMALL], [SMALL, 2])))
    assert len(to_bytes(read(file.pack(), tmp_path))) < 1.1 * len(data)


def test_weights_are_not_copied(tmp_path):
    graph, weights = File().graph(), random(1000, 1000)
    y = graph.op("FULLY_CONNECTED", [graph.input([1, 1000]), graph.constant(weights), -1])
    (tmp_path / "in.tflite").write_bytes(graph.give(y).pack())
    tracemalloc.start()
    module = read_tflite(tmp_path / "in.tflite")
    with (tmp_path / "out.tflite").open("wb") as output:
        write_tflite(module, output)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < weights.nbytes / 8
    constant = body_of(module).yielded[0].defined_by(tfl.fully_connected).operands[1].constant
    np.testing.assert_array_equal(constant.array(), weights)


@pytest.mark.parametrize("is_constant", [True, False])
@pytest.mark.parametrize("shape", [(3,), (1, 1, 1, 3), ()])
def test_an_alpha_of_another_rank(tmp_path, shape, is_constant):
    graph = File().graph()
    x, alpha = graph.input([2, 2, 2, 3]), graph.constant(random(*shape))
    alpha = alpha if is_constant else graph.op("ABS", [alpha])
    file, call = graph.give(graph.op("PRELU", [x, alpha])), [random(2, 2, 2, 3)]
    check(file, tmp_path, call)


def test_a_fill_in_a_vector(tmp_path):
    graph = File().graph()
    operands = [graph.input([2]), graph.constant([[1, 2]]), graph.constant(np.float32([7]))]
    check(graph.give(graph.op("PADV2", operands)), tmp_path, [random(2)])


def test_a_fused_op_keeps_what_the_file_said_of_its_result(tmp_path):
    graph = File().graph()
    moved = graph.op("RESHAPE", [graph.input([6]), graph.input([2], "INT32")])
    ranged = schema.QuantizationParametersT(min=[0], max=[6])
    result = graph.tensor([2, 3], quantization=ranged)
    graph.op("RELU", [graph.op("ADD", [moved, moved], options=schema.AddOptionsT())], [result])
    (written,) = unpacked(optimized(graph.give(result).pack(), tmp_path)).subgraphs
    output = written.tensors[written.outputs[0]]
    assert len(written.operators) == 2
    assert (list(output.shape), list(output.quantization.max)) == ([2, 3], [6])


def test_a_recorded_op_version_counts_against_an_older_runtime(tmp_path):
    graph = File().graph()
    content = graph.give(graph.op("ABS", [graph.input([2])], version=5)).pack()
    optimized(content, tmp_path, ["tfl-runtime-verify=min-runtime-version=2.12"])
    with pytest.raises(Error, match=r"needs runtime 2\.12 for op version 5"):
        optimized(content, tmp_path, ["tfl-runtime-verify=min-runtime-version=2.11"])
