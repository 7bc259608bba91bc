"""The definitions of `#name` and `!name` at the top level of a text."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from tflower.formats.mlir.scanner import DEEPEST_NESTING, Scanner

ALIAS = re.compile(r"[#!][A-Za-z_][\w$-]*+(?![.<])", re.ASCII)
_STRING_OR_ALIAS = re.compile(r'"(?:[^"\\]+|\\.)*+"|' + ALIAS.pattern, re.ASCII)
_MOST_GROWTH = 1 << 20
_MOST_COPIES = 32
_FREE_USES = 1 << 23


class _Alias(NamedTuple):
    value: Any
    text: str
    length: int
    """With the aliases that it uses written out."""
    depth: int


def mentioned_in(text: str) -> list[str]:
    return [found for found in _STRING_OR_ALIAS.findall(text) if not found.startswith('"')]


def needed_by(texts: Iterable[str], definitions: dict[str, str]) -> dict[str, str]:
    """Those of `definitions` that `texts` use, directly or not, in their order."""
    needed: set[str] = set()
    todo = list(texts) if definitions else []
    while todo:
        for name in mentioned_in(todo.pop()):
            if name in definitions and name not in needed:
                needed.add(name)
                todo.append(definitions[name])
    return {name: text for name, text in definitions.items() if name in needed}


class Aliases:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.defined: dict[str, _Alias] = {}
        self._allowance = _MOST_COPIES * len(scanner.text) + _FREE_USES

    def define(self, name: str, at: int, value: Any, text: str) -> None:
        if name in self.defined:
            self.scanner.fail(f"{name} is defined twice", at)
        # Locations keep their aliases, and so never grow.
        names = [] if text.startswith("loc") else mentioned_in(text)
        used = [self.defined[found] for found in names if found in self.defined]
        length = len(text) + sum(alias.length for alias in used)
        depth = self.scanner.deepest + max((alias.depth for alias in used), default=0)
        if length > len(self.scanner.text) + _MOST_GROWTH:
            self.scanner.fail(f"written out, {name} would be far longer than the whole text", at)
        if depth > DEEPEST_NESTING:
            self.scanner.fail(f"written out, {name} is nested more than {DEEPEST_NESTING} deep", at)
        self.defined[name] = _Alias(value, text, length, depth)

    def take_use(self) -> Any:
        """What the alias that comes next stands for, or None if none comes next."""
        at = self.scanner.at
        use = self.scanner.match(ALIAS)
        if not use:
            return None
        if use[0] not in self.defined:
            self.scanner.fail(f"{use[0]} is not defined", at)
        self._allowance -= self.defined[use[0]].length
        if self._allowance < 0:
            self.scanner.fail(
                "written out, the aliases would be far longer than the whole text", at
            )
        return self.defined[use[0]].value

    def texts(self) -> dict[str, str]:
        return {name: alias.text for name, alias in self.defined.items()}
