"""The ways in which the values of an input are made up."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tflower.ir import Array, ElementType
from tflower.ir.types import STRING, Kind, QuantizedType
from tflower.passes.quantize.parameters import held_by

Shape = tuple[int, ...]
Draw = Callable[[np.random.Generator, Shape], Any]


_SCALES = (1, 8, 1e-5, 100)
"""Of floats in each turn: typical, far enough to reach clamps, tiny and huge."""
_INTEGERS = ((0, 2), (-9, 10), (1, 5), (0, 10))
TURNS = len(_SCALES)


def usual(element: ElementType, turn: int) -> Draw:
    if element is STRING:
        return _among([b"", b"a", b"unheard of"])
    if element.kind is Kind.BOOL:  # A lone one takes each branch in turn.
        return lambda random, shape: (
            random.random(shape) < (0.5 if math.prod(shape) > 1 else turn % 2)
        )
    if isinstance(element, QuantizedType):
        low, high = held_by(element)
        return _uniform(max(low, high / 100) if turn % 2 else low, high)
    if element.is_integer and element.dtype.kind == "u":
        return whole(0, 256 if turn % 2 else 10)
    if element.is_integer:
        return whole(*_INTEGERS[turn])
    return _normal(_SCALES[turn], element.kind is Kind.COMPLEX)


def others(
    element: ElementType, count: int, numbers: Sequence[int], shapes: Iterable[Shape]
) -> list[Draw]:
    """What may suit an op that refuses the usual values, and has these `numbers` and `shapes`."""
    if element is STRING or element.is_opaque:
        return []
    if element.kind is Kind.BOOL:
        return [constant(True), constant(False), whole(0, 2)]
    if not element.is_integer:
        ranges = (0.05, 0.95), (1, 3), (-0.1, 0.1), (-3, -1), (0, 255)
        return [*(_uniform(*ends) for ends in ranges), whole(0, 2), _ascending(_uniform(0, 1))]
    indices = [whole(0, number) for number in numbers if number > 1]
    sizes = [constant(listed) for shape in shapes for listed in _like_shape(shape, count)]
    return [
        *(whole(1, 4), *sizes, *indices[:3], whole(0, 2), constant(1), constant(0)),
        *(_permutation, _ascending(whole(0, 3)), constant(-1), *indices[3:]),
        *map(constant, numbers),
    ]


def drawn(draw: Draw, random: np.random.Generator, shape: Shape, element: ElementType) -> Array:
    dtype = np.float32 if isinstance(element, QuantizedType) else element.dtype
    values = np.asarray(draw(random, shape), object if element is STRING else None)
    with np.errstate(all="ignore"):
        return values.astype(dtype).reshape(shape)


def whole(low: int, high: int) -> Draw:
    return lambda random, shape: random.integers(low, high, shape)


def ids(count: int, is_padded: bool) -> Draw:
    """Some are the first and the last. With `is_padded`, each row ends in zeros."""

    def draw(random: np.random.Generator, shape: Shape) -> Any:
        ends = random.choice([0, count - 1], shape)
        values = np.where(random.random(shape) < 0.15, ends, random.integers(0, count, shape))
        return values * mask(random, shape) if is_padded else values

    return draw


def mask(random: np.random.Generator, shape: Shape) -> Any:
    """Rows that start with ones, and end in some zeros if they have room."""
    length = shape[-1] if shape else 1
    kept = random.integers((length + 1) // 2, max(length, 2), (*shape[:-1], 1))
    return (np.arange(length) < kept).reshape(shape)


def mostly_among(choices: Sequence[Any], other: Draw) -> Draw:
    return lambda random, shape: np.where(
        random.random(shape) < 0.8,
        np.array(_among(choices)(random, shape), object),
        np.array(other(random, shape), object),
    )


def _among(choices: Sequence[Any]) -> Draw:
    return lambda random, shape: np.array(choices, object)[
        random.integers(len(choices), size=shape)
    ]


def _uniform(low: float, high: float) -> Draw:
    return lambda random, shape: random.uniform(low, high, shape)


def _normal(scale: float, is_complex: bool) -> Draw:
    def draw(random: np.random.Generator, shape: Shape) -> Any:
        real = random.normal(0, scale, shape)
        return real + 1j * random.normal(0, scale, shape) if is_complex else real

    return draw


def constant(values: Any) -> Draw:
    return lambda _, shape: np.resize(values, shape)


def _ascending(draw: Draw) -> Draw:
    return lambda random, shape: np.sort(draw(random, shape), axis=None)


def _permutation(random: np.random.Generator, shape: Shape) -> Any:
    return random.permutation(math.prod(shape))


def _like_shape(shape: Shape, count: int) -> Iterator[Sequence[int]]:
    """Lists of `count` sizes that a reshape, a split or a broadcast of that shape could take."""
    if 1 < count <= 8:
        if len(shape) <= count:
            yield (*[1] * (count - len(shape)), *shape)
        yield (*[1] * (count - 1), -1)
