"""Recognising a loop as an LSTM or a simple recurrent layer, by what its body computes."""

from functools import reduce
from itertools import permutations
from typing import NamedTuple

from tflower.dialects import tf
from tflower.ir import Effect, Operation, Value, effects_of
from tflower.ir.types import F32, I32
from tflower.rewrite import Unsupported

_ACTIVATIONS = {tf.Tanh: "TANH", tf.Relu: "RELU", tf.Relu6: "RELU6"}
_DEEPEST_SUM = 8

Terms = dict[Value | None, Value]
"""A sum of `source @ weights` for each source, with the bias under None. The weights are new ops
on constants."""


class Cell(NamedTuple):
    gates: list[Terms]
    """Input, forget, cell and output for an LSTM; one for a simple layer."""
    activation: str
    states: list[int]
    """The places in the loop of the output and, for an LSTM, of the cell's state."""


class Recurrence(NamedTuple):
    cell: Cell
    counter: int
    steps: Value
    read: Operation
    """It gives each turn its input."""
    writes: dict[int, Operation]
    """By their places in the loop, the ops that put each turn's output into a list."""


class _NoMatch(Exception):
    pass


def _made_by(value: Value, *definitions: object) -> Operation:
    if not value.op or value.op.definition not in definitions:
        raise _NoMatch
    return value.op


def _anew(value: Value) -> Value:
    """A constant of the body, for use before the loop."""
    if value.constant is None:
        raise _NoMatch
    return tf.DIALECT.make_constant(value.constant)


def width_of(value: Value) -> int:
    width = value.shape[1] if value.shape and value.rank == 2 else None
    if value.element is not F32 or not isinstance(width, int):
        raise _NoMatch
    return width


def _columns(weights: Value, axis: int, start: int, count: int) -> Value:
    return tf.GatherV2(weights, list(range(start, start + count)), axis)


def _product(op: Operation) -> Terms:
    left, right = op.operands
    if op.attrs["transpose_a"]:
        raise _NoMatch
    weights = tf.Transpose(_anew(right), [1, 0]) if op.attrs["transpose_b"] else _anew(right)
    joined = left.defined_by(tf.ConcatV2)
    if not joined or joined.operands[-1].ints() not in ((1,), (-1,)):
        return {left: weights}
    parts: list[Terms] = []
    start = 0
    for source in joined.operands[:-1]:
        parts.append({source: _columns(weights, 0, start, width_of(source))})
        start += width_of(source)
    return _sum(*parts)


def _sum(*parts: Terms) -> Terms:
    sources = {source: None for part in parts for source in part}
    return {s: reduce(tf.AddV2, [part[s] for part in parts if s in part]) for s in sources}


def _terms(value: Value, width: int, depth: int = 0) -> Terms:
    if value.constant is not None and value.shape in ((), (1,), (width,), (1, width)):
        return {None: tf.BroadcastTo(tf.Reshape(_anew(value), [-1]), [width])}
    op = _made_by(value, tf.MatMul, tf.AddV2, tf.BiasAdd, tf.Split)
    if depth == _DEEPEST_SUM or width_of(value) != width:
        raise _NoMatch
    if op.definition is tf.MatMul:
        return _product(op)
    if op.definition is not tf.Split:
        return _sum(*(_terms(term, width, depth + 1) for term in op.operands))
    axis, whole = op.operands
    if axis.ints() not in ((1,), (-1,)):
        raise _NoMatch
    start, terms = width * op.results.index(value), _terms(whole, width_of(whole), depth + 1)
    return {s: _columns(w, 1 if s else 0, start, width) for s, w in terms.items()}


def _activated(value: Value) -> tuple[Value, str]:
    op = value.defined_by(*_ACTIVATIONS)
    return (op.operands[0], _ACTIVATIONS[op.definition]) if op else (value, "NONE")


def _gated(value: Value) -> tuple[Terms, Value]:
    """Of `sigmoid(gate) * other`."""
    for gate, other in permutations(_made_by(value, tf.Mul).operands):
        if sigmoid := gate.defined_by(tf.Sigmoid):
            return _terms(sigmoid.operands[0], width_of(value)), other
    raise _NoMatch


def _cell(loop: Operation, place: int) -> Cell:
    body = loop.regions[1]
    output = body.yielded[place]
    if not output.defined_by(tf.Mul):
        total, activation = _activated(output)
        return Cell([_terms(total, width_of(output))], activation, [place])
    output_gate, squashed = _gated(output)
    state, activation = _activated(squashed)
    if state not in body.yielded:
        raise _NoMatch
    state_place = body.yielded.index(state)
    halves = map(_gated, _made_by(state, tf.AddV2).operands)
    for (forget_gate, old), (input_gate, new) in permutations(halves):
        candidate, same_activation = _activated(new)
        if old is body.arguments[state_place] and same_activation == activation:
            gates = [input_gate, forget_gate, _terms(candidate, width_of(output)), output_gate]
            return Cell(gates, activation, [place, state_place])
    raise _NoMatch


def _is_outside(value: Value, loop: Operation) -> bool:
    return any(value in region.captures() for region in loop.regions)


def outer(value: Value, loop: Operation) -> Value:
    return value if _is_outside(value, loop) else _anew(value)


def _counting(loop: Operation) -> tuple[int, Value]:
    """The place of a counter that goes up from 0 by 1, and where it stops."""
    condition, body = loop.regions
    both = condition.yielded[0].defined_by(tf.LogicalAnd)
    tests = [_made_by(flag, tf.Less) for flag in (both.operands if both else condition.yielded[:1])]
    counter = tests[0].operands[0]
    if counter not in condition.arguments or any(t.operands[0] is not counter for t in tests):
        raise _NoMatch
    place = condition.arguments.index(counter)
    added = _made_by(body.yielded[place], tf.AddV2).operands
    is_step = any(a is body.arguments[place] and b.ints() == (1,) for a, b in permutations(added))
    if not is_step or counter.element is not I32 or loop.operands[place].ints() != (0,):
        raise _NoMatch
    limits = {outer(test.operands[1], loop): None for test in tests}
    return place, reduce(tf.Minimum, limits)


def _recurrence(loop: Operation, place: int) -> Recurrence:
    body, cell = loop.regions[1], _cell(loop, place)
    counter, steps = _counting(loop)
    sources = {source for gate in cell.gates for source in gate} - {None, body.arguments[place]}
    reads = [_made_by(source, tf.TensorListGetItem) for source in sources if source]
    if len(reads) != 1 or reads[0].operands[1] is not body.arguments[counter]:
        raise _NoMatch
    if not _is_outside(reads[0].operands[0], loop) or not width_of(reads[0].result):
        raise _NoMatch
    outer(reads[0].operands[2], loop)
    writes = {}
    for other in set(range(len(body.arguments))) - {counter, *cell.states}:
        write = writes[other] = _made_by(body.yielded[other], tf.TensorListSetItem)
        items, index, item = write.operands
        if items is not body.arguments[other] or item is not body.yielded[place]:
            raise _NoMatch
        if index is not body.arguments[counter] and index.constant is None:
            raise _NoMatch
    return Recurrence(cell, counter, steps, reads[0], writes)


def recognize(loop: Operation) -> Recurrence:
    if not effects_of(loop) & Effect.STATEFUL:
        for place in range(len(loop.operands)):
            try:
                return _recurrence(loop, place)
            except _NoMatch:
                continue
    raise Unsupported("LiteRT fuses only plain LSTM and simple RNN cells, without a mask")
