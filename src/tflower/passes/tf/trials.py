"""Finding the shapes that regions would give if every dynamic size were the same number."""

from collections.abc import Iterator, Sequence

import numpy as np

from tflower.dialects import func, tf
from tflower.errors import Error
from tflower.ir import UNKNOWN, Module, Region, Shape, Size, Value, dense, is_static
from tflower.ir.module import copy_into
from tflower.rewrite import apply_greedily, observing

# Windows need room, and reshapes need divisors.
_TRIAL_SIZES = (12, 960)

Call = tuple[Region, Sequence[Value]]


def trial_shapes(calls: Sequence[Call]) -> Iterator[list[list[Shape | None]]]:
    """At each size that the model takes, the shapes that each region yields on its arguments."""
    for size in _TRIAL_SIZES:
        try:
            shapes = [_yielded_shapes(region, arguments, size) for region, arguments in calls]
        except Error:
            continue
        yield shapes


def shapes_around_a_turn(
    body: Region, initial: Sequence[Value]
) -> Iterator[list[list[Shape | None]]]:
    """At each size, the shapes of a loop's values before its first turn, and after it."""
    passing = Region(argument.type for argument in body.arguments)
    passing.add(tf.Yield.build(passing.arguments))
    return trial_shapes([(passing, initial), (body, initial)])


def _at(size: Size, trial: int) -> Size:
    if isinstance(size, int) or size is UNKNOWN:
        return size
    return int(size.scale * trial ** len(size.symbols))


def _stand_in(value: Value, trial: int, function: Region) -> Value:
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


def _yielded_shapes(region: Region, arguments: Sequence[Value], trial: int) -> list[Shape | None]:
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
