"""What each of Keras's file formats gives."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from tflower.errors import Error, quote
from tflower.formats.keras.tree import Layer

WEIGHTS_ONLY = (
    "this file holds only weights, and not the model; "
    "build the model in Keras, load the weights, and save it whole with model.save()"
)


class Saved(NamedTuple):
    model: dict[str, Any]
    """The serialised model."""
    version: tuple[int, ...]
    give_weights: Callable[[Layer], None]
    """Fills in those of the model and of all its layers."""
    backend: str = "tensorflow"
    is_standalone: bool = False
    """From Keras 2.3 or older, and not from the tf.keras that had the same version numbers."""


def parse_version(text: object) -> tuple[int, ...]:
    found = re.match(r"(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?", str(text))
    version = tuple(map(int, found.groups("0"))) if found else ()
    if not (2,) <= version < (4,):
        raise Error(f"it was saved by Keras {quote(str(text))}, and only Keras 2 and 3 are read")
    return version


def snake_case(class_name: str) -> str:
    """Keras's own: `ReLU` is `re_lu`, and `Conv2DTranspose` is `conv2d_transpose`."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", class_name).lower()
