"""A progress bar, for a terminal only."""

import sys
from collections.abc import Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


def with_progress(
    items: Iterable[_Item], doing: str, count: int | None, unit: str
) -> Iterable[_Item]:
    if not _is_shown():
        return items
    from tqdm import tqdm

    return tqdm(items, doing, count, leave=False, unit=f" {unit}")


def erase_progress() -> None:
    """Free the bar's line for a message. If the bar goes on, it does so below that."""
    if _is_shown():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _is_shown() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())
