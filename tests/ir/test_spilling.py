import os
import tempfile
import tracemalloc
import weakref

import numpy as np
import pytest

from tests.harness import random
from tflower.ir import dense, spilling
from tflower.ir.spilling import Spilled


@pytest.fixture
def keep(monkeypatch):
    """With an allowance of two arrays of 1,000 floats, and files of about as much."""
    monkeypatch.setattr(spilling, "_ALLOWANCE", 8000)
    monkeypatch.setattr(spilling, "_LARGEST_FILE", 8000)
    return spilling._Keeper().keep


def test_arrays_beyond_the_allowance_go_to_a_file(keep):
    arrays = [random(10, 100) for _ in range(7)]
    kept = list(map(keep, arrays))
    assert [isinstance(each, Spilled) for each in kept] == [False] * 2 + [True] * 5
    assert all(np.array_equal(a, k.read()) for a, k in zip(arrays[2:], kept[2:], strict=True))


def test_an_array_that_is_dropped_gives_its_room_back(keep):
    assert not any(isinstance(keep(random(1000)), Spilled) for _ in range(10))


def test_a_file_goes_with_its_last_array(keep):
    spilled = keep(random(3000))
    file = weakref.ref(spilled.file)
    del spilled
    assert file() is None


def test_a_forked_process_appends_to_a_file_of_its_own(keep, monkeypatch):
    monkeypatch.setattr(spilling, "_LARGEST_FILE", 1 << 20)
    first, second = keep(random(3000)), keep(random(3000))
    monkeypatch.setattr(os, "getpid", lambda: -1)
    assert first.file is second.file is not keep(random(3000)).file


def test_without_a_folder_for_files_an_array_stays(keep, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert keep(array := random(3000)) is array


def test_an_array_that_is_written_in_part_stays(keep, monkeypatch):
    monkeypatch.setattr(os, "pwrite", lambda *_: 100)
    assert keep(array := random(3000)) is array


def test_a_spilled_constant_is_like_any_other(monkeypatch):
    values = random(20, 50)
    usual, ones = dense(values), dense(np.ones(1000, np.float32))
    monkeypatch.setattr(spilling, "_ALLOWANCE", 0)
    assert dense(values).array() is not values and usual.array() is values
    assert (dense(values), dense(values).bound()) == (usual, usual.bound())
    assert dense(values).transpose((1, 0)) == usual.transpose((1, 0))
    assert (dense(ones.array()).splat(), dense(values).splat()) == (1, None)


def test_many_small_constants_take_little_memory(monkeypatch):
    monkeypatch.setattr(spilling, "_ALLOWANCE", 1 << 20)
    tracemalloc.start()
    constants = [dense(np.arange(n, n + 10_000, dtype=np.float32)) for n in range(300)]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3 << 20
    assert [constant.array()[0] for constant in constants] == list(range(300))


def test_reading_a_large_array_copies_nothing(keep, monkeypatch):
    monkeypatch.setattr(spilling, "_LARGEST_FILE", 1 << 30)
    first, values = keep(random(9001, dtype=np.uint8)), random(500, 1000)
    spilled = keep(values)
    tracemalloc.start()
    row = spilled.read()[499].copy()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert spilled.file is first.file and peak < values.nbytes / 10
    assert np.array_equal(row, values[499]) and spilled.read().flags.aligned
