"""Upstream's conventions for test files: `// -----` between cases, and `// expected-error`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tflower.errors import Diagnosed, quote
from tflower.ir.locations import Diagnostic, Position, Source

SEPARATOR = "// -----"

_SEPARATOR_LINE = re.compile(rf"^[ \t]*{SEPARATOR}[ \t]*$", re.MULTILINE)
_EXPECTATION = re.compile(
    r"//.*?\b(?P<all>expected-(?P<kind>error|warning|note|remark)(?P<regex>-re)? *"
    r"(?:@(?P<where>[-+][0-9]{1,9}|above|below))? *\{\{(?P<text>.*)\}\})"
)


def split_source(source: Source) -> Iterator[Source]:
    line = source.first_line
    for text in _SEPARATOR_LINE.split(source.text):
        yield Source(source.name, text, line)
        line += text.count("\n")


class _Expectation(NamedTuple):
    kind: str
    line: int
    pattern: re.Pattern[str]
    position: Position


def check_expectations(source: Source, diagnostics: Sequence[Diagnostic]) -> None:
    """Raise Diagnosed unless the diagnostics are just those that the source's comments expect."""
    by_line: dict[int, list[_Expectation]] = {}
    for expectation in _expectations(source):
        by_line.setdefault(expectation.line, []).append(expectation)
    unmet = {expectation for listed in by_line.values() for expectation in listed}
    problems = []
    for position, message, severity, _ in diagnostics:
        listed = by_line.get(position.line_and_column()[0], [])
        met = [e for e in listed if e.kind == severity and e.pattern.search(message)]
        unmet.difference_update(met)
        if not met:
            problems.append(Diagnostic(position, f"unexpected {severity}: {message}"))
    for expectation in sorted(unmet, key=lambda e: e.position.offset):
        problems.append(
            Diagnostic(expectation.position, f"this expected {expectation.kind} did not occur")
        )
    if problems:
        raise Diagnosed(problems)


def _expectations(source: Source) -> Iterator[_Expectation]:
    found = {}
    for index, start in enumerate(source.line_starts):
        end = source.text.find("\n", start)
        end = len(source.text) if end < 0 else end
        comment = source.text.find("//", start, end)
        if comment >= 0 and (match := _EXPECTATION.match(source.text, comment, end)):
            found[source.first_line + index] = match
    # `@above` and `@below` mean the nearest line that has no expectation of its own.
    above: dict[int, int] = {}
    below: dict[int, int] = {}
    for line in found:
        above[line] = above.get(line - 1, line - 1)
    for line in reversed(found):
        below[line] = below.get(line + 1, line + 1)
    for line, match in found.items():
        where, position = match["where"] or "0", Position(source, match.start("all"))
        nearest = {"above": above[line], "below": below[line]}
        target = nearest[where] if where in nearest else line + int(where)
        yield _Expectation(match["kind"], target, _pattern(match, position), position)


def _pattern(match: re.Match[str], position: Position) -> re.Pattern[str]:
    """With `-re`, the parts in double braces are regular expressions."""
    parts = re.split(r"\{\{(.*?)\}\}", match["text"]) if match["regex"] else [match["text"]]
    try:
        return re.compile(
            "".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(parts))
        )
    except re.error as problem:
        message = f"{quote(match['text'])} is no regular expression: {problem.msg}"
        raise Diagnosed([Diagnostic(position, message)]) from None
