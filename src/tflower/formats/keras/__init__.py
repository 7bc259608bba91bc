"""Reading `.keras` and `.h5` files into the `tf` dialect."""

from collections.abc import Sequence
from pathlib import Path

from tflower.formats.keras.kinds import Description
from tflower.formats.keras.paths import is_keras, keras_files
from tflower.formats.tensorflow import Request
from tflower.ir import Module

__all__ = ["is_keras", "keras_files", "read_keras"]


def read_keras(path: Path, request: Request, described: Sequence[Description] = ()) -> Module:
    # Other conversions need neither h5py nor the layers.
    from tflower.formats.keras.importer import import_model

    return import_model(path, request, described)
