"""Putting dynamic sizes in the form that upstream's `stablehlo-refine-shapes` resolves.

That pass is given the inputs' shapes, and must fold each operand that decides a shape.
"""

from tflower.dialects import func, stablehlo
from tflower.ir import Module, Operation, Value
from tflower.ir.graph import insert_before, replace_operand
from tflower.passes.stablehlo.fractions import Fraction
from tflower.passes.stablehlo.scalars import Scalars, first_reason, is_small
from tflower.passes.stablehlo.sizes import Extent, RunTimeInt, extents_of, joined
from tflower.passes.stablehlo.target import STABLEHLO
from tflower.rewrite import require_legal

_RESULT_SHAPES = {
    stablehlo.dynamic_reshape: 1,
    stablehlo.dynamic_broadcast_in_dim: 1,
    stablehlo.dynamic_iota: 0,
}
_SHAPE_OPERANDS = {
    **{definition: (place,) for definition, place in _RESULT_SHAPES.items()},
    stablehlo.dynamic_pad: (2, 3, 4),
    stablehlo.real_dynamic_slice: (1, 2, 3),
    stablehlo.dynamic_gather: (2,),
}


def fit_refinement(module: Module) -> None:
    refusals: dict[Operation, str] = {}
    for function in func.functions(module).values():
        _fit_function(function, refusals)
    require_legal(
        module, STABLEHLO._replace(objection=refusals.get, is_consequence=lambda _: False)
    )


def _fit_function(function: Operation, refusals: dict[Operation, str]) -> None:
    ops = function.walk()
    needed = _sources_of_shapes(ops)
    scalars = Scalars(_input_sizes(function), _free_of_data(ops))
    for op in ops:
        for place in _SHAPE_OPERANDS.get(op.definition, ()):
            if reason := _rebuild_operand(op, place, scalars):
                refusals[op] = reason
        if len(op.results) == 1 and op.result in needed:
            scalars.visit(op)
            # Here they are visible to every user of the op, in whichever region that is.
            assert op.next
            parts = [part for element in scalars.of(op.result).flat for part in _parts(element)]
            insert_before(op.next, parts, op.location)


def _input_sizes(function: Operation) -> dict[int, Extent]:
    sizes: dict[int, Extent] = {}
    body = function.regions[0]
    for argument in filter(lambda value: value.shape, body.arguments):
        for size, extent in zip(argument.shape or (), extents_of(argument), strict=True):
            if isinstance(extent, RunTimeInt) and not isinstance(size, int) and extent.value.op:
                extent.value.op.location = function.location
                body.insert(extent.value.op, before=body.first)
                sizes[size.symbols[0]] = extent
    return sizes


def _free_of_data(ops: list[Operation]) -> set[Value]:
    """The values that constants and the inputs' sizes decide."""
    found: set[Value] = set()
    for op in ops:
        if op.definition is stablehlo.get_dimension_size or found.issuperset(op.inputs()):
            found.update(op.results)
    return found


def _sources_of_shapes(ops: list[Operation]) -> set[Value]:
    needed: set[Value] = set()
    for op in reversed(ops):
        wanted = [op.operands[place] for place in _SHAPE_OPERANDS.get(op.definition, ())]
        if op.definition is not stablehlo.get_dimension_size and not needed.isdisjoint(op.results):
            wanted = op.operands
        needed.update(value for value in wanted if is_small(value) and value.constant is None)
    return needed


def _parts(element: object) -> list[Value]:
    if isinstance(element, Fraction):
        return [e.value for e in (element.numerator, element.excess) if isinstance(e, RunTimeInt)]
    return [element] if isinstance(element, Value) else []


def _rebuild_operand(op: Operation, place: int, scalars: Scalars) -> str | None:
    """Returns why refinement could not fold it, if that is so."""
    operand = op.operands[place]
    if operand.constant is not None or operand.shape == (0,):
        return None
    if not is_small(operand):
        return scalars.why_unknown(operand)
    elements = list(scalars.of(operand))
    if op.definition in _RESULT_SHAPES:
        sizes = zip(op.result.shape or (), elements, strict=True)
        elements = [scalars.from_inputs(size, operand.element) or given for size, given in sizes]
    if reason := first_reason(elements):
        return reason
    replace_operand(op, place, joined(elements))
    return None
