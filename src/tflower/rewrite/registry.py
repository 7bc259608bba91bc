"""Passes by name."""

from collections.abc import Callable, Iterable

from tflower.errors import Error, quote, quote_all
from tflower.ir import Module
from tflower.rewrite.observation import current_observer

Pass = Callable[[Module], None]

PASSES: dict[str, Pass] = {}


def register_pass(name: str) -> Callable[[Pass], Pass]:
    def register(function: Pass) -> Pass:
        if name in PASSES:
            raise Error(f"there is already a pass named {quote(name)}")
        PASSES[name] = function
        return function

    return register


def run_passes(module: Module, names: Iterable[str]) -> None:
    observer = current_observer.get()
    for name in names:
        if name not in PASSES:
            raise Error(f"there is no pass {quote(name)}; the passes are {quote_all(PASSES)}")
        if observer:
            observer.before_pass(name, module)
        PASSES[name](module)
        if observer:
            observer.after_pass(name, module)
