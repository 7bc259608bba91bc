"""Showing what the library logs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def printing_results(is_wanted: bool) -> Iterator[None]:
    """Results go to the standard output. Warnings go to the standard error, as they do anyway."""
    if not is_wanted:
        yield
        return
    import logging  # A plain conversion does not need it.

    class Printer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            print(record.getMessage(), file=sys.stderr if record.levelno > logging.INFO else None)

    logger, printer = logging.getLogger("tflower"), Printer()
    level = logger.level
    logger.addHandler(printer)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.removeHandler(printer)
