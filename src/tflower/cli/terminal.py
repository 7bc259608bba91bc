"""Showing what the library says: results, warnings and progress."""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, NoReturn, TextIO

from tflower.telling import Advance, Listener, listening

if TYPE_CHECKING:
    from tqdm import tqdm

PATIENCE = 0.5
"""The seconds that a command runs before it shows progress. Most end sooner, and spare tqdm."""
_COLORS = {"error:": 31, "warning:": 33, "note:": 36, "wrote": 32, "verified": 32}
_LABEL = r"^(?:tflower: (?:internal )?|.*?:[0-9]+:[0-9]+: )?(error:|warning:|note:|wrote|verified) "


def show(text: str, stream: TextIO) -> None:
    """On a terminal, the label that it starts with is in colour."""
    has_color = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    if has_color and stream.isatty() and (found := re.match(_LABEL, text)):
        start, end = found.span(1)
        text = f"{text[:start]}\x1b[1;{_COLORS[found[1]]}m{found[1]}\x1b[0m{text[end:]}"
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:  # Its reader has seen enough, which must not change the outcome.
        drop(stream)


def drop(stream: TextIO) -> None:
    """Else Python would try to write what it holds again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Bar:
    """It appears at the first step after `due`."""

    def __init__(self, doing: str, count: int | None, unit: str, due: float) -> None:
        self._doing, self._count, self._unit, self._due = doing, count, unit, due
        self._done = 0
        self._lock = threading.Lock()
        self.drawn: tqdm[NoReturn] | None = None

    def advance(self, steps: int) -> None:
        with self._lock:
            self._done += steps
            if self.drawn is not None:
                self.drawn.update(steps)
            elif time.monotonic() >= self._due:
                self.drawn = self._draw()

    def _draw(self) -> "tqdm[NoReturn]":
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # No thread may be running when a worker is forked.
        is_size = self._unit == "bytes"
        return tqdm(
            desc=self._doing,
            total=self._count,
            initial=self._done,
            unit="B" if is_size else f" {self._unit}",
            unit_scale=is_size,
            miniters=1,
            leave=False,
        )


class _Terminal(Listener):
    def __init__(self, is_quiet: bool) -> None:
        self._is_quiet = is_quiet
        self._due = time.monotonic() + PATIENCE
        self._bar: _Bar | None = None

    def inform(self, text: str) -> None:
        if not self._is_quiet:
            self._say(text, sys.stdout)

    def warn(self, text: str) -> None:
        self._say(text, sys.stderr)

    def _say(self, text: str, stream: TextIO) -> None:
        if self._bar and self._bar.drawn is not None:
            self._bar.drawn.clear()
        show(text, stream)

    def working(self, doing: str, count: int | None, unit: str) -> AbstractContextManager[Advance]:
        """Work within other work has no bar of its own."""
        if self._is_quiet or self._bar or not sys.stderr.isatty():
            return super().working(doing, count, unit)
        return self._showing(_Bar(doing, count, unit, self._due))

    @contextmanager
    def _showing(self, bar: _Bar) -> Iterator[Advance]:
        self._bar = bar
        try:
            bar.advance(0)
            yield bar.advance
        finally:
            self.erase_bar()

    def erase_bar(self) -> None:
        if self._bar and self._bar.drawn is not None:
            self._bar.drawn.close()
        self._bar = None


@contextmanager
def on_the_terminal(is_quiet: bool) -> Iterator[None]:
    terminal = _Terminal(is_quiet)
    try:
        with listening(terminal):
            yield
    finally:
        terminal.erase_bar()  # A failure may have cut it short.
