"""A copy of a module that is ready to be measured: with no calls, and every size that is known."""

import math
from contextlib import suppress
from typing import cast

import numpy as np

from tflower import pipelines
from tflower.dialects import func
from tflower.dialects.tfl import state
from tflower.errors import Error
from tflower.interpreter import run_kernel
from tflower.ir import Array, Module, Operation, Shape, Value, is_static
from tflower.ir.declarations import KERNEL_FAILURES, mutable_values
from tflower.ir.module import reinfer
from tflower.rewrite import observing, run_passes

_MOST_ELEMENTS, _MOST_ROUNDS = 32, 8
_ACCESSES = (state.read_variable, state.assign_variable)


def with_dynamic_batch(function: Operation) -> list[Value]:
    return [x for x in function.regions[0].arguments if x.shape and type(x.shape[0]) is not int]


def prepared(module: Module) -> tuple[Module, bool]:
    """The copy, and whether its ops could take 1 for each dynamic batch."""
    for has_batch_of_one, has_steady_variables in ((True, True), (True, False), (False, False)):
        with suppress(Error), observing(None):
            copy = module.clone()
            for function in func.entries(copy) if has_batch_of_one else ():
                for value in with_dynamic_batch(function):
                    value.refine((1, *(value.shape or ())[1:]))
            run_passes(copy, pipelines.INLINE)
            supposed = _suppose_steady_variables(copy) if has_steady_variables else []
            for _ in range(_MOST_ROUNDS):  # Only that pass finds the shapes in a loop.
                run_passes(copy, ["tf-shape-inference"])
                if not _work_out_sizes(copy):
                    break
            if all(written.shape == shape for written, shape in supposed):
                return copy, has_batch_of_one
    return module, False


def _suppose_steady_variables(module: Module) -> list[tuple[Value, Shape]]:
    """LiteRT's have no shape. Each is read in one that it is written in; all writes must agree."""
    accesses = [op for op in module.body.walk() if op.definition in _ACCESSES]
    handles = [op.operands[0].defined_by(state.var_handle) for op in accesses]
    names = [(op.attrs["container"], op.attrs["shared_name"]) for op in handles if op]
    if len(names) < len(accesses):
        return []
    named = list(zip(names, accesses, strict=True))
    writes = [(name, op.operands[1]) for name, op in named if not op.results]
    shapes = {name: value.shape for name, value in writes if is_static(value.shape)}
    for name, op in named:
        if op.results and op.result.shape is None:
            op.result.refine(shapes.get(name))
    return [(value, shapes[name]) for name, value in writes if name in shapes]


def _work_out_sizes(module: Module) -> bool:
    """As folding would, but that every op stays. Returns whether anything was new."""
    ops = module.body.walk()
    if all(is_static(result.shape) for op in ops for result in op.results):
        return False
    mutables, is_news = mutable_values(ops), False
    known: dict[Value, Array] = {}
    for op in ops:
        is_news |= reinfer(op)
        if not all(map(_is_small, op.results)) or not mutables.isdisjoint(op.operands):
            continue
        for result, array in zip(op.results, _computed(op, known), strict=False):
            known[result] = array
            if result.element.is_integer and result.ints() is None:
                result.refine_contents(array.astype(object))
                is_news = True
    return is_news


def _is_small(value: Value) -> bool:
    shape = value.shape
    return value.element.is_number and is_static(shape) and math.prod(shape) <= _MOST_ELEMENTS


def _computed(op: Operation, known: dict[Value, Array]) -> list[Array]:
    """Its results, or none."""
    if op.results and all(x.element.is_integer and x.ints() is not None for x in op.results):
        return [
            np.array(x.ints(), x.element.dtype).reshape(cast(tuple[int, ...], x.shape))
            for x in op.results
        ]
    is_foldable = op.definition.semantics.is_foldable
    if op.definition.is_stateful or not all(x in known for x in op.operands):
        return []
    with suppress(*KERNEL_FAILURES):
        if not is_foldable or is_foldable(op):
            return run_kernel(op, [known[x] for x in op.operands])
    return []
