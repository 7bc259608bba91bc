"""Text that a release wrote must convert in every later one. The folders are never edited."""

from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.harness import LiteRT
from tests.harness.xla import XLA
from tests.models import calls_of

FORMAT_1 = Path(__file__).parent / "format_1"
X = np.float32([[1, -0.5, 2, 0.25]])
# What LiteRT gave for X and then -X, on the files that these texts were made from.
FROM_FILES = {
    "state": [
        {"total": [12.459699, 10.496292, 3], "y": [-0.10646975, -0.87792647, 0.14112011]},
        {"total": [19.459698, 17.496292, 17.50011], "y": [-7, -7, -14.500111]},
    ],
    "quantized": [{"y": np.divide([155, 95, 6], 256)}, {"y": np.divide([29, 29, 198], 256)}],
}


def converted(name, folder):
    tflower.convert(FORMAT_1 / f"{name}.mlir", folder / "model.tflite")
    return LiteRT((folder / "model.tflite").read_bytes())


@pytest.mark.parametrize("name", ["frozen_keras", "frozen_functions"])
def test_text_from_a_tensorflow_model(name, tmp_path):
    converted(name, tmp_path).check(*calls_of(name)["serving_default"])


@pytest.mark.parametrize("name", FROM_FILES)
def test_text_from_a_tflite_file(name, tmp_path):
    result = converted(name, tmp_path)
    for x, outputs in zip((X, -X), FROM_FILES[name], strict=True):
        result.check({"x": x}, {key: np.float32([row]) for key, row in outputs.items()})
    assert b"min_runtime_version" in [entry.name for entry in result.model.metadata]


def test_stablehlo_text(tmp_path):
    tflower.convert(FORMAT_1 / "frozen_keras_stablehlo.mlir", tmp_path / "model.mlir")
    inputs, outputs = calls_of("frozen_keras")["serving_default"]
    XLA((tmp_path / "model.mlir").read_text()).check(inputs.values(), outputs.values())
