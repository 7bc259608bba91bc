"""Files that ask for too much, or for what lies outside them."""

import os

import numpy as np
import pytest

from tests.damaged import checkpoints
from tests.formats.tensorflow.graphs import call, const, function, graph, node, placeholder
from tests.models import calls_of, path_of
from tflower.formats.request import Request
from tflower.formats.tensorflow import protos, read_tensorflow
from tflower.formats.tensorflow.bundle_index import read_index, slice_key
from tflower.formats.tensorflow.varint import encode_varint
from tflower.rewrite import observing

X = placeholder("x", 2)
INDEX, SHARD = "variables.index", "variables.data-00001-of-00002"


def field(number, content):
    return encode_varint(number << 3 | 2) + encode_varint(len(content)) + content


@pytest.mark.parametrize("padding", [0, 5 << 20], ids=["small", "large"])
def test_nested_messages(padding, tmp_path, refusal):
    value = field(2, bytes(padding))
    for _ in range(400):  # A function's attribute that is a function.
        value = field(10, field(2, field(1, b"f") + field(2, value)))
    (tmp_path / "deep.pb").write_bytes(field(1, field(5, field(1, b"f") + field(2, value))))
    assert "nested more than 100 deep" in refusal(tmp_path / "deep.pb")


@pytest.mark.parametrize("level", ["attr { value { func { ", "unknown { "])
def test_nested_text(level, tmp_path, refusal):
    text = "node { " + level * 2000
    (tmp_path / "deep.pbtxt").write_text(text + "}" * text.count("{"))
    assert "nested more than 100 deep" in refusal(tmp_path / "deep.pbtxt")


def test_calls_that_multiply_with_shapes_of_their_own(refusal):
    def level(number):
        nodes = [
            const("axis", 0, np.int32),
            const("one", [1]),
            node("even", "ConcatV2", "x", "x", "axis:output:0"),
            node("odd", "ConcatV2", "x", "x", "one:output:0", "axis:output:0"),
            *(call(f"of_{name}", str(number + 1), f"{name}:output:0") for name in ("even", "odd")),
        ]
        return function(str(number), "x", nodes, {"y": "of_even:output:0"}, ["of_odd"])

    model = graph(
        X, call("y", "0", "x"), *map(level, range(28)), function("28", "x", [], {"y": "x"})
    )
    assert "'28' is called with over 4,096 different shapes" in refusal(model)


def test_a_size_over_32_bits(refusal):
    model = graph(placeholder("x", 2**31), node("y", "Neg", "x"))
    assert "above the limit of 2,147,483,647" in refusal(model)


def test_a_long_chain_in_a_function_needs_no_recursion(tmp_path):
    chain = [node(f"n{i + 1}", "Neg", f"n{i}:y:0" if i else "x") for i in range(5000)]
    model = graph(X, call("y", "f", "x"), function("f", "x", chain, {"y": "n5000:y:0"}))
    (tmp_path / "chain.pb").write_bytes(model.SerializeToString())
    with observing(None):
        module = read_tensorflow(tmp_path / "chain.pb", Request())
    assert sum(op.definition.name == "tf.Neg" for op in module.body.walk()) == 5000


ENTRY = checkpoints.block([checkpoints.entry(b"", b"")])
GROWING = checkpoints.block(checkpoints.entry(b"k", b"", shared) for shared in range(5000))


@pytest.mark.parametrize(
    "index, cause",
    [
        (checkpoints.index_with(ENTRY, compression=1), "it is compressed"),
        (checkpoints.index_with(ENTRY, places=[(0, len(ENTRY))] * 2), "its blocks overlap"),
        (checkpoints.index_with(ENTRY, places=[(2**40, 8)]), "a block lies outside the file"),
        (checkpoints.index_with(checkpoints.block([b"\0\1\x7fk"])), "an entry lies outside"),
        (checkpoints.index_with(GROWING), "its keys expand over 64 times"),
    ],
    ids=["snappy", "overlap", "block", "entry", "keys"],
)
def test_an_index_with_the_right_checksums(index, cause, copy_of, refusal):
    model = copy_of("tf1_sharded")
    (model / "variables" / INDEX).write_bytes(index)
    assert f"{INDEX} is corrupt: {cause}" in refusal(model)


@pytest.mark.parametrize("offset", [-4, 2**40])
def test_a_tensor_outside_its_file(offset, copy_of, refusal):
    index = copy_of("tf1_sharded") / "variables" / INDEX
    entries = read_index(index)
    entry = protos.BundleEntryProto.FromString(entries[b"w1"])
    entry.offset = offset
    index.write_bytes(checkpoints.index_of(entries | {b"w1": entry.SerializeToString()}))
    assert f"{SHARD} is truncated" in refusal(index.parents[1])


def test_parts_that_overlap_leave_no_zeros(copy_of, refusal):
    index = copy_of("tf1_partitioned") / "variables" / INDEX
    entries = read_index(index)
    entry = protos.BundleEntryProto.FromString(entries[b"columns"])
    extents = max(entry.slices, key=lambda part: part.extent[1].start).extent

    def key():
        return slice_key(b"columns", [(e.start, e.length or -1) for e in extents])

    stored = entries[key()]
    extents[1].start -= 1
    entries |= {key(): stored, b"columns": entry.SerializeToString()}
    index.write_bytes(checkpoints.index_of(entries))
    assert "'columns': its parts overlap" in refusal(index.parents[1])


@pytest.mark.parametrize("name", [f"variables/{INDEX}", f"variables/{SHARD}", "variables"])
def test_a_checkpoint_outside_the_model_is_not_read(name, copy_of, refusal, tmp_path):
    model = copy_of("tf1_sharded")
    (model / name).symlink_to((model / name).rename(tmp_path / "elsewhere"))
    assert "is linked from outside the model's folder" in refusal(model)


def test_a_pipe_is_not_waited_for(copy_of, refusal):
    model = copy_of("tf1_sharded")
    (model / "variables" / SHARD).unlink()
    os.mkfifo(model / "variables" / SHARD)
    assert f"{SHARD} is not a regular file" in refusal(model)


@pytest.mark.parametrize("is_absolute", [False, True])
def test_an_assets_name_cannot_lead_out(is_absolute, copy_of, refusal, tmp_path):
    file = copy_of("vocabularies") / "saved_model.pb"
    outside = (file.parent / "assets" / "words.txt").rename(tmp_path / "words.txt")
    model = protos.SavedModel.FromString(file.read_bytes())
    model.meta_graphs[0].collection_def.pop("saved_model_assets", None)
    for asset in model.meta_graphs[0].asset_file_def:
        if asset.filename == "words.txt":
            asset.filename = str(outside) if is_absolute else "../../words.txt"
    file.write_bytes(model.SerializeToString())
    assert "words.txt' is not a file inside the model's folder" in refusal(file)


def test_every_file_may_be_a_link_into_one_cache(copy_of, convert, tmp_path, rewrite_checker):
    inputs, _ = next(iter(calls_of("vocabularies", "in_turn.npz").values()))
    rewrite_checker.expect_inputs_like(list(inputs.values()))
    model = copy_of("vocabularies")
    (tmp_path / "blobs").mkdir()
    for number, file in enumerate([path for path in model.rglob("*") if path.is_file()]):
        file.symlink_to(file.rename(tmp_path / "blobs" / str(number)))
    assert convert(model).content == convert(path_of("vocabularies")).content
