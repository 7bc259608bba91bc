"""Small binary files that stand for something huge, under the runner's limits."""

import struct
import zipfile
import zlib

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.damaged import arrays
from tests.damaged.runner import Mutant
from tests.formats.tflite.files import File

MEGABYTE = 1 << 20


def simple():
    file = File()
    graph = file.graph()
    return graph.give(graph.op("NEG", [graph.input([2])])), graph


def zip_of_zeros(name, start, megabytes, declared):
    """Made without compressing them all: after a full flush, each megabyte packs alike."""
    packer = zlib.compressobj(wbits=-15)
    head, zeros = (
        packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (start, bytes(MEGABYTE))
    )
    data = bytearray(
        arrays.zipped({name: head + zeros * megabytes + packer.flush()}, zipfile.ZIP_STORED)
    )
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, entry + 10, zipfile.ZIP_DEFLATED)
    struct.pack_into("<I", data, entry + 24, declared)
    return bytes(data)


@pytest.mark.parametrize(
    ("declared", "problem"),
    [(3000 * MEGABYTE, "over 268,435,456 bytes"), (5, "cannot be unpacked")],
)
def test_files_that_are_packed_with_a_model(declared, problem, refused):
    assert problem in refused(
        "in.tflite", simple()[0].pack() + zip_of_zeros("a", b"", 3000, declared)
    )


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_method_whose_expansion_has_no_bound(method, refused):
    packed = arrays.zipped({"labels": b"cat"}, method)
    assert "other than deflate" in refused("in.tflite", simple()[0].pack() + packed)


HEADER = arrays.npy(np.float32([]), shape=(750 * MEGABYTE,))


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (HEADER, "it declares over 1,073,741,824 bytes"),
        (zip_of_zeros("arr_0.npy", HEADER, 3000, 3001 * MEGABYTE), "over 1,073,741,824 bytes"),
        (arrays.zipped({"arr_0.npy": HEADER}, zipfile.ZIP_BZIP2), "other than deflate"),
    ],
    ids=["header", "deflate", "bzip2"],
)
def test_arrays_that_expand(data, problem, runner):
    files = {"in.mlir": arrays.identity_of("?xf32"), "data": data}
    kind, message = runner.outcome(Mutant(files, "in.mlir", "out.npz", call=arrays.run))
    assert (kind, problem in message) == ("error", True), message


def test_buffers_that_overlap(refused):
    file, graph = simple()
    file.buffer(bytes(MEGABYTE))
    for offset in range(2, 1000):
        file.model.buffers.append(schema.BufferT(None, offset, MEGABYTE))
        graph.give(graph.tensor([MEGABYTE], "UINT8", buffer=len(file.model.buffers) - 1))
    assert "over 32 times its size" in refused("in.tflite", file.pack())


def test_strings_that_many_tensors_share(refused):
    file, graph = simple()
    count = 1 << 16
    buffer = file.buffer(struct.pack("<I", count) + struct.pack("<I", 4 * count + 8) * (count + 1))
    for ones in range(60):
        for power in range(16):
            shape = [1 << power, *[1] * ones, count >> power]
            graph.give(graph.tensor(shape, "STRING", buffer=buffer))
    assert "over 32 times its size" in refused("in.tflite", file.pack())


def test_signatures_that_share_a_long_list_of_outputs(refused):
    file, graph = simple()
    graph.table.outputs = np.repeat(np.int32(graph.table.outputs), 50_000)
    for number in range(2000):
        graph.sign(str(number), {}, {})
    assert "over 32 times its size" in refused("in.tflite", file.pack())


def huge_sparse_weights():
    file = File()
    graph, size = file.graph(), 1 << 16
    rows, columns = (
        schema.DimensionMetadataT(1, 0, 1, schema.Int32VectorT([0, 1]), 1, schema.Int32VectorT([0]))
        for _ in range(2)
    )
    sparsity = schema.SparsityParametersT([0, 1], None, [rows, columns])
    weights = graph.tensor(
        [size, size], buffer=file.buffer(np.float32(1).tobytes()), sparsity=sparsity
    )
    inputs = [
        graph.input([1, size]),
        graph.op("DENSIFY", [weights], [graph.tensor([size, size])]),
        -1,
    ]
    return graph.give(
        graph.op("FULLY_CONNECTED", inputs, None, schema.FullyConnectedOptionsT())
    ).pack()


def test_a_huge_sparse_tensor_stays_sparse(converted_size):
    assert converted_size("in.tflite", huge_sparse_weights()) < 5000


def test_a_huge_sparse_tensor_is_not_spelled_out_to_be_quantized(refused):
    assert "134,217,728" in refused("in.tflite", huge_sparse_weights(), quantize="dynamic")


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (arrays.npy(np.int32([-1]), descr="<U1"), "its text is not Unicode"),
        (arrays.npy(np.int32([]), descr="<U0", shape=(1 << 40,)), "its elements have no size"),
    ],
    ids=["code", "width"],
)
def test_strings_that_numpy_never_writes(data, problem, runner):
    files = {"in.mlir": arrays.identity_of("?x!tf_type.string"), "data": data}
    outcome = runner.outcome(Mutant(files, "in.mlir", "out.npz", call=arrays.run))
    assert outcome == ("error", f"data: it is damaged: {problem}")
