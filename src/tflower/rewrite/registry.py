"""Passes by name, with their options."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from importlib import import_module
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from tflower.errors import Error, quote, quote_all, suggestion
from tflower.ir import Module
from tflower.rewrite.observation import current_observer

_Function = TypeVar("_Function", bound=Callable[..., None])
_DECIMAL = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TRUTH = {"": True, "true": True, "1": True, "false": False, "0": False}


class Pass(NamedTuple):
    """A function of a module. Its keyword-only parameters are its options.

    The default of each tells its type: bool, int, float, str, or a tuple of str.
    `choices` limits some.
    """

    name: str
    function: Callable[..., None]
    choices: Mapping[str, tuple[str, ...]] = MappingProxyType({})

    @property
    def summary(self) -> str:
        return (self.function.__doc__ or "").strip().partition("\n")[0]

    @property
    def defaults(self) -> dict[str, Any]:
        given = self.function.__kwdefaults__ or {}
        return {name.replace("_", "-"): default for name, default in given.items()}

    def describe_option(self, name: str) -> str:
        default, choices = self.defaults[name], self.choices.get(name.replace("-", "_"))
        if isinstance(default, bool):
            return f"{name}=true|false (default: {str(default).lower()})"
        kinds = {int: "N", float: "X", tuple: "A,B"}
        shown = "|".join(choices) if choices else kinds.get(type(default), "TEXT")
        return f"{name}={shown}" + (f" (default: {default})" if default else "")

    def parse_options(self, text: str) -> dict[str, Any]:
        """From `a=1 b=x,y`, which may be in braces."""
        options = {}
        for item in re.findall(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""", text.strip().strip("{}")):
            name, _, value = item.partition("=")
            if name not in self.defaults:
                known = quote_all(self.defaults) + suggestion(name, self.defaults)
                raise Error(f"{self.name} has no option {quote(name)}; its options are {known}")
            options[name.replace("-", "_")] = self._value(name, value.strip("\"'"))
        return options

    def _value(self, name: str, text: str) -> Any:
        default, choices = self.defaults[name], self.choices.get(name.replace("-", "_"))
        if isinstance(default, bool):
            value: Any = _TRUTH.get(text.lower())
            wanted = "true or false"
        elif isinstance(default, int):
            value, wanted = int(text) if re.fullmatch(r"[0-9]{1,18}", text) else None, "a count"
        elif isinstance(default, float):
            value, wanted = float(text) if re.fullmatch(_DECIMAL, text) else None, "a number"
        elif choices:
            value = next((c for c in (default, *choices) if c.lower() == text.lower()), None)
            wanted = f"one of {quote_all(choices)}"
        else:
            return tuple(filter(None, text.split(","))) if isinstance(default, tuple) else text
        if value is None:
            raise Error(f"the option {name} of {self.name} must be {wanted}, not {quote(text)}")
        return value


PASSES: dict[str, Pass] = {}
_unloaded: list[tuple[str, str]] = []
added_passes: ContextVar[Mapping[str, Pass]] = ContextVar(
    "added_passes", default=MappingProxyType({})
)
"""The passes of the plugins that are in use."""


def register_pass(name: str, **choices: tuple[str, ...]) -> Callable[[_Function], _Function]:
    """The first line of the function's docstring describes the pass to users."""

    def register(function: _Function) -> _Function:
        if name in PASSES:
            raise Error(f"there is already a pass named {quote(name)}")
        PASSES[name] = Pass(name, function, choices)
        return function

    return register


def register_lazily(modules: Iterable[tuple[str, str]]) -> None:
    """Each module registers passes too, and is imported for a name with the start beside it."""
    _unloaded.extend(modules)


def known_passes() -> dict[str, Pass]:
    for _, module in _unloaded:
        import_module(module)
    return {**PASSES, **added_passes.get()}


def resolve_pass(request: str) -> tuple[Pass, dict[str, Any]]:
    """The pass and options for `name` or `name=option=value other=value`."""
    name, _, options = request.partition("=")
    for start, module in _unloaded:
        if name.startswith(start):
            import_module(module)
    passes = {**PASSES, **added_passes.get()}
    if name not in passes:
        passes = known_passes()
    if name not in passes:
        advice = suggestion(name, passes) or "; tflower opt --list-passes shows them"
        raise Error(f"there is no pass {quote(name)}{advice}")
    return passes[name], passes[name].parse_options(options)


def split_pipeline(text: str) -> list[str]:
    """The requests in upstream's form `builtin.module(func.func(cse, inline{a=1}))`."""
    flat = re.sub(r"(\{[^{}]*\})|[\w.]+\s*\(|\)", lambda found: found[1] or ",", text)
    items = (item.strip() for item in re.findall(r"(?:[^,{]|\{[^{}]*\}|\{)+", flat))
    return [item.replace("{", "={", 1) for item in items if item]


def run_passes(module: Module, requests: Iterable[str]) -> None:
    observer = current_observer.get()
    for found, options in map(resolve_pass, requests):
        if observer:
            observer.before_pass(found.name, module)
        found.function(module, **options)
        if observer:
            observer.after_pass(found.name, module)
