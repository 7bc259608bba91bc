"""What the library says, through its logger. `logging` is slow to import, and so is this."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from tflower.errors import inert

_log = logging.getLogger("tflower")


def inform(text: str) -> None:
    _log.info("%s", inert(text))


def warn(text: str) -> None:
    _log.warning("%s", inert(text))


@contextmanager
def unlogged() -> Iterator[None]:
    """For reading or converting a model again, which would repeat every warning."""

    def drop(_: logging.LogRecord) -> bool:
        return False

    _log.addFilter(drop)
    try:
        yield
    finally:
        _log.removeFilter(drop)
