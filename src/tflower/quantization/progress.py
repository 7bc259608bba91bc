"""A progress bar, for a terminal only."""

import sys
from collections.abc import Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


def with_progress(
    items: Iterable[_Item], doing: str, count: int | None, unit: str
) -> Iterable[_Item]:
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, doing, count, leave=False, unit=f" {unit}")
