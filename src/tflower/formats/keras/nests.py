"""Lists, tuples and dicts of tensors, in Keras's order: a dict goes by its sorted keys."""

from collections.abc import Callable
from typing import Any


def flatten(nest: Any) -> list[Any]:
    if type(nest) is dict:
        nest = [nest[key] for key in sorted(nest)]
    elif isinstance(nest, slice):
        nest = [nest.start, nest.stop, nest.step]
    return [leaf for part in nest for leaf in flatten(part)] if is_sequence(nest) else [nest]


def map_leaves(change: Callable[[Any], Any], nest: Any) -> Any:
    if type(nest) is dict:
        return {key: map_leaves(change, nest[key]) for key in sorted(nest)}
    if isinstance(nest, slice):
        return slice(*map(change, (nest.start, nest.stop, nest.step)))
    return [map_leaves(change, part) for part in nest] if is_sequence(nest) else change(nest)


def is_sequence(nest: Any) -> bool:
    return type(nest) in (list, tuple)


def as_list(nest: Any) -> list[Any]:
    return list(nest) if is_sequence(nest) else [nest]


def unwrapped(nest: Any) -> Any:
    """Keras takes a list of one for that one."""
    return nest[0] if is_sequence(nest) and len(nest) == 1 else nest
