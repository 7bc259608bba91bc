import io
import zipfile

import numpy as np
import pytest

from tests.formats.tflite.files import File, optimized, read, run, through_text, unpacked
from tests.harness import random, to_bytes
from tests.harness.text import parse
from tflower import Error
from tflower.formats.mlir import print_module

NAMES = ["mine", "min_runtime_version", "model_control_dependencies", "OfflineMemoryAllocation"]


def described():
    graph = File().graph()
    x = graph.input([2])
    file = graph.give(graph.op("RELU", [graph.op("ADD", [x, graph.constant(random(2))])]))
    file.model.description = "Made by hand"
    file.model.metadataBuffer = [file.buffer(b"unnamed")]
    for name in NAMES:
        file.metadata(name, name.encode())
    return file.pack()


def metadata_of(content):
    model = unpacked(content)
    assert all(bytes(model.buffers[entry.buffer].data) == entry.name for entry in model.metadata)
    return [entry.name.decode() for entry in model.metadata]


def test_all_is_kept_but_the_memory_plan(tmp_path):
    written = through_text(described(), tmp_path)
    assert metadata_of(written) == NAMES[:3]
    model = unpacked(written)
    assert model.description == b"Made by hand"
    assert [bytes(model.buffers[index].data) for index in model.metadataBuffer] == [b"unnamed"]


def test_control_dependencies_go_when_the_operators_change(tmp_path):
    assert metadata_of(optimized(described(), tmp_path)) == NAMES[:2]


def test_the_runtime_version_goes_when_another_op_is_needed(tmp_path):
    text = print_module(read(described(), tmp_path), locations=True)
    assert metadata_of(to_bytes(parse(text.replace("tfl.relu", "tfl.gelu")))) == NAMES[:1]


def with_labels(content):
    file = io.BytesIO(content)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("empty", "")
    return file.getvalue()


def test_associated_files_are_packed_again_with_offsets_from_the_start(tmp_path):
    graph = File().graph()
    content = graph.give(
        graph.op("ADD", [graph.input([2]), graph.constant(np.float32([1, 2]))])
    ).pack()
    written = through_text(with_labels(content), tmp_path)
    with zipfile.ZipFile(io.BytesIO(written)) as archive:
        assert archive.namelist() == ["labels.txt", "empty"]
        assert archive.read("labels.txt") == b"cat\ndog\n"
    directory = int.from_bytes(written[-6:-2], "little")
    first = int.from_bytes(written[directory + 42 :][:4], "little")
    assert (written[directory:][:4], written[first:][:4]) == (b"PK\1\2", b"PK\3\4")
    assert b"cat\ndog\n" in written
    assert run(written, [np.float32([1, 1])])[0].tolist() == [2, 3]


def test_a_broken_zip_is_refused(tmp_path):
    with pytest.raises(Error, match="cannot be unpacked"):
        read(with_labels(described()).replace(b"PK\3\4", b"PK\0\0"), tmp_path)
