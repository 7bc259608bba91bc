"""Reading `.keras` and `.h5` files into the `tf` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tflower.formats.keras.paths import is_keras, keras_files
from tflower.formats.request import Request
from tflower.ir import Module

if TYPE_CHECKING:
    from tflower.formats.keras.kinds import Description

__all__ = ["is_keras", "keras_files", "read_keras"]


def read_keras(path: Path, request: Request, described: Sequence[Description] = ()) -> Module:
    # Other conversions need neither h5py nor the layers.
    from tflower.formats.keras.importer import import_model

    return import_model(path, request, described)
