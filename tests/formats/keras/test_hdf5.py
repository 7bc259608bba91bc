"""Weights that the HDF5 library has to decode."""

import tempfile

import h5py
import numpy as np
import pytest

from tests.harness import random
from tflower.errors import Error
from tflower.formats.keras import hdf5, hdf5_library
from tflower.formats.keras.hdf5 import Hdf5, find
from tflower.formats.mapped import MappedFile

VALUES = {
    "odd": np.arange(70_001).astype(np.int8),
    "large": random(200, 200),
    "swapped": random(30_000).astype(">f8"),
    **{f"small{n}": random(10, 100) for n in range(5)},
}


@pytest.fixture
def path(tmp_path):
    with h5py.File(tmp_path / "weights.h5", "w") as file:
        for name, values in VALUES.items():
            file.create_dataset(name, data=values, compression="gzip")
    return tmp_path / "weights.h5"


def opened(path):
    file = Hdf5(MappedFile(path), 0, path.stat().st_size, lambda _: True)
    return file, lambda name: file.tensor(find(file.root, name), name).array()


def test_all_are_decoded_by_one_process_and_few_are_held(path, monkeypatch):
    forks, forked = [], hdf5.forked
    monkeypatch.setattr(hdf5, "forked", lambda *given: forks.append(1) or forked(*given))
    monkeypatch.setattr(hdf5_library, "_ALL_DECODED_AT_ONCE", 8000)
    file, read = opened(path)
    for name in [*VALUES, *VALUES]:
        np.testing.assert_array_equal(read(name), VALUES[name])
    assert len(forks) == 2
    assert sum(isinstance(node.data, np.ndarray) for node in file.root.members.values()) == 2


def test_damage_counts_only_in_a_weight_that_is_needed(path):
    with h5py.File(path, "r+") as file:
        file["large"].id.write_direct_chunk((0, 0), b"not deflate")
    _, read = opened(path)
    np.testing.assert_array_equal(read("swapped"), VALUES["swapped"])
    with pytest.raises(Error, match="HDF5 data is damaged"):
        read("large")


def test_the_expansion_of_all_together_has_a_limit(path, monkeypatch):
    _, read = opened(path)
    monkeypatch.setattr(hdf5_library, "MOST_EXPANSION", 0)
    with pytest.raises(Error, match="its weights expand over 0 times"):
        read("large")


def test_no_folder_to_decode_into(path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(path.with_name("missing")))
    with pytest.raises(Error, match="cannot write a temporary file"):
        opened(path)[1]("large")
