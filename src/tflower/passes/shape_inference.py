"""Making types as precise as what is known, through calls and loops."""

import re
from collections.abc import Sequence

from tflower.dialects import func, tf, tfl
from tflower.errors import Error, quote
from tflower.ir import Module, Operation, Region, TensorType, Value, clone_region
from tflower.ir.attributes import symbols_in
from tflower.ir.graph import shape_of_type
from tflower.ir.module import reinfer
from tflower.ir.sizes import compatible
from tflower.rewrite import register_pass

_LOOPS = (tf.WhileRegion, tfl.while_)
_SHAPE = re.compile(r"(?:(?:\?|-1|[0-9]{1,18})(?:,|$))*")


@register_pass("tf-shape-inference")
def infer_shapes(module: Module, *, max_iterations: int = 10, input_arg_shapes: str = "") -> None:
    """Refine types, from those of @main's arguments in input-arg-shapes (1,8:?,3) if given."""
    if input_arg_shapes:
        _set_argument_shapes(module, input_arg_shapes.split(":"))
    calls = _calls_by_callee(module)
    for _ in range(max_iterations):
        changed = _infer_region(module.body)
        for callee, its_calls in calls.items():
            for index, argument in enumerate(callee.regions[0].arguments):
                changed |= _refine(argument, _either([c.operands[index].type for c in its_calls]))
        if not (changed and any(op.definition is func.call for op in module.body.walk())):
            return


def _set_argument_shapes(module: Module, shapes: list[str]) -> None:
    main = func.functions(module).get("main")
    if main is None or len(main.regions[0].arguments) != len(shapes):
        raise Error(f"input-arg-shapes needs a function @main of {len(shapes)} arguments")
    for argument, text in zip(main.regions[0].arguments, shapes, strict=True):
        if not _SHAPE.fullmatch(text):
            raise Error(f"{quote(text)} in input-arg-shapes is no shape, such as 1,?,3")
        sizes = (None if n in ("?", "-1") else int(n) for n in text.split(",") if n)
        tensor = TensorType(argument.element, tuple(sizes))
        if not compatible(shape_of_type(tensor), argument.shape):
            raise main.location.error(f"its argument of type {argument.type} cannot be {tensor}")
        _refine(argument, tensor)


def _calls_by_callee(module: Module) -> dict[Operation, list[Operation]]:
    """The functions whose callers are all known, and their calls."""
    calls: dict[Operation, list[Operation]] = {}
    named = set(symbols_in(module.attrs))
    for op in module.body.walk():
        if op.definition is func.call:
            calls.setdefault(func.lookup(op, op.attrs["callee"]), []).append(op)
        else:
            named.update(symbols_in((*op.attrs.values(), op.extra)))
    return {
        callee: its_calls
        for callee, its_calls in calls.items()
        if callee.definition is func.func
        and not (func.is_entry(callee) or callee.attrs["sym_name"] in named)
    }


def _infer_region(region: Region) -> bool:
    changed = False
    for op in region:
        if op.definition in _LOOPS:
            changed |= _refine_loop_values(op)
        for nested in op.regions:
            changed |= _infer_region(nested)
        changed |= reinfer(op)
        if op.definition is func.call:
            changed |= _refine_call_results(op)
        if not _is_reshaped(op):
            for result in op.results:
                result.declared = None
    return changed


def _is_reshaped(op: Operation) -> bool:
    """Whether the declared type does more than describe the result: see `loose_shape`."""
    if not op.definition.semantics.loose_shape:
        return False
    inferred = op.definition.build(op.operands, op.attrs).results
    return not all(compatible(a.shape, b.shape) for a, b in zip(inferred, op.results, strict=True))


def _refine_call_results(call: Operation) -> bool:
    callee = func.lookup(call, call.attrs["callee"])
    given = callee.regions[0].yielded if callee.definition is func.func else []
    return sum(_refine(own, its.type) for own, its in zip(call.results, given, strict=False)) > 0


def _refine_loop_values(loop: Operation) -> bool:
    """Suppose that each value keeps its first shape, and give up what the body does not keep."""
    arguments = loop.regions[1].arguments
    supposed = [_both(first, own) for first, own in zip(loop.operands, arguments, strict=True)]
    while supposed != [argument.type for argument in arguments]:
        try:
            yielded = _yielded_for(loop.regions[1], supposed)
        except Error:  # The body fails on the first shapes, so the loop must end before it runs.
            return False
        kept = [
            _both(Value.of_type(_either([before, after])), argument)
            for before, after, argument in zip(supposed, yielded, arguments, strict=True)
        ]
        if kept == supposed:
            break
        supposed = kept
    pairs = (pair for r in loop.regions for pair in zip(r.arguments, supposed, strict=True))
    return sum(_refine(argument, tensor) for argument, tensor in pairs) > 0


def _yielded_for(body: Region, types: Sequence[TensorType]) -> list[TensorType]:
    trial = clone_region(body, dict(zip(body.arguments, map(Value.of_type, types), strict=True)))
    yielded = [value.type for value in trial.yielded]
    for op in trial:
        op.erase()
    return yielded


def _both(value: Value, other: Value) -> TensorType:
    merged = Value.of_type(other.type)
    merged.refine(shape_of_type(value.type))
    return merged.type


def _either(types: Sequence[TensorType]) -> TensorType:
    shapes = [tensor.shape for tensor in types if tensor.shape is not None]
    if len(shapes) < len(types) or len(set(map(len, shapes))) > 1:
        return TensorType(types[0].element, None)
    sizes = (set(alike) for alike in zip(*shapes, strict=True))
    return TensorType(types[0].element, tuple(n.pop() if len(n) == 1 else None for n in sizes))


def _refine(value: Value, tensor: TensorType) -> bool:
    shape = shape_of_type(tensor)
    return compatible(shape, value.shape) and value.refine(shape)
