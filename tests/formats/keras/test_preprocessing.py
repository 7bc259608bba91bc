"""What older releases did with the same configuration, in terms of the recorded outputs."""

import json
import zipfile

import numpy as np
import pytest

from tests.formats.keras import archive
from tests.harness import assert_close, interpret
from tflower.formats.keras import read_keras
from tflower.formats.request import Request


def run_as_if_saved_by(version, name, folder):
    """The inputs, our outputs, and those of the release that was recorded."""
    zipfile.ZipFile(archive.written(name, folder, ".keras")).extractall(model := folder / "model")
    (model / "metadata.json").write_text(json.dumps({"keras_version": version}))
    inputs, recorded = archive.load()[name].calls[0]
    return inputs, interpret(read_keras(model, Request()), *inputs), recorded


@pytest.mark.parametrize(
    "name", ["core.dropout_that_stays_on-3", "preprocessing_images.augmentation_that_stays_on-3"]
)
def test_predict_overrode_a_recorded_training_argument(name, tmp_path):
    (x,), (y,), _ = run_as_if_saved_by("3.15.1", name, tmp_path)
    assert_close(y, x)


@pytest.mark.parametrize(("version", "place"), [("2.6.0", 2), ("3.5.0", 1), ("3.7.0", 3)])
def test_random_crop(version, place, tmp_path):
    name = f"preprocessing_images.random_crop-{version[0]}"
    _, got, recorded = run_as_if_saved_by(version, name, tmp_path)
    assert_close(got[0], recorded[place])


def test_augmentation_kept_integers(tmp_path):
    (x, _), got, _ = run_as_if_saved_by("2.7.0", "preprocessing_images.augmentation-2", tmp_path)
    assert_close(got[0], x)


def test_one_hot_kept_a_last_axis_of_one(tmp_path):
    name = "preprocessing_categories.discretization-3"
    _, got, recorded = run_as_if_saved_by("3.3.3", name, tmp_path)
    assert_close(got[3], recorded[3][:, np.newaxis])
