"""Hooks on passes and rewrites, for checking, printing and timing them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from tflower import telling
from tflower.ir import Module, Operation, Value


class Observer:
    """Only logs warnings; subclasses override what they need."""

    def before_pass(self, name: str, module: Module) -> None:
        pass

    def after_pass(self, name: str, module: Module) -> None:
        pass

    def on_rewrite(self, rule: str, op: Operation, replacements: Sequence[Value | None]) -> None:
        """Called when both `op` and its replacements are in the IR, before its uses move."""

    def on_warning(self, op: Operation, message: str) -> None:
        telling.warn(op.location.warning(message))


current_observer: ContextVar[Observer | None] = ContextVar("current_observer", default=None)


@contextmanager
def observing(observer: Observer | None) -> Iterator[None]:
    token = current_observer.set(observer)
    try:
        yield
    finally:
        current_observer.reset(token)


def warn(op: Operation, message: str) -> None:
    (current_observer.get() or Observer()).on_warning(op, message)
