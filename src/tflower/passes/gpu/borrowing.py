"""The delegate lacks some ops that older runtimes lack too."""

from collections.abc import Callable

from tflower.dialects.tfl.runtime import targeting
from tflower.rewrite import Replacement

_OLDEST = "1.5"


def older_form(rule: Callable[..., Replacement], *arguments: object) -> Replacement:
    """What a rule of `older_forms` gives for a runtime that has no such op."""
    with targeting(_OLDEST):
        return rule(*arguments)
