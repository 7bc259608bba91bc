"""How the delegate sees a tensor: as a constant or not, and with four axes, BHWC."""

import math

from tflower.dialects import tfl
from tflower.dialects.tfl.quantization import is_per_axis
from tflower.ir import Dense, Operation, Value, is_static
from tflower.ir.types import ABSENT, F16
from tflower.passes.tfl.rebuilding import fixed_sizes, reshape_to

Sizes = tuple[int, ...]

RANK = 4
_AXES = {1: "B", 2: "BC", 3: "BWC", 4: "BHWC"}


sizes = fixed_sizes


def count(x: Value) -> int:
    return math.prod(sizes(x))


def entries(x: Value) -> list[int]:
    assert x.constant is not None
    return list(x.constant.array().ravel().tolist())


def constant_of(x: Value) -> Dense | None:
    """The delegate looks through the DEQUANTIZE of an f16 constant, but of no other."""
    expansion = x.defined_by(tfl.dequantize)
    if expansion and expansion.operands[0].element is F16:
        return expansion.operands[0].constant
    return x.constant


def is_computed(x: Value) -> bool:
    return x.element is not ABSENT and constant_of(x) is None


def fits(x: Value) -> bool:
    return x.rank in _AXES


def axis_name(x: Value, axis: int) -> str:
    return _AXES[len(sizes(x))][axis]


def bhwc(shape: Sizes) -> Sizes:
    """The first axis is always the batch, which is not how broadcasting aligns axes."""
    named = dict(zip(_AXES[len(shape)], shape, strict=True))
    return tuple(named.get(name, 1) for name in "BHWC")


def padded(shape: Sizes, rank: int = RANK) -> Sizes:
    return (1,) * (rank - len(shape)) + shape


def lifted(x: Value) -> Value:
    """`x` with four axes, if it has fewer."""
    return reshape_to(x, padded(sizes(x)))


def around(x: Value, axis: int) -> Value:
    """`x` with four axes, of which the third is `axis`."""
    shape = sizes(x)
    return reshape_to(x, (1, math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])))


def resized(shape: Sizes, axis: int, size: int) -> Sizes:
    return (*shape[:axis], size, *shape[axis + 1 :])


def origin(x: Value) -> Value:
    """The delegate drops a reshape that does not change BHWC, and then joins its neighbours."""
    while (step := x.defined_by(tfl.reshape)) and _keeps_layout(step.operands[0], x):
        x = step.operands[0]
    return x


def _keeps_layout(old: Value, new: Value) -> bool:
    return is_static(old.shape) and fits(old) and bhwc(old.shape) == bhwc(sizes(new))


def has_constants(op: Operation, data: Value) -> bool:
    """Whether all operands but the data are constants, and the data may be reshaped."""
    others = (x for x in op.operands if x is not data)
    return all(x.constant is not None for x in others) and not is_per_axis(data)


def as_image(x: Value) -> Value:
    """The last axis stays as it is."""
    shape = padded(sizes(x))
    return reshape_to(x, (1, math.prod(shape[:-2]), *shape[-2:]))
