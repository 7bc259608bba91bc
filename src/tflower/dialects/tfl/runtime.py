"""Which release of the runtime a model is meant for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tflower.errors import Error, quote

Release = tuple[int, int, int]

oldest_runtime: ContextVar[Release | None] = ContextVar("oldest_runtime", default=None)
"""The oldest release of TensorFlow Lite that must run the model. None is current LiteRT."""


def parse_release(text: str) -> Release:
    found = re.fullmatch(r"[vV]?([0-9]{1,4})\.([0-9]{1,4})(?:\.([0-9]{1,4}))?", text.strip())
    if not found:
        raise Error(f"{quote(text)} is no runtime version, such as 2.14 or 2.14.0")
    return int(found[1]), int(found[2]), int(found[3] or 0)


@contextmanager
def targeting(version: str | None) -> Iterator[None]:
    token = oldest_runtime.set(None if version is None else parse_release(str(version)))
    try:
        yield
    finally:
        oldest_runtime.reset(token)
