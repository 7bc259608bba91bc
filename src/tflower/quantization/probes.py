"""A copy of a model that gives its inner tensors too.

Those of an entry's own body become outputs. A loop or a branch cannot hand its tensors out, so it
gives a summary of each instead: the greatest, over its turns, of three numbers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects import func, tfl
from tflower.ir import Array, Module, Operation, Region, Value, dense
from tflower.ir.graph import insert_before
from tflower.ir.types import F32
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.nodes import Graph

SUMMARY = 3
"""The least element, negated; the greatest; and the mean square."""
UNSEEN = np.finfo(np.float32).min


class Taps(NamedTuple):
    """What follows an entry's own outputs: each of `whole`, and then one vector of summaries."""

    first: int
    whole: list[Value]
    summarized: list[Value]


def with_probes(graph: Graph) -> tuple[Module, list[Taps]]:
    copy = Copy(graph.module)
    taps = []
    for entry in func.entries(graph.module):
        body = entry.regions[0]
        whole = _tensors_of(body, graph)
        summarized, vectors = _nested_summaries(body, graph, copy)
        taps.append(Taps(len(body.yielded), whole, summarized))
        more = [copy.values[value] for value in whole] + ([_joined(vectors)] if vectors else [])
        _append_operands(copy.ops[body.terminator], more)
    return copy.module, taps


def _tensors_of(region: Region, graph: Graph) -> list[Value]:
    values = [*region.arguments, *(result for op in region for result in op.results)]
    return [value for value in values if value in graph.producer]


def _nested_summaries(region: Region, graph: Graph, copy: Copy) -> tuple[list[Value], list[Value]]:
    """The values inside the ops of `region`, and the vectors that those ops now give of them."""
    values: list[Value] = []
    vectors = []
    for op in region:
        if op.definition in (tfl.while_, tfl.if_):
            # A condition can give nothing but its flag.
            regions = op.regions[1:] if op.definition is tfl.while_ else op.regions
            parts = [_summaries(each, graph, copy) for each in regions]
            if inside := [value for found, _ in parts for value in found]:
                values += inside
                give = _give_from_loop if op.definition is tfl.while_ else _give_from_branches
                give(copy.ops[op], [(len(found), pieces) for found, pieces in parts])
                vectors.append(_append_result(copy.ops[op], len(inside)))
    return values, vectors


def _summaries(region: Region, graph: Graph, copy: Copy) -> tuple[list[Value], list[Value]]:
    own = _tensors_of(region, graph)
    nested, vectors = _nested_summaries(region, graph, copy)
    numbers = []
    for value in own:
        flat = tfl.reshape(copy.values[value], [-1])
        extremes = tfl.neg(tfl.reduce_min(flat, [0])), tfl.reduce_max(flat, [0])
        numbers += [*extremes, tfl.mean(tfl.square(flat), [0])]
    packed = [tfl.pack(*numbers, values_count=len(numbers))] if numbers else []
    return own + nested, packed + vectors


def _give_from_loop(loop: Operation, parts: Sequence[tuple[int, list[Value]]]) -> None:
    ((count, vectors),) = parts
    for region in loop.regions:
        region.arguments.append(Value(F32, (SUMMARY * count,)))
    body = loop.regions[1]
    _append_operands(body.terminator, [tfl.maximum(body.arguments[-1], _joined(vectors))])
    _append_operands(loop, [_unseen(count)])


def _give_from_branches(branching: Operation, parts: Sequence[tuple[int, list[Value]]]) -> None:
    for taken, region in enumerate(branching.regions):
        pieces = [
            piece
            for place, (count, vectors) in enumerate(parts)
            for piece in (vectors if place == taken or not count else [_unseen(count)])
        ]
        _append_operands(region.terminator, [_joined(pieces)])


def _unseen(count: int) -> Value:
    filler: Array = np.full(SUMMARY * count, UNSEEN)
    return tfl.DIALECT.make_constant(dense(filler))


def _joined(vectors: list[Value]) -> Value:
    return vectors[0] if len(vectors) == 1 else tfl.concatenation(*vectors, axis=0)


def _append_operands(op: Operation, values: list[Value]) -> None:
    insert_before(op, values)
    op.set_operands(op.operands + values)


def _append_result(op: Operation, count: int) -> Value:
    result = op.add_untyped_result()
    result.element, result.shape = F32, (SUMMARY * count,)
    return result
