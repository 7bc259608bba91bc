"""The one exception that users see, and the wording that messages share."""

from collections.abc import Iterable

_LONGEST_NAME = 160
_MOST_CHOICES = 12


class Error(Exception):
    """A model, or a request, that tflower refuses. The message says why."""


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
