"""Sharing work with a second thread. It pays only for calls that release the GIL."""

import contextvars
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

_Item = TypeVar("_Item")


def on_two_threads(work: Callable[[_Item], object], items: Sequence[_Item]) -> None:
    """Call `work` for each item. The error raised is that of the first item that fails.

    However this ends, no thread is left, so the caller may close its files or fork.
    """
    waiting = list(enumerate(items))[::-1]
    failures: dict[int, Exception] = {}

    def take_turns() -> None:
        while not failures:
            try:
                index, item = waiting.pop()
            except IndexError:
                return
            try:
                work(item)
            except Exception as problem:
                failures[index] = problem

    helper = threading.Thread(target=contextvars.copy_context().run, args=[take_turns])
    try:
        if len(items) > 1:
            with suppress(RuntimeError):  # The system has no thread to spare.
                helper.start()
        take_turns()
    finally:
        waiting.clear()
        if helper.is_alive():
            helper.join()
    if failures:
        raise failures[min(failures)]
