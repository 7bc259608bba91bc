import numpy as np

from tests.generated.drawing import F32, I32, as_float, as_rank, as_type, step, times, vector
from tests.generated.graph import ops, require
from tests.generated.steps.layers import after_layer, before_layer


def _is_empty_only_by_type(draw, x):
    """A matrix size that is 0 only at run time is a known failure of XNNPACK."""
    return x.always(np.size) or not (draw.dynamic_sizes or None in x.shape)


def _width(draw):
    return max(draw.size(), int(draw.hides_sizes))


def _matrices(draw, batch, rows, columns, dtype, is_transposed):
    sizes = [*batch, *((columns, rows) if is_transposed else (rows, columns))]
    shape = [size[0] if len(set(size)) == 1 else None for size in sizes]
    return draw.input(sizes, dtype) if None in shape else draw.weights(*shape, dtype=dtype)


@step(7)
def dense(draw, x):
    require(x.rank and _is_empty_only_by_type(draw, x))
    x = before_layer(draw, as_float(x))
    if x.rank > 2 and draw.chance(30):
        x = draw.keep(ops.Transpose(x, [0, *(1 + axis for axis in draw.order(x.rank - 1))]))
    sizes, units = draw.sizes_of(x), _width(draw)
    cut = draw.pick([x.rank - 1, x.rank - 1, 1])
    flat = [-1 if draw.chance(50) else times(*sizes[:cut]), times(*sizes[cut:])]
    rows = x if x.rank == 2 else draw.keep(ops.Reshape(x, vector(flat)))
    flip_a, flip_b = draw.chance(10), draw.chance(30)
    weights = _matrices(draw, [], rows.sizes[not flip_a], (units, units), F32, flip_b)
    result = draw.keep(ops.MatMul(rows, weights, transpose_a=flip_a, transpose_b=flip_b))
    if x.rank > 2 and not flip_a and draw.chance(60):
        tail = [2, units // 2] if units % 2 == 0 and draw.chance(40) else [units]
        result = ops.Reshape(result, vector([*sizes[:cut], *tail]))
    return after_layer(draw, result)


@step(4)
def batch_matmul(draw, x):
    x = as_rank(draw, as_type(x, F32, I32), max(x.rank, 2))
    require(_is_empty_only_by_type(draw, x))
    swap = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
    if draw.chance(25):
        x = draw.keep(ops.Transpose(x, swap))
    adj_x, adj_y, units = draw.chance(25), draw.chance(35), _width(draw)
    batch = [size if draw.chance(60) else (1, 1) for size in x.sizes[:-2]]
    batch = draw.pick([[], batch, batch[1:], [(2, 2), *batch], [(1, 1), *batch]])
    y = _matrices(draw, batch, x.sizes[-1 - adj_x], (units, units), x.dtype, adj_y)
    if draw.chance(15):
        y, adj_y = ops.Transpose(x, swap), adj_x
    if draw.chance(20):
        return after_layer(draw, ops.BatchMatMulV2(y, x, adj_x=not adj_y, adj_y=not adj_x))
    return after_layer(draw, ops.BatchMatMulV2(x, y, adj_x=adj_x, adj_y=adj_y))


@step(2)
def einsum(draw, x):
    require(0 < x.rank < 6 and _is_empty_only_by_type(draw, x))
    x = as_float(x)
    sizes = dict(zip("abcde", x.sizes, strict=False))
    first = list(sizes)
    second = [letter for letter in first if draw.chance(50)]
    for letter in "yz"[: draw.between(0, 2)]:
        sizes[letter] = (_width(draw),) * 2
        second.append(letter)
    second = [second[place] for place in draw.order(len(second))]
    kept = [n for n in sizes if draw.chance(30 if n in first and n in second else 92)]
    kept = [kept[place] for place in draw.order(len(kept))] if draw.chance(50) else kept
    shape = [sizes[n][0] if len(set(sizes[n])) == 1 else None for n in second]
    y = draw.input([sizes[n] for n in second]) if None in shape else draw.weights(*shape)
    equation = "{},{}->{}".format(*map("".join, (first, second, kept)))
    return after_layer(draw, ops.Einsum(x, y, equation=equation))


@step(1)
def large_layer(draw, x):
    """Its weights are folded lazily, and on a CPU, XLA gets another form of it."""
    require(not draw.depth and draw.chance(30))
    if draw.chance(50):
        rows = draw.input([draw.pick([16, 17, *draw.dynamic_sizes]), 256])
        return after_layer(draw, ops.MatMul(before_layer(draw, rows), draw.weights(256, 260)))
    image, outputs = draw.pick([([1, 20, 21, 32], 33), ([2, 12, 12, 66], 20)])
    window = {"strides": (1, 1, 1, 1), "padding": draw.pick("SAME VALID")}
    window["dilations"] = (1, draw.between(1, 2), 1, 1)
    weights = draw.weights(3, 3, image[-1], outputs)
    return after_layer(draw, ops.Conv2D(draw.input(image), weights, **window))
