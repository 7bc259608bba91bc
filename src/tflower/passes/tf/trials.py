"""Finding the shapes that regions would give if every dynamic size were the same number."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects import func, tf
from tflower.errors import Error
from tflower.ir import UNKNOWN, Module, Region, Shape, Size, Value, dense, is_static
from tflower.ir.module import copy_into
from tflower.rewrite import apply_greedily, observing

# Windows need room, and reshapes need divisors.
_TRIAL_SIZES = (12, 960)
_MOST_TRIALS = 8

Call = tuple[Region, Sequence[Value]]
Shapes = list[list[Shape | None]]


class _Trial(NamedTuple):
    number: int
    symbols: Container[int] | None = None
    """If given, other sizes stay dynamic."""


def trial_shapes(calls: Sequence[Call]) -> Iterator[Shapes]:
    """At each size that the model takes, the shapes that each region yields on its arguments."""
    return _shapes(calls, map(_Trial, _TRIAL_SIZES))


def shapes_around_a_turn(body: Region, initial: Sequence[Value]) -> list[Shapes]:
    """At each size, the shapes of a loop's values before its first turn, and after it.

    If some dynamic size can have neither, as that of a layer's inputs, they are tried one by one.
    """
    passing = Region(argument.type for argument in body.arguments)
    passing.add(tf.Yield.build(passing.arguments))
    calls = [(passing, initial), (body, initial)]
    sizes = [size for x in initial for size in x.shape or () if not isinstance(size, int)]
    choices = [(), *dict.fromkeys(size.symbols for size in sizes)][:_MOST_TRIALS]
    alone = (_Trial(_TRIAL_SIZES[0], symbols) for symbols in choices)
    return list(trial_shapes(calls)) or list(_shapes(calls, alone))


def _shapes(calls: Sequence[Call], trials: Iterable[_Trial]) -> Iterator[Shapes]:
    for trial in trials:
        try:
            shapes = [_yielded_shapes(region, arguments, trial) for region, arguments in calls]
        except Error:
            continue
        yield shapes


def _at(size: Size, trial: _Trial) -> Size:
    if isinstance(size, int) or size is UNKNOWN:
        return size
    if trial.symbols is not None and not all(symbol in trial.symbols for symbol in size.symbols):
        return UNKNOWN
    return int(size.scale * trial.number ** len(size.symbols))


def _stand_in(value: Value, trial: _Trial, function: Region) -> Value:
    shape = value.shape and tuple(_at(size, trial) for size in value.shape)
    constant = value.constant
    if value.contents is not None:
        entries = tuple(_at(entry, trial) for entry in value.contents.flat)
        if is_static(entries):
            constant = dense(np.reshape(entries, value.contents.shape), value.element)
    if constant is not None:
        return function.add(tf.Const.build([], {"value": constant})).result
    function.arguments.append(Value(value.element, shape))
    return function.arguments[-1]


def _yielded_shapes(
    region: Region, arguments: Sequence[Value], trial: _Trial
) -> list[Shape | None]:
    function, captures = Region(), region.captures()
    outside = [_stand_in(value, trial, function) for value in (*arguments, *captures)]
    stand_ins = dict(zip(region.arguments + captures, outside, strict=True))
    results = copy_into(function, region, stand_ins)
    function.add(func.return_.build(results))
    module = Module()
    func.define(module, "trial", function)
    with observing(None):
        apply_greedily(module, None)
    return [value.shape for value in function.yielded]
