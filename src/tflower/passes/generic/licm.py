"""Loop-invariant code motion."""

import math

import numpy as np

from tflower.interpreter import run_kernel
from tflower.ir import Array, Effect, Module, Operation, Region, Value, is_static
from tflower.ir.declarations import KERNEL_FAILURES, mutable_values
from tflower.kernels.control_flow import loop_body
from tflower.rewrite import register_pass

_MOST_TRIAL_ELEMENTS = 1 << 20


@register_pass("loop-invariant-code-motion")
def hoist_invariants(module: Module, *, for_litert: bool = False) -> None:
    """Move ops that give the same in every turn from a loop's body to just before the loop.

    With for-litert, two kinds stay. Ops on constants alone do, as it unpacks weights once only
    where it sees their use. So do those whose results the body yields, and would have to copy.
    """
    for op in module.body.walk():  # Inner loops come first, so an op can leave several.
        if (body := loop_body(op)) and op.parent:
            _hoist(body, op, op.parent, for_litert)


def _hoist(body: Region, loop: Operation, outside: Region, for_litert: bool) -> None:
    varying = set(body.arguments) | mutable_values(loop.walk())
    yielded = set(body.yielded)
    for op in body:
        stays = for_litert and (_has_only_constants(op) or not yielded.isdisjoint(op.results))
        if not stays and varying.isdisjoint(op.operands) and _may_run_early(op):
            op.unlink()
            outside.insert(op, before=loop)
        else:
            varying.update(op.results)


def _has_only_constants(op: Operation) -> bool:
    return {bool(x.op and not x.op.operands and not x.op.regions) for x in op.operands} == {True}


def _may_run_early(op: Operation) -> bool:
    """The loop might make no turn, so the op must have no effect and no way to fail."""
    semantics = op.definition.semantics
    if op.regions or not op.results or op.definition.is_stateful:
        return False
    if op.definition.stateful_operands:
        return False
    if semantics.effects & Effect.MAY_FAIL:
        return _passes_trial(op)
    return _has_fitting_shapes(op)


def _has_fitting_shapes(op: Operation) -> bool:
    """Whether inference had all that it needs to tell that the operands go together."""
    semantics = op.definition.semantics
    if not op.operands or (semantics.contents and len(op.operands) == 1):
        return True
    if semantics.elementwise:
        first, *others = [value for value in op.operands if value.shape != ()] or op.operands
        if all(other is first or other.has_shape_of(first) for other in others):
            return True
    if not semantics.infer or not all(is_static(value.shape) for value in op.operands):
        return False
    if op.definition.variadic is None and not semantics.elementwise:
        # These may be sizes or axes, which only their values can show to be right.
        settings = op.operands[1:]
        if any(value.element.is_integer and value.constant is None for value in settings):
            return False
    inferred = op.definition.build(op.operands, op.attrs).results
    return all(is_static(value.shape) for value in inferred)


def _passes_trial(op: Operation) -> bool:
    """It is integers that make an op fail, as positions or divisors, so those must be known."""
    if not op.definition.semantics.kernel or not all(map(_suits_trial, op.operands + op.results)):
        return False
    if any(value.constant is None and not value.element.is_float for value in op.operands):
        return False
    if not _has_fitting_shapes(op):
        return False
    try:
        run_kernel(op, list(map(_example, op.operands)))
    except KERNEL_FAILURES:
        return False
    return True


def _suits_trial(value: Value) -> bool:
    is_small = is_static(value.shape) and math.prod(value.shape) <= _MOST_TRIAL_ELEMENTS
    return is_small and value.element.is_number


def _example(value: Value) -> Array:
    if value.constant is not None:
        return value.constant.array()
    assert is_static(value.shape)
    return np.ones(value.shape, value.element.dtype)
