"""The one exception that users see, and the wording that messages share."""

from __future__ import annotations

TYPE_CHECKING = False  # As in `tflower`, so that `--help` need not import `typing`.
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

_LONGEST_NAME = 160
_LONGEST_CAUSE = 300
_MOST_CHOICES = 12
_MOST_DIAGNOSTICS = 20
_NEAR = 0.7
_MOST_COMPARED = 500


class Error(Exception):
    """A model, or a request, that tflower refuses. The message says why."""


class Unsupported(Exception):
    """Raised by a rule or a builder that cannot handle this case. It says why, but not where."""


class Located(Error):
    """It names the file that is at fault, which is not the model."""


class Diagnosed(Error):
    """Errors at places in a text. Each starts with its file, line and column."""

    def __init__(self, diagnostics: Sequence[Any]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        hidden = len(self.diagnostics) - _MOST_DIAGNOSTICS
        more = [f"and {hidden} more"] if hidden > 0 else []
        return "\n".join([*map(str, self.diagnostics[:_MOST_DIAGNOSTICS]), *more])


def quote(name: str) -> str:
    """A name from a model as inert text: control characters escaped, and of bounded length."""
    if len(name) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME // 2]}...{name[-_LONGEST_NAME // 2 :]}"
    return repr(name)


def quote_all(names: Iterable[str]) -> str:
    listed = list(names)
    shown = ", ".join(map(quote, listed[:_MOST_CHOICES])) or "none"
    hidden = len(listed) - _MOST_CHOICES
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message, if one of `known` is near `name` in any letter case. Else nothing."""
    from difflib import get_close_matches
    from heapq import nsmallest

    spellings = {other[-_LONGEST_NAME:].lower(): other for other in known}
    wanted = name[-_LONGEST_NAME:].lower()
    own = _triples(wanted)
    # difflib takes a millisecond for each long name, and a graph may have 100,000 that are alike.
    likely = nsmallest(_MOST_COMPARED, spellings, key=lambda other: len(own ^ _triples(other)))
    near = get_close_matches(wanted, likely, 1, _NEAR)
    return f"; did you mean {quote(spellings[near[0]])}?" if near else ""


def _triples(text: str) -> set[tuple[str, ...]]:
    return set(zip(text, text[1:], text[2:], strict=False))


def choices(name: str, known: Iterable[str], label: str) -> str:
    """The end of a message that `name` is not among `known`, which are the `label`."""
    listed = list(known)
    return f"; the {label} are {quote_all(listed)}{suggestion(name, listed)}"


def shortened(message: str) -> str:
    """The start of another library's message, which may go on to dump a whole model."""
    line = message.strip().partition("\n")[0]
    return line if len(line) <= _LONGEST_CAUSE else f"{line[:_LONGEST_CAUSE]}..."


def inert(text: str) -> str:
    """`text` with every control character but the line end escaped, for a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
