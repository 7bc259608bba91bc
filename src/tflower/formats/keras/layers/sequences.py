"""Running a recurrent cell along a sequence."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import RunTimeSize, as_value, sizes_of, vector_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import constant, fixed_size, index, move_axis, rank_of, where
from tflower.formats.keras.calls import Call, source_of
from tflower.formats.keras.layers.cells import Step
from tflower.formats.tensorflow.tensors import check_repetition
from tflower.ir import Value, dense
from tflower.ir.types import BOOL

# A loop gives the same values, and a short file should not stand for a vast graph.
_LONGEST_UNROLLED = 4096


class Options(NamedTuple):
    """What every recurrent layer has, though not in every release."""

    return_sequences: bool = False
    return_state: bool = False
    go_backwards: bool = False
    stateful: bool = False
    unroll: bool = False
    time_major: bool = False
    zero_output_for_mask: bool = False


def options_in(config: Any) -> Options:
    return Options(*(bool(config.get(name)) for name in Options._fields))


def is_of_tf_keras(config: Any) -> bool:
    """The Keras in TensorFlow 1.13 and later differed from the package of the same version."""
    return "time_major" in config


def recur(
    call: Call,
    step: Step,
    shapes: Sequence[Sequence[RunTimeSize]],
    x: Value,
    given: Sequence[Value],
    mask: Value | None,
    options: Options,
) -> list[Value]:
    """The output, and the last states. `shapes` are the states' without the batch."""
    if given and len(given) != len(shapes):
        raise Unsupported(f"it has {len(shapes)} states, but is given {len(given)}")
    axis = 0 if options.time_major else 1
    inputs = [call.floats(x), *([] if mask is None else [_with_rank(cast_to(mask, BOOL), 3)])]
    inputs = [move_axis(each, axis, 0) for each in inputs]
    inputs = [tf.ReverseV2(each, [0]) if options.go_backwards else each for each in inputs]
    batch = sizes_of(x)[1 - axis]
    states = [*map(call.floats, given)] or [_zeros(call, [batch, *shape]) for shape in shapes]
    variables = _variables(call, states) if options.stateful else []
    if variables:
        states = _resumed(call, variables, states if given else [])

    # A masked step repeats the last output, which starts as zeros. It used to give the first state.
    is_old = call.version < (2, 2, 5) and not (is_of_tf_keras(call.layer.config) or options.unroll)
    with call.function.detached():
        y, following = step(Value(call.element, index(inputs[0], [0]).shape), states)
    count, sources = len(shapes), list(map(source_of, [*following, y]))
    if len(following) != count:
        raise Unsupported(f"it has {count} states, but its cell gives {len(following)}")
    # The output is carried too, unless a state can stand for it.
    place = sources.index(sources[-1])
    differs = place != 0 if is_old else bool(given or variables)
    if place == count or (mask and differs and not options.zero_output_for_mask):
        shape = shapes[place] if place < count else _fixed_sizes(y, 1)
        place, states = count, [*states, _zeros(call, [batch, *shape])]

    def turn(items: Sequence[Value], old: Sequence[Value]) -> list[Value]:
        y, new = step(items[0], old[:count])
        new = [*new, y][: len(old)]
        if not mask:
            return new
        old = [*old[:count], old[0]] if is_old else old
        return [where(_with_rank(items[1], rank_of(a)), a, old[i]) for i, a in enumerate(new)]

    length = sizes_of(inputs[0])[0]
    is_unrolled = options.unroll and isinstance(length, int) and 0 < length <= _LONGEST_UNROLLED
    scan = _unrolled if is_unrolled else _looped
    history, states = scan(call, turn, inputs, states, place if options.return_sequences else None)
    for variable, state in zip(variables, states, strict=False):
        call.run(tf.AssignVariableOp.build([variable, state]))
    y = history or states[place]
    if mask is not None and options.zero_output_for_mask:
        y = where(_with_rank(inputs[1] if history else index(inputs[1], [-1]), rank_of(y)), y, 0)
    return [move_axis(y, 0, axis) if history else y, *states[:count]]


def _with_rank(mask: Value, rank: int) -> Value:
    for _ in range(rank - rank_of(mask)):
        mask = tf.ExpandDims(mask, -1)
    return mask


def _zeros(call: Call, sizes: Sequence[RunTimeSize]) -> Value:
    return tf.Fill(vector_of(sizes), constant(0, call.element))


def _fixed_sizes(x: Value, start: int = 0) -> list[int]:
    return [fixed_size(x, axis) for axis in range(start, rank_of(x))]


def _variables(call: Call, states: Sequence[Value]) -> list[Value]:
    """A file does not hold a layer's state, so it starts as zeros."""
    zero, shapes = np.zeros((), call.element.dtype), list(map(_fixed_sizes, states))
    check_repetition(zero, sum(map(math.prod, shapes)))
    zeros = [dense(np.zeros(shape, zero.dtype)) for shape in shapes]
    return [call.variable(f"state_{place}", initial) for place, initial in enumerate(zeros)]


def _resumed(call: Call, variables: Sequence[Value], given: list[Value]) -> list[Value]:
    """A given state overrides the kept one, but in tf.keras only while that is zeros."""
    is_tf = is_of_tf_keras(call.layer.config) and not call.layer.class_name.startswith("CuDNN")
    if given and not is_tf:
        return given
    if given and call.version < (2, 3):
        raise Unsupported("releases with its version differ on a stateful layer's initial state")
    kept = [
        call.run(tf.ReadVariableOp.build([v], {"dtype": call.element})).result for v in variables
    ]
    if not given:
        return kept
    entries = tf.ConcatV2(*(tf.Reshape(state, [-1]) for state in kept), 0)
    has_begun = tf.Any(tf.NotEqual(entries, 0), 0)
    return [where(has_begun, *pair) for pair in zip(kept, given, strict=True)]


def _unrolled(
    _: Call, turn: Any, inputs: Sequence[Value], states: list[Value], listed: int | None
) -> tuple[Value | None, list[Value]]:
    """The state at `listed` after each step, and all after the last. Time is the first axis."""
    history = []
    steps = [tf.Unpack.build([x], {"num": fixed_size(inputs[0], 0)}).results for x in inputs]
    for items in zip(*steps, strict=True):
        history.append(states := turn(items, states))
    return None if listed is None else tf.Pack(*(each[listed] for each in history)), states


def _looped(
    call: Call, turn: Any, inputs: Sequence[Value], states: list[Value], listed: int | None
) -> tuple[Value | None, list[Value]]:
    length = as_value(sizes_of(inputs[0])[0])
    shapes = [vector_of(sizes_of(x)[1:]) for x in inputs]
    lists = list(map(tf.TensorListFromTensor, inputs, shapes))
    count, shape = len(states), vector_of(sizes_of(states[listed or 0]))

    def body(time: Value, *values: Value) -> list[Value]:
        items = [
            tf.TensorListGetItem(each, time, sizes, element_dtype=x.element)
            for each, sizes, x in zip(lists, shapes, inputs, strict=True)
        ]
        new = turn(items, values[:count])
        return [*new, *(tf.TensorListSetItem(each, time, new[listed]) for each in values[count:])]

    if listed is None:
        return None, call.loop(length, body, states)
    *states, history = call.loop(length, body, [*states, tf.TensorListReserve(shape, length)])
    attrs = {"element_dtype": states[listed].element, "num_elements": (length.ints() or [-1])[0]}
    return tf.TensorListStack(history, shape, **attrs), states
