"""The random choices that steps share: constants, inputs, operands that broadcast, and sizes."""

import numpy as np

from tests.generated.graph import CALLS, Tensor, Unfit, constant, ops, require, source
from tests.generated.graph_def import Shape

F32, I32, I64, BOOL = map(np.dtype, (np.float32, np.int32, np.int64, bool))
INTEGERS = (
    I32,
    I64,
    *map(np.dtype, (np.int8, np.uint8, np.int16, np.uint16, np.uint32, np.uint64)),
)

STEPS = []
"""Each is a function of a `Draw` and a tensor, and is listed as often as its weight says."""

_SPECIAL = (0, 1, -1, 6, 2, 0.5, 3, -2, 0.25, 1 / 6, 0, 1)
_SIZES = (2, 3, 1, 4, 2, 3, 4, 5, 6, 1, 8)
_DYNAMIC_SIZES = ((3, 1), (1, 4), (2, 1), (1, 2))
_OTHER_DYNAMIC_SIZES = ((5, 1), (1, 3), (4, 6), (7, 4))


def step(weight):
    def register(function):
        STEPS.extend([function] * weight)
        return function

    return register


class Draw:
    """All choices are `random.randint`, of which the lowest is the plainest, as shrinking wants."""

    def __init__(self, random):
        self.random = random
        self.numbers = np.random.default_rng(self.between(0, 2**16))
        self.pool = []
        self.depth = 0
        """Of control flow. A function can have no inputs of its own."""
        self.has_empty_axes = self.chance(6)
        self.has_wide_integers = self.chance(15)
        self.dynamic_sizes = []
        if self.chance(40):
            self.dynamic_sizes = [self.pick(_DYNAMIC_SIZES), self.pick(_OTHER_DYNAMIC_SIZES)]
        self.hides_sizes = bool(self.dynamic_sizes) and self.chance(35)
        """Whether inputs may leave sizes dynamic that are the same in each call."""

    def between(self, low, high):
        require(low <= high)
        return self.random.randint(low, high)

    def chance(self, percent):
        return self.between(0, 99) >= 100 - percent

    def pick(self, choices):
        choices = choices.split() if isinstance(choices, str) else list(choices)
        return choices[self.between(0, len(choices) - 1)]

    def order(self, count):
        left = list(range(count))
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(count)]

    def axis(self, rank):
        """From either end."""
        return self.between(0, rank - 1) - rank * self.chance(30)

    def size(self):
        return 0 if self.has_empty_axes and self.chance(20) else self.pick(_SIZES)

    def attempt(self, function, x):
        """The step's result, or `x` if it does not suit."""
        known = len(self.pool)
        try:
            return self.keep(function(self, x))
        except Unfit:
            del self.pool[known:]
            return x

    def keep(self, x):
        """Later steps may use it too, and it may become an output."""
        self.pool.append(x)
        return x

    def values(self, shape, dtype):
        if dtype == BOOL:
            return np.asarray(self.numbers.random(shape) < 0.5)
        if dtype.kind in "iu" and self.has_wide_integers and self.chance(60):
            limits = np.iinfo(dtype)
            wide = self.numbers.integers(limits.min, limits.max, shape, dtype, endpoint=True)
            shifts = self.numbers.integers(0, limits.bits, shape, dtype)
            return np.asarray(wide >> shifts * (shifts % 2), dtype)
        if dtype.kind in "iu":
            reach = 120 if dtype.itemsize < 4 else 9
            lowest = 0 if dtype in (np.uint32, np.uint64) else -reach
            return np.asarray(self.numbers.integers(lowest, reach + 1, shape)).astype(dtype)
        return np.asarray(2 * self.numbers.standard_normal(shape), dtype)

    def constant(self, shape, dtype=F32):
        require(None not in shape)
        style = self.between(0, 9)
        if style < 5:
            return constant(self.values(shape, dtype))
        if style < 9:
            return constant(np.full(shape, self.pick(_SPECIAL)).astype(dtype))
        return constant(np.asarray(self.numbers.choice(_SPECIAL, shape)).astype(dtype))

    def weights(self, *shape, dtype=F32):
        """Mostly a constant, which is sometimes one that another layer has too."""
        require(None not in shape)
        if self.chance(12):
            return self.input(shape, dtype) if self.chance(70) else self.constant(shape, dtype)
        for x in self.pool:
            if x.node.op == "Const" and (x.dtype, x.shape) == (dtype, list(shape)):
                return x
        values = self.values(shape, dtype)
        return self.keep(constant(values / 4 if dtype.kind == "f" else values, dtype))

    def input(self, sizes, dtype=F32):
        """Each size is a number, or one for each call."""
        sizes = [size if isinstance(size, tuple) else (size,) * CALLS for size in sizes]
        shape = [size[0] if len(set(size)) == 1 else None for size in sizes]
        if self.depth:
            return self.constant(shape, dtype)
        if self.hides_sizes and self.chance(45):
            shape = [None if self.chance(50) else size for size in shape]
        require(np.prod([max(size) for size in sizes]) < 2**17)
        arrays = [self.values([size[call] for size in sizes], dtype) for call in range(CALLS)]
        if dtype.kind == "f" and self.chance(15):
            arrays = [np.asarray(np.round(array * 2) / 2 + 0, dtype) for array in arrays]
        return self.keep(source("Placeholder", arrays, shape=Shape(shape)))

    def positions(self, shape, count):
        """Indices below `count`, which are a constant or come from an input."""
        require(count > 0)
        dtype = self.pick([I32, I32, I64])
        if self.chance(35) or any(isinstance(size, tuple) for size in shape):
            return ops.FloorMod(self.input(shape, dtype), float(count))
        return constant(self.numbers.integers(0, count, shape), dtype)

    def indices(self, numbers):
        return constant(numbers, I64 if self.chance(15) else I32)

    def broadcast_sizes(self, x, may_grow=True):
        """Sizes that go with those of `x`: often those of a scalar or of its channels."""
        sizes, one = x.sizes, (1,) * CALLS
        match self.between(0, 9):
            case 0 | 1 | 2:
                return []
            case 3 | 4:
                return [one] * self.between(0, max(x.rank - 1, 0)) * self.chance(30) + sizes[-1:]
            case 5:
                return sizes
            case 6:
                return [one] * self.between(1, max(1, x.rank + may_grow))
        sizes = [size if self.chance(50) else one for size in sizes]
        if may_grow and self.chance(35):
            pairs = zip([one, *x.sizes], [one, *sizes], strict=True)
            sizes = [(self.size(),) * CALLS if own == one else size for own, size in pairs]
        return sizes[self.between(0, len(sizes)) * self.chance(40) :]

    def constant_for(self, x, number=None):
        """One that broadcasts with `x`. With a `number`, a splat of it."""
        shape = [size[0] if len(set(size)) == 1 else 1 for size in self.broadcast_sizes(x)]
        if number is None:
            return self.constant(shape, x.dtype)
        return constant(np.full(shape, number).astype(x.dtype))

    def operand_for(self, x, dtype=None):
        dtype, kind = dtype or x.dtype, self.between(0, 9)
        if kind < 5 and dtype == x.dtype:
            return self.constant_for(x)
        known = [y for y in self.pool if y.dtype == dtype and _broadcast_together(x, y)]
        if kind < 8 and known:
            return self.pick(known)
        if kind < 9:
            sizes = self.broadcast_sizes(x)
            if sizes and self.dynamic_sizes and self.chance(30):  # It is repeated in one call only.
                axis = self.between(0, len(sizes) - 1)
                sizes[axis] = self.pick([(sizes[axis][0], 1), (1, sizes[axis][1])])
            return self.input(sizes, dtype)
        if self.chance(50):
            return ops.Fill(ops.Shape(x), self.constant([], dtype))
        small = self.input(self.broadcast_sizes(x, may_grow=False), dtype)
        return ops.BroadcastTo(small, ops.Shape(x))

    def twin(self, x):
        """A tensor of the same type and shape."""
        known = [y for y in self.pool if (y.dtype, y.sizes) == (x.dtype, x.sizes)]
        if known and self.chance(60):
            return self.pick(known)
        if None not in x.shape and self.chance(40):
            return self.constant(x.shape, x.dtype)
        return self.input(x.sizes, x.dtype)

    def either_way(self, op, x, y):
        return ops(op, y, x) if self.chance(35) else ops(op, x, y)

    def size_of(self, x, axis):
        """A number, or a scalar that is read from the shape."""
        if x.shape[axis] is not None and not self.chance(8):
            return x.shape[axis]
        axis %= x.rank
        if self.chance(20):
            return ops.results("Unpack", ops.Shape(x), num=x.rank)[axis]
        return ops.StridedSlice(ops.Shape(x), [axis], [axis + 1], [1], shrink_axis_mask=1)

    def sizes_of(self, x):
        return [self.size_of(x, axis) for axis in range(x.rank)]


def _broadcast_together(x, y):
    pairs = zip(reversed(x.sizes), reversed(y.sizes), strict=False)
    return all(m == n or 1 in (m, n) for a, b in pairs for m, n in zip(a, b, strict=True))


def vector(sizes):
    return ops.Pack(*sizes) if any(isinstance(size, Tensor) for size in sizes) else list(sizes)


def times(*sizes):
    product = int(np.prod([size for size in sizes if not isinstance(size, Tensor)]))
    for size in sizes:
        if isinstance(size, Tensor):
            product = size if product == 1 else ops.Mul(product, size)
    return product


def cast(x, dtype):
    def fits(array):
        if array.dtype.kind != "f" or dtype.kind not in "iu":
            return True
        wide, limits = array.astype(float), np.iinfo(dtype)
        return ((wide >= limits.min) & (wide < limits.max)).all()

    return ops.Cast(x, DstT=dtype, is_valid=fits)


def as_type(x, *dtypes):
    return x if x.dtype in dtypes else cast(x, dtypes[0])


def as_float(x):
    return as_type(x, F32)


def as_number(x):
    return cast(x, F32) if x.dtype == BOOL else x


def as_rank(draw, x, rank):
    while x.rank < rank:
        x = ops.ExpandDims(x, draw.between(0, x.rank))
    if x.rank > rank:
        sizes, extra = draw.sizes_of(x), x.rank - rank + 1
        x = ops.Reshape(x, vector([times(*sizes[:extra]), *sizes[extra:]]))
    return x


def has_elements(*arrays):
    return all(array.size for array in arrays)
