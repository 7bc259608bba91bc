"""Orders of axes. Applying one gives `new[i] = old[order[i]]`, as a transpose does."""

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

from tflower.ir import InvalidOp, TensorType, Value

_T = TypeVar("_T")
Order: TypeAlias = tuple[int, ...]


def inverse(order: Order) -> Order:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def is_identity(order: Order) -> bool:
    return order == tuple(range(len(order)))


def permuted(items: Sequence[_T], order: Order, group: int = 1) -> tuple[_T, ...]:
    """`items`, of which each axis has `group`, in another order. No items stay none."""
    if not items:
        return ()
    if len(items) != group * len(order):
        raise InvalidOp(f"needs {group * len(order)} entries in {list(items)} to permute them")
    return tuple(items[axis * group + place] for axis in order for place in range(group))


def permuted_type(tensor: TensorType, order: Order) -> TensorType:
    return tensor if tensor.shape is None else tensor._replace(shape=permuted(tensor.shape, order))


def constant_order(perm: Value) -> Order | None:
    """What a transpose's second operand holds, if that is known and is a permutation."""
    given = perm.ints() if perm.element.is_integer else None
    if given is None:
        return None
    order = tuple(axis + len(given) if axis < 0 else axis for axis in given)
    return order if is_identity(tuple(sorted(order))) else None
