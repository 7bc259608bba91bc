"""Collecting the outputs of a long loop in blocks.

LiteRT copies a loop's values twice in every turn, so writing one row at a time takes the square
of the length. An inner loop writes a short block, and the outer one carries the whole.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Module, Operand, Operation, Region, Size, Value, is_static
from tflower.ir.declarations import mutable_values
from tflower.ir.graph import insert_before, replace_operand
from tflower.ir.types import F32
from tflower.passes.tfl.counting import Counter, counter_of
from tflower.passes.tfl.sizes import supposed_count

_T = TypeVar("_T")
_FEWEST_TURNS = 64
_FEWEST_ELEMENTS = 1 << 14
_ROWS_IF_DYNAMIC = 16
_SHORTEST_ROW, _LONGEST_ROW = 1 << 6, 1 << 12
_HIGHEST_RANK = 4


def collect_in_blocks(module: Module) -> None:
    for loop in module.body.walk():
        counter = counter_of(loop) if loop.definition is tfl.while_ else None
        if counter and (places := _collecting(loop, counter)) and not mutable_values(loop.walk()):
            results = _nested(loop, counter, places)
            insert_before(loop, results)
            for old, new in zip(loop.results, results, strict=True):
                new.refine(old.shape)
                old.replace_uses(new)
            loop.regions = loop.regions[:1]  # The inner loop has its body now.
            loop.erase()


def _collecting(loop: Operation, counter: Counter) -> list[int]:
    """The places of the values of which turn `i` writes row `i`, and which nothing else touches."""
    condition, body = loop.regions
    only_counts = sum(not op.definition.semantics.is_constant for op in condition) == 2
    if not only_counts or any(x.element.is_opaque for x in body.arguments):
        return []
    # A dynamic length may as well be short, so the spare rows must cost little beside a turn.
    is_recurrent = any(op.definition is tfl.fully_connected for op in body)
    if not (is_recurrent or isinstance(counter.turns, int)):
        return []
    places = []
    for place, (first, rows) in enumerate(zip(loop.operands, body.arguments, strict=True)):
        write = body.yielded[place].defined_by(tfl.dynamic_update_slice)
        if not write or write.operands[0] is not rows or condition.arguments[place].users:
            continue
        if not (rows.has_one_use and write.result.has_one_use and _is_long(first, counter)):
            continue
        start = write.operands[2].defined_by(tfl.pack)
        if not start or start.operands[0] is not body.arguments[counter.place]:
            continue
        if (write.operands[1].shape or ())[:1] == (1,):
            places.append(place)
    return places


def _is_long(rows: Value, counter: Counter) -> bool:
    """It must also have a row for each turn, since a write past its end would go to the last."""
    if rows.element is not F32 or not rows.shape or len(rows.shape) > _HIGHEST_RANK:
        return False
    if isinstance(counter.turns, int):
        is_long = counter.turns >= _FEWEST_TURNS and supposed_count(rows.shape) >= _FEWEST_ELEMENTS
        return is_long and rows.shape[0] == counter.turns
    if not _SHORTEST_ROW <= supposed_count(rows.shape[1:]) <= _LONGEST_ROW:
        return False
    if not is_static(rows.shape[2:]):
        return False
    fill = rows.defined_by(tfl.fill)
    sizes = fill and fill.operands[0].defined_by(tfl.pack)
    length = sizes and sizes.operands[0].defined_by(tfl.maximum)
    return rows.shape[0] == counter.turns or bool(length and counter.limit in length.operands)


def _nested(loop: Operation, counter: Counter, places: list[int]) -> list[Value]:
    length = _block_length(counter.turns)
    spare = -counter.turns % length if isinstance(counter.turns, int) else length
    limit = counter.limit.constant or counter.limit

    def each_collected(values: list[Value], change: Callable[[Value], Value]) -> list[Value]:
        return [change(x) if place in places else x for place, x in enumerate(values)]

    def counting_to(end: Operand, initial: list[Value], body: Region) -> list[Value]:
        test = Region(x.type for x in body.arguments)
        goes_on = tfl.less(test.arguments[counter.place], end)
        test.add(tfl.yield_.build([goes_on], location=loop.location))
        return tfl.while_.build(initial, {}, [test, body], loop.location).results

    inner, initial = loop.regions[1], loop.operands
    if spare:
        initial = each_collected(initial, lambda x: tfl.pad(x, [(0, spare), *_others(x, (0, 0))]))
    outer = Region(
        (initial if i in places else inner.arguments)[i].type for i in range(len(initial))
    )
    first = outer.arguments[counter.place]
    end = tfl.minimum(tfl.add(first, length), limit)
    assert end.op
    end.op.location = loop.location
    outer.add(end.op)
    wanted = tfl.add(first, np.arange(length, dtype=np.int32))
    for place in places:
        _write_to_block(inner, place, length)
    blocks = each_collected(outer.arguments, lambda rows: tfl.gather(rows, wanted))
    following = list(counting_to(end, blocks, inner))
    for place in places:
        rows = outer.arguments[place]
        corner = tfl.pack(first, *_others(rows, 0), values_count=rows.rank, axis=0)
        following[place] = tfl.dynamic_update_slice(rows, following[place], corner)
    outer.add(tfl.yield_.build(following, location=loop.location))
    results = counting_to(limit, initial, outer)
    if not spare:
        return results
    return each_collected(results, lambda rows: tfl.strided_slice(rows, [0], [-spare], [1]))


def _block_length(turns: Size) -> int:
    """About the root, and if possible one that leaves no block part full."""
    if not isinstance(turns, int):
        return _ROWS_IF_DYNAMIC
    root = math.isqrt(turns)
    return next((n for n in range(root, root // 2, -1) if turns % n == 0), root)


def _others(rows: Value, entry: _T) -> list[_T]:
    """The entry for each axis after the first."""
    return [entry] * ((rows.rank or 0) - 1)


def _write_to_block(body: Region, place: int, length: int) -> None:
    write = body.yielded[place].op
    start = write and write.operands[2].op
    assert write and start
    row, *others = start.operands
    replace_operand(write, 2, start.rebuild(tfl.floor_mod(row, length), *others))
    for rows in (body.arguments[place], write.result):
        rows.shape, rows.declared = (length, *(rows.shape or ())[1:]), None
