"""Where an op came from, and errors that point there."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from tflower.errors import Diagnosed, Error, inert, quote

_CONTEXT = 100
"""The characters shown on each side of a caret. A line that holds weights can be megabytes long."""
_LONGEST_PROBLEM = 1000
"""It may quote a name or a type of any length."""
MOST_FUSED = 64
"""Past this many, a location takes in only new kinds of op. Each link of a chain may name all
those before it."""


class Source:
    """A text that IR was parsed from. It may be a part of a file, from `first_line` on."""

    def __init__(self, name: str, text: str, first_line: int = 1) -> None:
        self.name = name
        self.text = text
        self.first_line = first_line

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]


class Position(NamedTuple):
    source: Source
    offset: int

    def line_and_column(self) -> tuple[int, int]:
        starts = self.source.line_starts
        index = bisect_right(starts, self.offset) - 1
        return self.source.first_line + index, self.offset - starts[index] + 1

    def excerpt(self) -> str:
        """The line, and under it a caret."""
        text, offset = self.source.text, self.offset
        before = text[max(0, offset - _CONTEXT) : offset].rpartition("\n")[2]
        after = text[offset : offset + _CONTEXT].partition("\n")[0]
        before, after = (inert(part.replace("\t", " ")) for part in (before, after))
        return f"{before}{after}\n{' ' * len(before)}^"


class Fault(NamedTuple):
    """What is wrong at one node."""

    location: Location
    problem: str


class AtNode(Error):
    """An error at a node that has no place in a text."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault

    def __str__(self) -> str:
        return f"{self.fault.location.describe()}: {self.fault.problem}"


class Diagnostic(NamedTuple):
    position: Position
    message: str
    severity: str = "error"
    fault: Fault | None = None
    """The parts of the message, if it is about an op."""

    def __str__(self) -> str:
        line, column = self.position.line_and_column()
        place = f"{self.position.source.name}:{line}:{column}"
        return f"{place}: {self.severity}: {_bounded(self.message)}\n{self.position.excerpt()}"


class Location(NamedTuple):
    """A node of the source model, with the locations of any others that were fused into it.

    An op from text also has its `position` there, and what its `loc(...)` holds as `written`.
    """

    name: str
    op_type: str = ""
    fused: tuple[Location, ...] = ()
    position: Position | None = None
    written: str = ""

    def fused_with(self, others: Iterable[Location]) -> Location:
        parts = dict.fromkeys(self.fused)
        kinds = {part.op_type for part in parts}
        for other in others:
            for part in (other._replace(fused=()), *other.fused):
                if len(parts) < MOST_FUSED or part.op_type not in kinds:
                    parts[part] = None
                    kinds.add(part.op_type)
        return self._replace(fused=tuple(parts))

    def describe(self) -> str:
        node = f"node {quote(self.name)}"
        return f"{node} ({quote(self.op_type)[1:-1]})" if self.op_type else node

    def diagnostic(self, problem: str, severity: str = "error") -> Diagnostic:
        assert self.position
        message = f"{quote(self.op_type)[1:-1]}: {problem}"
        return Diagnostic(self.position, message, severity, Fault(self, _bounded(problem)))

    def warning(self, problem: str) -> str:
        if self.position:
            return str(self.diagnostic(problem, "warning"))
        return f"warning: {self.describe()}: {problem}"

    def error(self, problem: str) -> Error:
        if self.position:
            return Diagnosed([self.diagnostic(problem)])
        return AtNode(Fault(Location(self.name, self.op_type), _bounded(problem)))


NOWHERE = Location("")


def _bounded(problem: str) -> str:
    half = _LONGEST_PROBLEM // 2
    return problem if len(problem) <= _LONGEST_PROBLEM else f"{problem[:half]}...{problem[-half:]}"
