"""Numbers that say how far they can be trusted."""

from collections.abc import Iterable
from typing import NamedTuple

DYNAMIC = "some sizes are not known before the run"
UNTYPED_RESULTS = "an unknown op hides the shapes after it"


class Figure(NamedTuple):
    """With a `doubt`, the value is only a lower bound, and that is why."""

    value: int
    doubt: str = ""

    @property
    def is_unknown(self) -> bool:
        return bool(self.doubt) and not self.value


def total(figures: Iterable[Figure]) -> Figure:
    value, doubt = 0, ""
    for figure in figures:
        value, doubt = value + figure.value, doubt or figure.doubt
    return Figure(value, doubt)
