"""What the library says. It goes to the logger `tflower`, unless the command line is listening."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from tflower.errors import inert

if TYPE_CHECKING:
    from logging import Logger

_Item = TypeVar("_Item")
Advance = Callable[[int], None]
"""Takes the units of work that are done since its last call, on any thread."""


class Listener:
    """This one hears nothing."""

    def inform(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        pass

    def working(self, doing: str, count: int | None, unit: str) -> AbstractContextManager[Advance]:
        return nullcontext(lambda _: None)


class _Log(Listener):
    def inform(self, text: str) -> None:
        self._logger().info("%s", text)

    def warn(self, text: str) -> None:
        self._logger().warning("%s", text)

    def _logger(self) -> "Logger":
        import logging  # Slow to import, and the command line does without it.

        return logging.getLogger("tflower")


_LOG = _Log()
_listener: ContextVar[Listener] = ContextVar("listener", default=_LOG)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def unlogged() -> AbstractContextManager[None]:
    """For reading or converting a model again, which would repeat every warning."""
    return listening(Listener())


def inform(text: str) -> None:
    _listener.get().inform(inert(text))


def warn(text: str) -> None:
    _listener.get().warn(inert(text))


def working(doing: str, count: int | None, unit: str) -> AbstractContextManager[Advance]:
    """Around work that may take long. `count` is of its units, if that is known."""
    return _listener.get().working(doing, count, unit)


def with_progress(
    items: Iterable[_Item], doing: str, count: int | None, unit: str
) -> Iterator[_Item]:
    with working(doing, count, unit) as advance:
        for item in items:
            yield item
            advance(1)
