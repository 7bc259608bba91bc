"""Which runtime a model is meant for, and which release of it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from tflower.errors import Error, quote

Release = tuple[int, int, int]
TARGETS = ("micro", "gpu")
"""The runtimes that take only a part of LiteRT's ops."""

oldest_runtime: ContextVar[Release | None] = ContextVar("oldest_runtime", default=None)
"""The oldest release of TensorFlow Lite that must run the model. None is current LiteRT."""
chosen_target: ContextVar[str | None] = ContextVar("chosen_target", default=None)
"""One of `TARGETS`. None is LiteRT on a CPU."""


@cache
def parse_release(text: str) -> Release:
    found = re.fullmatch(r"[vV]?([0-9]{1,4})\.([0-9]{1,4})(?:\.([0-9]{1,4}))?", text.strip())
    if not found:
        raise Error(f"{quote(text)} is no runtime version, such as 2.14 or 2.14.0")
    return int(found[1]), int(found[2]), int(found[3] or 0)


def reaches_before(release: str) -> bool:
    """Whether the model must also run on a runtime older than `release`."""
    oldest = oldest_runtime.get()
    return oldest is not None and oldest < parse_release(release)


def needs_release(release: str, purpose: str) -> str | None:
    """The objection to what only `release` and later can do, if the model must run on older."""
    oldest = oldest_runtime.get()
    if oldest is None or not reaches_before(release):
        return None
    shown = ".".join(map(str, oldest if oldest[2] else oldest[:2]))
    return f"needs runtime {release} {purpose}, but the model is meant for {shown}"


@contextmanager
def targeting(version: str | None) -> Iterator[None]:
    token = oldest_runtime.set(None if version is None else parse_release(str(version)))
    try:
        yield
    finally:
        oldest_runtime.reset(token)


@contextmanager
def restricted_to(target: str | None) -> Iterator[None]:
    token = chosen_target.set(target)
    try:
        yield
    finally:
        chosen_target.reset(token)
