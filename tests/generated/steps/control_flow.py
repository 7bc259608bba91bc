"""Branches and loops, in the form with functions that TensorFlow 2 writes."""

import numpy as np

from tests.generated.drawing import BOOL, I32, STEPS, as_number, cast, step
from tests.generated.graph import Function, apply, constant, ops, require, source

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
    return ops.Greater(ops.Sum(cast(as_number(x), np.dtype("f4")), list(range(x.rank))), 0.3)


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
    counters = [constant(0, I32), constant(draw.between(0, 1), I32)]
    initial = [*counters, turns, *_carried(draw, x)]

    def turn(count, other_count, limit, *given):
        values = [_changed(draw, y) for y in given]
        if values[0].dtype != BOOL and draw.chance(40):
            values[0] = ops.AddV2(values[0], cast(other_count, values[0].dtype))
        if len({(y.dtype, *y.sizes) for y in given}) == 1 and draw.chance(40):
            values.reverse()
        return [ops.AddV2(count, 1), ops.AddV2(other_count, draw.between(1, 2)), limit, *values]

    condition = _function(draw, initial, lambda count, _, limit, *__: [ops.Less(count, limit)])
    body = _function(draw, initial, turn)

    def run(*arrays):
        shapes = [array.shape for array in arrays]
        while condition(*arrays)[0]:
            arrays = body(*arrays)
            require([array.shape for array in arrays] == shapes)
        return list(arrays)

    attrs = {"T": tuple(y.dtype for y in initial), "cond": condition, "body": body}
    _, count, _, *results = apply("StatelessWhile", initial, attrs, run)
    draw.keep(count)
    return _one_of(draw, results)
