"""Taking the projection of a recurrent layer's input out of its loop.

One product with the whole sequence reads the weights once, where a loop reads them in every turn.
"""

from tflower.dialects import tfl
from tflower.ir import Module, Operation, Size, Value
from tflower.ir.declarations import mutable_values
from tflower.ir.graph import insert_before
from tflower.ir.types import ABSENT, F32
from tflower.passes.tfl.counting import counter_of
from tflower.passes.tfl.positions import works_on_rows
from tflower.passes.tfl.sizes import supposed_count
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import register_pass

_FEWEST_WEIGHTS = 1 << 14
"""Fewer stay in the nearest cache, and are not worth the memory for all steps."""
_MOST_ROWS = 8
"""In a step. With more, each turn already makes good use of the weights that it reads."""
_MOST_WIDENING = 16
_MOST_ELEMENTS = 1 << 24
_HIGHEST_RANK = 4


@register_pass("tfl-hoist-projections")
def hoist_projections(module: Module) -> None:
    """Apply a dense layer to a whole sequence, where a loop applies it to each step in turn."""
    for loop in module.body.walk():
        if loop.definition is tfl.while_ and (counter := counter_of(loop)):
            _hoist_from(loop, counter.turns)


def _hoist_from(loop: Operation, turns: Size) -> None:
    body = loop.regions[1]
    varying = {*body.arguments, *(x for op in body for x in op.results)}
    varying |= mutable_values(loop.walk())
    for layer in body:
        read = layer.definition is tfl.fully_connected and layer.operands[0].defined_by(tfl.gather)
        if not read or read.parent is not body or not _is_worth_hoisting(layer):
            continue
        sequence, index = read.operands
        if sequence in varying or sequence.constant is not None or index.shape != ():
            continue
        shape = sequence.shape or ()
        if read.attrs["axis"] != 0 or not 2 < len(shape) <= _HIGHEST_RANK or shape[0] != turns:
            continue
        constants = [x.constant for x in layer.operands[1:]]
        whole = layer.rebuild(sequence, *constants, keep_num_dims=True)
        if supposed_count(whole.shape) <= _MOST_ELEMENTS and whole.op and LITERT.accepts(whole.op):
            insert_before(loop, [whole], layer.location)
            _replace(layer, read.rebuild(whole, index))
            if not read.result.users:
                read.erase()


def _is_worth_hoisting(layer: Operation) -> bool:
    x, weights, bias = layer.operands
    is_fixed = bias.constant is not None or bias.element is ABSENT
    if not (is_fixed and x.element is weights.element is F32 and works_on_rows(layer)):
        return False
    assert weights.constant is not None
    outputs, inputs = weights.constant.shape
    is_large = outputs * inputs >= _FEWEST_WEIGHTS and outputs <= _MOST_WIDENING * inputs
    return is_large and supposed_count((x.shape or ())[:-1]) <= _MOST_ROWS


def _replace(op: Operation, value: Value) -> None:
    insert_before(op, [value])
    op.result.replace_uses(value)
    op.erase()
