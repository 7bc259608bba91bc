"""Branches and loops, in the form with functions that TensorFlow 2 writes."""

import numpy as np

from tests.generated.drawing import BOOL, F32, I32, STEPS, as_type, cast, step
from tests.generated.graph import Function, apply, constant, ops, require, source
from tests.generated.graph_def import Shape
from tests.generated.steps.joining import concatenate
from tests.generated.steps.shape import pad, tile
from tests.generated.steps.slicing import plain_slice

_DEEPEST = 2
_TRIES = 6


def _function(draw, arguments, body):
    """Its steps see only its parameters, and are tried on the values of `arguments`."""
    parameters = [source("Parameter", x.arrays) for x in arguments]
    outer, draw.pool = draw.pool, list(parameters)
    draw.depth += 1
    try:
        return Function(parameters, body(*parameters))
    finally:
        draw.pool = outer
        draw.depth -= 1


def _changed(draw, x):
    """A tensor of the type and shape of `x`, or else `x`."""
    like = y = x
    for _ in range(draw.between(0, _TRIES)):
        y = draw.attempt(draw.pick(STEPS), y)
        if (y.dtype, y.sizes) == (x.dtype, x.sizes):
            like = y
        elif draw.chance(60):
            y = like
    return like


def _carried(draw, x):
    require(draw.depth < _DEEPEST)
    others = [y for y in draw.pool if y.node.op != "Const"]
    return [x, *(draw.pick(others) for _ in range(draw.between(0, 2)))]


def _one_of(draw, results):
    return draw.pick([draw.keep(x) for x in results]) if draw.chance(25) else results[0]


def _flag(draw, x):
    match draw.between(0, 4):
        case 0:
            return draw.constant([], BOOL)
        case 1:
            return ops.Greater(ops.Size(x), draw.pick([x.arrays[0].size - 1, 1]))
        case 2:
            return draw.input([], BOOL)
    return ops.Greater(ops.Sum(as_type(x, F32), list(range(x.rank))), 0.3)


@step(2)
def branch(draw, x):
    carried, is_case = _carried(draw, x), draw.chance(25)
    branches = tuple(
        _function(draw, carried, lambda *given: [_changed(draw, y) for y in given])
        for _ in range(2 + is_case)
    )
    dtypes = tuple(y.dtype for y in carried)
    attrs = {"Tin": dtypes, "Tout": dtypes}

    def run(choice, *arrays):
        results = [function(*arrays) for function in branches]  # LiteRT prepares each of them.
        return results[choice if is_case else int(not choice)]

    if is_case:
        index = cast(draw.positions([], len(branches)), I32)
        results = apply("StatelessCase", [index, *carried], {"branches": branches, **attrs}, run)
    else:
        attrs |= {"then_branch": branches[0], "else_branch": branches[1]}
        results = apply("StatelessIf", [_flag(draw, x), *carried], attrs, run)
    return _one_of(draw, results)


@step(2)
def loop(draw, x):
    turns = cast(draw.positions([], 4), I32)
    if x.rank and draw.chance(25):
        turns = ops.Minimum(ops.GatherV2(ops.Shape(x), 0, 0), 3)
    initial = [constant(0, I32), turns, constant(draw.between(0, 1), I32), *_carried(draw, x)]

    def turn(count, limit, other_count, *given):
        values = [_changed(draw, y) for y in given]
        if values[0].dtype != BOOL and draw.chance(40):
            values[0] = ops.AddV2(values[0], cast(other_count, values[0].dtype))
        if len({(y.dtype, *y.sizes) for y in given}) == 1 and draw.chance(40):
            values.reverse()
        return [ops.AddV2(count, 1), limit, ops.AddV2(other_count, draw.between(1, 2)), *values]

    _, _, count, *results = _while(draw, initial, turn)
    draw.keep(count)
    return _one_of(draw, results)


def _while(draw, initial, turn, **attrs):
    """The first value counts up to the second."""
    condition = _function(draw, initial, lambda count, limit, *_: [ops.Less(count, limit)])
    body = _function(draw, initial, turn)

    def run(*arrays):
        shapes = [array.shape for array in arrays]
        while condition(*arrays)[0]:
            arrays = body(*arrays)
            require(attrs or [array.shape for array in arrays] == shapes)
        return list(arrays)

    types = tuple(x.dtype for x in initial)
    return apply(
        "StatelessWhile", initial, {"T": types, "cond": condition, "body": body, **attrs}, run
    )


def _list_op(op, compute, *operands, **attrs):
    """A list is a dictionary by place, in an array of no axes."""

    def run(*arrays):
        return [np.asarray(compute(*(array[()] for array in arrays)))]

    return apply(op, operands, attrs, run)[0]


@step(2)
def scan(draw, x):
    """A recurrent layer: a loop that reads rows from one list, and writes its states to another."""
    require(x.rank and x.always(np.size) and x.least(0) < 9 and not draw.depth)
    x = as_type(x, F32, I32)
    length = ops.GatherV2(ops.Shape(x), 0, 0)
    state = draw.twin(ops.GatherV2(x, 0, 0))
    row_shape = constant([-1 if size is None else size for size in state.shape], I32)
    typed = {"element_dtype": x.dtype}
    rows = _list_op("TensorListFromTensor", lambda array, _: dict(enumerate(array)), x, row_shape)
    empty = _list_op("TensorListReserve", lambda *_: {}, row_shape, length, **typed)

    def turn(count, limit, rows, states, state):
        draw.pool = [count, state]
        row = _list_op(
            "TensorListGetItem", lambda items, i, _: items[i], rows, count, row_shape, **typed
        )
        mixed = ops(draw.pick("AddV2 Maximum Sub"), _changed(draw, state), draw.keep(row))
        state = _changed(draw, mixed)
        states = _list_op(
            "TensorListSetItem", lambda items, i, item: items | {i: item}, states, count, state
        )
        return [ops.AddV2(count, 1), limit, rows, states, state]

    *_, states, last = _while(draw, [constant(0, I32), length, rows, empty, state], turn)
    draw.keep(last)
    return _list_op(
        "TensorListStack", lambda items, _: [*items.values()], states, row_shape, **typed
    )


@step(1)
def growing_loop(draw, x):
    """StableHLO cannot have it."""
    require(x.rank and not draw.depth and draw.chance(20))
    axis = draw.between(0, x.rank - 1)

    def turn(count, limit, whole):
        last = ops.GatherV2(whole, [0], axis)
        return [ops.AddV2(count, 1), limit, ops.ConcatV2(whole, _changed(draw, last), axis)]

    require(x.least(axis))
    loose = Shape(None if place == axis else size for place, size in enumerate(x.shape))
    initial = [constant(0, I32), cast(draw.positions([], 4), I32), x]
    return _while(draw, initial, turn, output_shapes=(Shape(), Shape(), loose))[-1]


@step(1)
def uneven_branches(draw, x):
    """Sizes choose the branch, or data do. StableHLO cannot have either."""
    require(x.rank and not draw.depth and draw.chance(20))

    def resized(given):
        y = draw.attempt(draw.pick([concatenate, pad, plain_slice, tile]), _changed(draw, given))
        return [y if y.dtype == given.dtype else given]

    first, second = (_function(draw, [x], resized) for _ in range(2))
    attrs = {"Tin": (x.dtype,), "Tout": (x.dtype,), "then_branch": first, "else_branch": second}

    def run(is_first, array):
        return (second(array), first(array))[int(is_first)]

    return apply("StatelessIf", [_flag(draw, x), x], attrs, run)[0]
