from itertools import permutations

import numpy as np
import pytest

from tests.harness import random
from tflower.errors import Error
from tflower.ir import dense, views
from tflower.ir.copying import contiguous
from tflower.ir.dense import SMALL
from tflower.passes.constants import times_vector


def streamed(constant):
    room = views.Room()
    bands = views.view_of(views.without_reshapes(constant)).bands()
    return b"".join(band.as_bytes(room).tobytes() for band in bands)


def holds(constant, expected):
    assert constant.shape == expected.shape
    assert constant.array().tobytes() == streamed(constant) == expected.tobytes()


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "c16", "?", "O"])
@pytest.mark.parametrize("shape", [(300, 521), (3, 40_001), (3, 2, 130, 257), (1, 600, 1, 70)])
def test_a_copy_has_the_elements_of_any_view(dtype, shape):
    values = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
    for axes in permutations(range(len(shape))):
        moved = values.transpose(axes)
        for view in (moved, moved[::-1], moved[::2, 1:], np.broadcast_to(moved[:1], moved.shape)):
            copy = contiguous(view)
            assert copy.flags.c_contiguous
            assert np.array_equal(copy, view)


@pytest.mark.parametrize("band", [64, 5000, 1 << 16, views.LARGEST_BAND])
def test_bands_give_the_bits_of_the_whole_computation(band, monkeypatch):
    monkeypatch.setattr(views, "LARGEST_BAND", band)
    w, by_output, by_input = random(3, 2, 50, 70), random(70), random(50)
    moved = dense(w).scaled(by_output).transpose((3, 0, 1, 2)).scaled(by_input)
    expected = (w * by_output).transpose(3, 0, 1, 2) * by_input
    holds(moved, expected)
    holds(moved.reshape((140, 150)), expected.reshape(140, 150))
    holds(moved.reshape((140, 150)).transpose((1, 0)), expected.reshape(140, 150).T)
    assert max(each.values.nbytes for each in views.view_of(moved).bands()) <= band


def test_scaling_a_band_leaves_its_source_alone():
    w = random(SMALL, 2)
    before = w.copy()
    holds(dense(w).scaled(np.float32(2)).scaled(np.float32([3, 5])), w * 2 * np.float32([3, 5]))
    assert np.array_equal(w, before)


def test_a_made_up_constant_is_not_streamed():
    huge = dense(np.broadcast_to(np.float32(1), (1 << 15, 1 << 15))).scaled(random(1 << 15))
    with pytest.raises(Error, match="would be spelled out"):
        views.without_reshapes(huge)


@pytest.mark.parametrize("factors", [(), (150,), (300, 1), (300, 150)])
def test_a_product_with_a_vector_sees_through_recipes(factors):
    w, k, vector = random(150, 300), np.asarray(random(*factors)), random(150)
    part = dense(w).transpose((1, 0)).scaled(k)
    for matrix in (part, part.reshape((300, 150)), dense(w).reshape((300, 150))):
        np.testing.assert_allclose(
            times_vector(matrix, vector), matrix.array() @ vector, 1e-4, 1e-4
        )
