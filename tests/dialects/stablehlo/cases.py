"""Random valid uses of each op. A case is a function that builds the op, and its inputs."""

import numpy as np

from tflower.dialects import stablehlo as hlo
from tflower.dialects.stablehlo.windows import padding_of
from tflower.ir import Region, TensorType, dense
from tflower.ir import types as t
from tflower.ir.attributes import Flags, TypedInt

SIGNED = [t.I8, t.I16, t.I32, t.I64]
INTEGERS = [*SIGNED, t.U8, t.U16, t.U32, t.U64]
FLOATS = [t.F16, t.BF16, t.F32, t.F64]
COMPLEX = [t.C64, t.C128]
BITS = [t.BOOL, *INTEGERS]
REALS = INTEGERS + FLOATS
ALL = [t.BOOL, *REALS, *COMPLEX]
SPECIAL = [0.0, -0.0, 0.5, -1.0, 1.0, 2.5, np.inf, -np.inf, np.nan]

CASES = {}


class Draw:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def integer(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def integers(self, count, least, most):
        return tuple(self.integer(least, most) for _ in range(count))

    def choice(self, options):
        return options[self.integer(0, len(options) - 1)]

    def shape(self, least_rank=0, most_rank=3):
        sizes = self.integers(self.integer(least_rank, most_rank), 1, 4)
        return tuple(size if self.integer(0, 15) else 0 for size in sizes)

    def axes(self, rank, count=None):
        count = self.integer(0, rank) if count is None else count
        return tuple(self.rng.permutation(rank)[:count].tolist())

    def tensor(self, shape, element):
        """Whole numbers, so small that sums of them are exact in any order and any type."""
        values = self.rng.integers(-3, 4, shape)
        if element in COMPLEX:
            values = values + 1j * self.rng.integers(-3, 4, shape)
        return np.asarray(values > 0 if element is t.BOOL else values).astype(element.dtype)

    def any_tensor(self, least_rank=0):
        return self.tensor(self.shape(least_rank), self.choice(ALL))

    def numbers(self, element):
        """A vector with the values at which ops tend to differ."""
        if element.is_integer:
            limits = np.iinfo(element.dtype)
            small = np.array([*range(-3, 10), limits.bits - 1, limits.bits]).astype(element.dtype)
            wide = self.rng.integers(limits.min, limits.max, 8, element.dtype)
            ends = np.array([limits.min, limits.max], element.dtype)
            return self.rng.permutation(np.concatenate([small, wide, ends]))
        values = 2 * self.rng.standard_normal(25)
        if element in COMPLEX:
            values = values + 1j * self.rng.standard_normal(25)
        elif element.is_float:
            values[: len(SPECIAL)] = SPECIAL
        return self.rng.permutation(values > 0 if element is t.BOOL else values).astype(
            element.dtype
        )


def case(function):
    CASES[function.__name__.rstrip("_")] = function
    return function


def op(definition, *inputs, **attrs):
    return (lambda *values: definition.build(values, attrs).results), inputs


def constant(value, element=t.I32):
    return hlo.DIALECT.make_constant(dense(np.array(value, element.dtype), element))


def region(function, *types):
    body = Region(types)
    results = function(*body.arguments)
    body.add(hlo.return_.build(results if isinstance(results, list) else [results]))
    return body


def scalar_region(function, *elements):
    return region(function, *(TensorType(element, ()) for element in elements))


def compared(direction):
    return lambda x, y, *_: hlo.compare(x, y, comparison_direction=direction)


def elementwise(name, elements):
    definition = hlo.chlo.DIALECT.ops[name[5:]] if "." in name else hlo.DIALECT.ops[name]

    def draw_case(draw):
        element = draw.choice(elements)
        return op(definition, *(draw.numbers(element) for _ in definition.operand_names))

    CASES[name] = draw_case


for names, elements in [
    ("add multiply maximum minimum", ALL),
    ("subtract negate clamp", REALS + COMPLEX),
    ("abs sign", SIGNED + FLOATS + COMPLEX),
    ("and or xor not", BITS),
    ("shift_left shift_right_arithmetic shift_right_logical popcnt count_leading_zeros", INTEGERS),
    ("atan2 cbrt ceil floor is_finite round_nearest_afz round_nearest_even", FLOATS),
    ("cosine exponential exponential_minus_one log log_plus_one logistic", FLOATS + COMPLEX),
    ("imag real rsqrt sine sqrt tan tanh", FLOATS + COMPLEX),
    ("complex", [t.F32, t.F64]),
    ("chlo.acos chlo.acosh chlo.asin chlo.asinh chlo.atan chlo.atanh", FLOATS + COMPLEX),
    ("chlo.cosh chlo.sinh chlo.square chlo.tan", FLOATS + COMPLEX),
    ("chlo.erf chlo.erfc chlo.erf_inv chlo.lgamma chlo.next_after", FLOATS),
]:
    for name in names.split():
        elementwise(name, elements)


def _division(draw, definition, elements):
    element = draw.choice(elements)
    x, y = draw.numbers(element), draw.numbers(element)
    if element.is_integer:  # The specification leaves these open.
        y[(y == 0) | (y.astype(float) == -1)] = 7
    return op(definition, x, y)


@case
def divide(draw):
    return _division(draw, hlo.divide, REALS + COMPLEX)


@case
def remainder(draw):
    return _division(draw, hlo.remainder, REALS)


@case
def power(draw):
    element = draw.choice([*SIGNED, *FLOATS, *COMPLEX])
    exponents = draw.tensor(25, element) if element.is_integer else draw.numbers(element)
    return op(hlo.power, draw.numbers(element), exponents)


@case
def compare(draw):
    element = draw.choice(ALL)
    x, y = draw.numbers(element), draw.numbers(element)
    y[:5] = x[:5]
    directions = ["EQ", "NE"] + ([] if element in COMPLEX else ["LT", "LE", "GT", "GE"])
    kind = draw.choice(["FLOAT", "TOTALORDER"]) if element.is_float else "NOTYPE"
    return op(hlo.compare, x, y, comparison_direction=draw.choice(directions), compare_type=kind)


@case
def select(draw):
    x = draw.any_tensor()
    condition = draw.tensor(draw.choice([(), x.shape]), t.BOOL)
    return op(hlo.select, condition, x, draw.tensor(x.shape, t.element_of(x.dtype)))


@case
def convert(draw):
    inputs = [draw.numbers(draw.choice(elements)) for elements in (BITS, FLOATS, COMPLEX)]
    targets = [draw.choice(ALL) for _ in inputs]
    return lambda *xs: [hlo.convert(x, element=e) for x, e in zip(xs, targets, strict=True)], inputs


@case
def bitcast_convert(draw):
    old, new = draw.choice(REALS), draw.choice(INTEGERS)
    parts = new.dtype.itemsize // old.dtype.itemsize
    shape = draw.shape() + ((parts,) if parts > 1 else ())
    return op(hlo.bitcast_convert, draw.tensor(shape, old), element=new)


@case
def reduce_precision(draw):
    x = draw.numbers(draw.choice(FLOATS))
    bits = {"exponent_bits": draw.integer(1, 9), "mantissa_bits": draw.integer(0, 8)}
    bits = {name: TypedInt(count, t.I32) for name, count in bits.items()}
    return op(hlo.reduce_precision, x, **bits)


@case
def iota(draw):
    shape, element = draw.shape(1), draw.choice(REALS + COMPLEX)
    return op(hlo.iota, shape=shape, element=element, iota_dimension=draw.axes(len(shape), 1)[0])


@case
def dynamic_iota(draw):
    shape, element = draw.shape(1), draw.choice(REALS)
    (axis,) = draw.axes(len(shape), 1)
    return lambda: [hlo.dynamic_iota(constant(shape), element=element, iota_dimension=axis)], []


@case
def get_dimension_size(draw):
    x = draw.any_tensor(1)
    return op(hlo.get_dimension_size, x, dimension=draw.integer(0, x.ndim - 1))


@case
def reshape(draw):
    x = draw.any_tensor()
    return op(hlo.reshape, x, shape=(*x.shape[::-1], 1))


@case
def dynamic_reshape(draw):
    x = draw.any_tensor()
    return lambda value: [hlo.dynamic_reshape(value, constant(x.shape[::-1], t.I64))], [x]


@case
def transpose(draw):
    x = draw.any_tensor()
    return op(hlo.transpose, x, permutation=draw.axes(x.ndim, x.ndim))


@case
def reverse(draw):
    x = draw.any_tensor()
    return op(hlo.reverse, x, dimensions=draw.axes(x.ndim))


@case
def broadcast(draw):
    return op(hlo.broadcast, draw.any_tensor(), broadcast_sizes=draw.shape())


def _broadcast(draw):
    shape = draw.shape(0, 4)
    axes = draw.axes(len(shape))
    return draw.tensor([draw.choice([1, shape[a]]) for a in axes], draw.choice(ALL)), shape, axes


@case
def broadcast_in_dim(draw):
    x, shape, axes = _broadcast(draw)
    return op(hlo.broadcast_in_dim, x, shape=shape, broadcast_dimensions=axes)


@case
def dynamic_broadcast_in_dim(draw):
    x, shape, axes = _broadcast(draw)
    build = hlo.dynamic_broadcast_in_dim
    return lambda value: [build(value, constant(shape), broadcast_dimensions=axes)], [x]


@case
def concatenate(draw):
    shape, element = draw.shape(1), draw.choice(ALL)
    (axis,) = draw.axes(len(shape), 1)
    lengths = draw.integers(draw.integer(1, 3), 0, 3)
    parts = [draw.tensor((*shape[:axis], n, *shape[axis + 1 :]), element) for n in lengths]
    return op(hlo.concatenate, *parts, dimension=axis)


def _padding(draw):
    x = draw.any_tensor()
    low, gaps = draw.integers(x.ndim, -2, 2), draw.integers(x.ndim, 0, 2)
    high = tuple(draw.integer(max(-2, -n - a), 2) for n, a in zip(x.shape, low, strict=True))
    amounts = {"edge_padding_low": low, "edge_padding_high": high, "interior_padding": gaps}
    return [x, draw.tensor((), t.element_of(x.dtype))], amounts


@case
def pad(draw):
    inputs, amounts = _padding(draw)
    return op(hlo.pad, *inputs, **amounts)


@case
def dynamic_pad(draw):
    inputs, amounts = _padding(draw)
    return lambda *values: [hlo.dynamic_pad(*values, *map(constant, amounts.values()))], inputs


def _bounds(draw):
    x = draw.any_tensor()
    limits = tuple(draw.integer(size // 2, size) for size in x.shape)
    starts = tuple(draw.integer(0, (limit + 1) // 2) for limit in limits)
    strides = draw.integers(x.ndim, 1, 3)
    return x, {"start_indices": starts, "limit_indices": limits, "strides": strides}


@case
def slice_(draw):
    x, bounds = _bounds(draw)
    return op(hlo.slice_, x, **bounds)


@case
def real_dynamic_slice(draw):
    x, bounds = _bounds(draw)
    return lambda value: [hlo.real_dynamic_slice(value, *map(constant, bounds.values()))], [x]


def _window(draw):
    x, element = draw.any_tensor(), draw.choice(INTEGERS)
    sizes = tuple(draw.integer(size // 2, size) for size in x.shape)
    return x, [draw.tensor((), element) for _ in x.shape], sizes


@case
def dynamic_slice(draw):
    x, starts, sizes = _window(draw)
    return op(hlo.dynamic_slice, x, *starts, slice_sizes=sizes)


@case
def dynamic_update_slice(draw):
    x, starts, sizes = _window(draw)
    return op(hlo.dynamic_update_slice, x, draw.tensor(sizes, t.element_of(x.dtype)), *starts)


def _indexing(draw):
    """An operand's shape, starts, slice sizes, dimension numbers, and the shape that they give."""
    shape = draw.integers(draw.integer(1, 4), 1, 4)
    roles = [draw.choice(["kept", "kept", "collapsed", "batching"]) for _ in shape]
    kept, collapsed, batching = (
        tuple(axis for axis, own in enumerate(roles) if own == role)
        for role in ("kept", "collapsed", "batching")
    )
    sizes = tuple(draw.integer(1, n) if axis in kept else 1 for axis, n in enumerate(shape))
    indexed = tuple(a for a in draw.axes(len(shape), len(shape)) if a not in batching)
    indexed = indexed[: draw.integer(1, 3)]
    batch = list(draw.shape(len(batching), len(batching) + 2))
    partners = draw.axes(len(batch), len(batching))
    for axis, partner in zip(batching, partners, strict=True):
        batch[partner] = shape[axis]
    vector = draw.integer(0, len(batch))
    is_implied = vector == len(batch) and len(indexed) == 1 and draw.integer(0, 1)
    held = batch if is_implied else (*batch[:vector], len(indexed), *batch[vector:])
    starts = draw.rng.integers(-1, 4, held).astype(draw.choice([t.I8, t.I32, t.I64, t.U8]).dtype)
    offsets = tuple(sorted(draw.axes(len(batch) + len(kept), len(kept))))
    for place, axis in zip(offsets, kept, strict=True):
        batch.insert(place, sizes[axis])
    partners = tuple(partner + (partner >= vector) for partner in partners)
    return shape, starts, sizes, (offsets, collapsed, batching, partners, indexed, vector), batch


@case
def gather(draw):
    shape, starts, sizes, numbers, _ = _indexing(draw)
    x, dims = draw.tensor(shape, draw.choice(ALL)), hlo.GatherDimensions(*numbers)
    return op(hlo.gather, x, starts, slice_sizes=sizes, dimension_numbers=dims)


@case
def dynamic_gather(draw):
    shape, starts, sizes, numbers, _ = _indexing(draw)
    dims = hlo.GatherDimensions(*numbers)

    def build(*values):
        return [hlo.dynamic_gather(*values, constant(sizes), dimension_numbers=dims)]

    return build, [draw.tensor(shape, draw.choice(ALL)), starts]


@case
def scatter(draw):
    shape, starts, _, numbers, updated = _indexing(draw)
    element, dims = draw.choice(ALL), hlo.ScatterDimensions(*numbers)
    inputs = [draw.tensor(shape, element), starts, draw.tensor(updated, element)]
    combine = draw.choice([hlo.add] if element in COMPLEX else [hlo.add, hlo.maximum])

    def build(*values):
        body = scalar_region(combine, element, element)
        return hlo.scatter.build(values, {"scatter_dimension_numbers": dims}, [body]).results

    return build, inputs


def _reducing(draw, definition, shape, **attrs):
    """XLA may use the initial value any number of times, so it must change nothing."""
    element = draw.choice(ALL)
    combine, initial = hlo.add, np.zeros((), element.dtype)
    if element in FLOATS and draw.integer(0, 1):
        combine, initial = hlo.maximum, np.array(-np.inf, element.dtype)

    def build(*values):
        return definition.build(values, attrs, [scalar_region(combine, element, element)]).results

    return build, [draw.tensor(shape, element), initial]


@case
def reduce(draw):
    shape = draw.shape()
    return _reducing(draw, hlo.reduce, shape, dimensions=draw.axes(len(shape)))


def _borders(draw, sizes):
    return padding_of([(draw.integer(-(n > 1), 2), draw.integer(-(n > 2), 2)) for n in sizes])


@case
def reduce_window(draw):
    shape = draw.shape(1)
    names = ("window_dimensions", "window_strides", "base_dilations", "window_dilations")
    attrs = {name: draw.integers(len(shape), 1, 2) for name in names}
    return _reducing(draw, hlo.reduce_window, shape, padding=_borders(draw, shape), **attrs)


@case
def select_and_scatter(draw):
    shape, element = draw.integers(draw.integer(1, 3), 2, 5), draw.choice(SIGNED + FLOATS)
    taps, strides = draw.integers(len(shape), 1, 2), draw.integers(len(shape), 1, 2)
    borders = [draw.integers(2, 0, n - 1) for n in taps]
    axes = zip(shape, taps, strides, borders, strict=True)
    counts = [(n + sum(border) - tap) // stride + 1 for n, tap, stride, border in axes]
    attrs = {"window_dimensions": taps, "window_strides": strides, "padding": padding_of(borders)}

    def build(*values):
        bodies = [scalar_region(f, element, element) for f in (compared("GE"), hlo.add)]
        return hlo.select_and_scatter.build(values, attrs, bodies).results

    x = draw.rng.permutation(np.prod(shape)).reshape(shape)  # A tie may go either way.
    return build, [x.astype(element.dtype), draw.tensor(counts, element), draw.tensor((), element)]


@case
def sort(draw):
    shape, element = (*draw.shape(0, 2), draw.integer(1, 19)), draw.choice([t.BOOL, *REALS])
    attrs = {"dimension": draw.choice([-1, draw.integer(0, len(shape) - 1)]), "is_stable": True}
    comparator = compared(draw.choice(["LT", "GT"]))

    def build(*values):
        body = scalar_region(comparator, element, element, t.F32, t.F32)
        return hlo.sort.build(values, attrs, [body]).results

    return build, [draw.tensor(shape, element), draw.tensor(shape, t.F32)]


def top_k(draw):
    x = draw.numbers(draw.choice(REALS)).reshape(5, 5)
    return op(hlo.chlo.DIALECT.ops["top_k"], x, k=draw.integer(1, 5))


CASES["chlo.top_k"] = top_k


def _product_types(draw):
    widening = [(t.I8, t.I32), (t.BF16, t.F32), (t.F16, t.F32)]
    return draw.choice([(element, element) for element in REALS + COMPLEX] + widening)


@case
def dot(draw):
    (element, result), inner = _product_types(draw), draw.integer(0, 4)
    shapes = (*draw.shape(0, 1), inner), (inner, *draw.shape(0, 1))
    return op(hlo.dot, *(draw.tensor(shape, element) for shape in shapes), element=result)


@case
def dot_general(draw):
    (element, result), batch, inner = _product_types(draw), draw.shape(0, 2), draw.shape(0, 2)
    inputs, batching, contracting = [], [], []
    for _ in range(2):
        x = draw.tensor(batch + inner + draw.shape(0, 2), element)
        places = draw.axes(x.ndim, x.ndim)
        inputs.append(np.moveaxis(x, range(x.ndim), places))
        batching.append(places[: len(batch)])
        contracting.append(places[len(batch) : len(batch + inner)])
    dims = hlo.DotDimensions(batching, contracting)
    return op(hlo.dot_general, *inputs, dot_dimension_numbers=dims, element=result)


@case
def convolution(draw):
    (element, result), count = _product_types(draw), draw.integer(0, 3)
    feature_groups, batch_groups = draw.choice([(1, 1), (2, 1), (3, 1), (1, 2)])
    batch, per_group, outputs = draw.shape(3, 3)
    sizes = draw.integers(count, 1, 5)
    shapes = (
        (batch * batch_groups, *sizes, per_group * feature_groups),
        (*draw.integers(count, 1, 2), per_group, outputs * feature_groups * batch_groups),
    )
    layouts = [draw.axes(count + 2, count + 2) for _ in range(3)]
    inputs = [
        np.moveaxis(draw.tensor(shape, element), range(count + 2), layout)
        for shape, layout in zip(shapes, layouts, strict=False)
    ]
    factors = ("window_strides", "lhs_dilation", "rhs_dilation")
    return op(
        hlo.convolution,
        *inputs,
        dimension_numbers=hlo.ConvDimensions(*layouts),
        padding=_borders(draw, sizes),
        window_reversal=Flags(map(bool, draw.integers(count, 0, 1))),
        feature_group_count=feature_groups,
        batch_group_count=batch_groups,
        element=result,
        **{name: draw.integers(count, 1, 2) for name in factors},
    )


def _batch_norm(draw, definition):
    shape, element = draw.integers(draw.integer(1, 3), 2, 4), draw.choice([t.F32, t.F64])
    (axis,) = draw.axes(len(shape), 1)
    vectors = [np.abs(draw.tensor(shape[axis], element)) for _ in definition.operand_names[1:]]
    return op(definition, draw.tensor(shape, element), *vectors, epsilon=0.25, feature_index=axis)


@case
def batch_norm_inference(draw):
    return _batch_norm(draw, hlo.batch_norm_inference)


@case
def batch_norm_training(draw):
    return _batch_norm(draw, hlo.batch_norm_training)


@case
def fft(draw):
    kind, lengths = (
        draw.choice(["FFT", "IFFT", "RFFT", "IRFFT"]),
        draw.integers(draw.integer(1, 3), 1, 5),
    )
    taken = (*lengths[:-1], lengths[-1] // 2 + 1) if kind == "IRFFT" else lengths
    x = draw.tensor(
        draw.shape(0, 1) + taken, draw.choice([t.F32, t.F64] if kind == "RFFT" else COMPLEX)
    )
    return op(hlo.fft, x, fft_type=kind, fft_length=lengths)


@case
def optimization_barrier(draw):
    return op(hlo.optimization_barrier, draw.any_tensor(), draw.any_tensor())


def _branching(draw, definition, selector):
    def build(chosen, x):
        branches = [region(lambda f=f: f(x, x)) for f in (hlo.add, hlo.multiply)]
        return definition.build([chosen], {}, branches).results

    return build, [draw.tensor((), selector), draw.any_tensor()]


@case
def if_(draw):
    return _branching(draw, hlo.if_, t.BOOL)


@case
def case_(draw):
    return _branching(draw, hlo.case, t.I32)


@case
def while_(draw):
    def build(*values):
        types = [value.type for value in values]
        condition = region(lambda turns, _: compared("GT")(turns, constant(0)), *types)
        body = region(lambda turns, x: [hlo.subtract(turns, constant(1)), hlo.add(x, x)], *types)
        return hlo.while_.build(values, {}, [condition, body]).results

    return build, [draw.tensor((), t.I32), draw.any_tensor()]
