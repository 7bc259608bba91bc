"""The steps that shape rules are made of. Each raises InvalidOp if what is known forbids it."""

from collections.abc import Iterable, Sequence
from typing import Any

from tflower.ir import UNKNOWN, Array, ElementType, InvalidOp, Semantics, Shape, Size, Value
from tflower.ir.sizes import differ, most_precise, show_shape
from tflower.ir.types import ABSENT, NARROW_BITS

HIGHEST_RANK = 64
"""numpy's limit."""

FLOATS = "fV"
"""The kinds of numpy dtype that hold real floats. bf16 is of kind V."""
INTEGERS = "iu"
REALS = FLOATS + INTEGERS

RANK_ADVICE = "give a squeeze before it its axes, or fix dynamic sizes with --input-shape"
"""Where a rank is not known, a squeeze of a dynamic shape is the usual cause."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise InvalidOp(problem)


def same_element(*values: Value) -> ElementType:
    require(values, "needs at least one input")
    element = values[0].element
    for value in values:
        if value.element is not element and value.element is not ABSENT:
            if element.is_opaque or value.element.is_opaque:
                continue  # Quantized operands each have parameters of their own.
            raise InvalidOp(f"its inputs have different types, {element} and {value.element}")
    return element


def only_for(dtype_kinds: str, semantics: Semantics) -> Semantics:
    """The same op on numbers, with a kernel that declines all but these kinds of numpy dtype."""
    infer, compute = semantics.infer, semantics.kernel
    assert infer and compute

    def infer_numbers(x: Value, *others: Value, **attrs: Any) -> Any:
        # numpy would not wrap an integer that is narrower than its byte.
        if not (x.element.is_number or x.element.is_opaque) or x.element in NARROW_BITS:
            raise InvalidOp(f"cannot compute with {x.element}")
        return infer(x, *others, **attrs)

    def kernel(x: Array, *others: Array, **attrs: Any) -> Any:
        if x.dtype.kind not in dtype_kinds and x.dtype != object:  # Those are symbolic sizes.
            raise InvalidOp(f"is not defined for {x.dtype}")
        return compute(x, *others, **attrs)

    return semantics._replace(infer=infer_numbers, kernel=kernel)


def of_rank(value: Value, rank: int, role: str) -> Shape:
    """The shape of a value that must have this rank."""
    if value.shape is None:
        return (UNKNOWN,) * rank
    if len(value.shape) != rank:
        raise InvalidOp(f"its {role} must have rank {rank}, but is {show_shape(value.shape)}")
    return value.shape


def at_least_rank(value: Value, rank: int, role: str) -> None:
    if value.shape is not None and len(value.shape) < rank:
        found = show_shape(value.shape)
        raise InvalidOp(f"its {role} must have rank {rank} or more, but is {found}")


def wrap_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise InvalidOp(f"axis {axis} is outside [{-rank}, {rank})")
    return axis % rank


def index_entries(
    value: Value, count: int | None = None, role: str = "an input"
) -> list[Size] | None:
    """The elements of an operand that holds sizes or positions: `count` of them, if given."""
    if not value.element.is_integer:
        raise InvalidOp(f"needs integers for sizes and positions, not {value.element}")
    entries = value.entries()
    if count is None:
        return entries
    if entries is not None and len(entries) != count:
        raise InvalidOp(f"needs {count} sizes or positions in {role}, which has {len(entries)}")
    return [UNKNOWN] * count if entries is None else entries


def indices(value: Value, count: int, role: str = "an input") -> list[Size]:
    return index_entries(value, count, role) or []


def axis_operand(value: Value, rank: int) -> int | None:
    (axis,) = indices(value, 1)
    return wrap_axis(axis, rank) if isinstance(axis, int) else None


def as_shape(entries: Iterable[Size]) -> Shape:
    shape = tuple(entries)
    if len(shape) > HIGHEST_RANK:
        raise InvalidOp(f"rank {len(shape)} is above the limit of {HIGHEST_RANK}")
    if any(isinstance(size, int) and size < 0 for size in shape):
        raise InvalidOp(f"would have the shape {show_shape(shape)}, with a negative size")
    return shape


def shape_operand(value: Value) -> Shape | None:
    entries = index_entries(value)
    return None if entries is None else as_shape(entries)


def equal_size(a: Size, b: Size, what: str) -> Size:
    if differ(a, b):
        raise InvalidOp(f"{what} differ: {a} and {b}")
    return most_precise(a, b)


def equal_shape(shapes: Iterable[Shape | None]) -> Shape | None:
    merged: Shape | None = None
    for shape in shapes:
        if merged is None or shape is None:
            merged = shape if merged is None else merged
        elif len(shape) != len(merged) or any(map(differ, merged, shape)):
            raise InvalidOp(f"shapes {show_shape(merged)} and {show_shape(shape)} must be equal")
        else:
            merged = tuple(map(most_precise, merged, shape))
    return merged


def broadcast(a: Shape | None, b: Shape | None) -> Shape | None:
    if a is None or b is None:
        return None
    if a == b or not b:
        return a
    if a[-len(b) :] == b:  # As for a bias.
        return a
    rank = max(len(a), len(b))
    sizes = []
    for m, n in zip((1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b, strict=True):
        if m == n or n == 1:
            sizes.append(m)
        elif m == 1:
            sizes.append(n)
        elif differ(m, n):
            raise InvalidOp(f"shapes {show_shape(a)} and {show_shape(b)} do not broadcast")
        else:
            sizes.append(m if isinstance(m, int) else n if isinstance(n, int) else UNKNOWN)
    return tuple(sizes)


def with_size(shape: Shape, axis: int, *sizes: Size) -> Shape:
    """`shape` with `sizes`, which may be none, in place of the size at `axis`."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def one_of_choices(value: str, choices: Iterable[str], attribute: str) -> None:
    if value not in choices:
        raise InvalidOp(f"its {attribute} is {value!r:.40}, not one of {', '.join(choices)}")


def integers(values: Sequence[Any], count: int, least: int, attribute: str) -> tuple[int, ...]:
    if len(values) != count or not all(isinstance(v, int) and v >= least for v in values):
        raise InvalidOp(f"its {attribute} must be {count} integers of at least {least}")
    return tuple(values)
