"""Making types as precise as what is known, through calls and loops."""

import re
from collections.abc import Sequence
from functools import reduce

from tflower.dialects import func, tf
from tflower.errors import Error, quote
from tflower.ir import Module, Operation, Region, TensorType, Value, clone_region
from tflower.ir.attributes import symbols_in, symbols_of
from tflower.ir.graph import shape_of_type
from tflower.ir.module import reinfer
from tflower.ir.sizes import compatible
from tflower.kernels.control_flow import loop_body
from tflower.passes.generic.symbols import users_of_functions
from tflower.rewrite import register_pass

_BRANCHES = (tf.If, tf.Case)
_MOST_TRIALS = 16
_SHAPE = re.compile(r"(?:(?:\?|-1|[0-9]{1,18})(?:,|$))*")

Callers = dict[Operation, list[Operation]]


@register_pass("tf-shape-inference")
def infer_shapes(module: Module, *, max_iterations: int = 10, input_arg_shapes: str = "") -> None:
    """Refine types, from those of @main's arguments in input-arg-shapes (1,8:?,3) if given."""
    if input_arg_shapes:
        _set_argument_shapes(module, input_arg_shapes.split(":"))
    users = _known_callers(module)
    for _ in range(max_iterations):
        changed = _infer_region(module.body, users)
        for function, calls in users.items():
            if calls and tf.While not in (call.definition for call in calls):
                for argument, *given in zip(
                    function.regions[0].arguments, *map(_passed, calls), strict=True
                ):
                    changed |= _refine(argument, given)
        if not (changed and any(map(symbols_of, module.body.walk()))):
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
        argument.refine(shape_of_type(tensor))


def _known_callers(module: Module) -> Callers:
    """The functions that only calls, branches and loops refer to, and those ops."""
    named = set(symbols_in(module.attrs))
    return {
        function: users
        for function, users in users_of_functions(module).items()
        if not (func.is_entry(function) or function.attrs["sym_name"] in named)
        and all(function in _callees(user) for user in users)
    }


def _callees(op: Operation) -> list[Operation]:
    if op.definition.semantics.callee:
        return [func.callee_of(op)]
    if op.definition not in (tf.While, *_BRANCHES):
        return []
    return [func.lookup(op, name) for name in symbols_in(op.attrs)]


def _passed(call: Operation) -> list[Value]:
    return call.operands[1:] if call.definition in _BRANCHES else call.operands


def _infer_region(region: Region, users: Callers) -> bool:
    changed = False
    for op in region:
        if loop_body(op):
            changed |= _refine_loop_values(op.operands, *op.regions)
        for nested in op.regions:
            changed |= _infer_region(nested, users)
        changed |= reinfer(op)
        changed |= _refine_through_functions(op, users)
        if not _is_reshaped(op):
            for result in op.results:
                result.declared = None
    return changed


def _is_reshaped(op: Operation) -> bool:
    """Whether the declared type does more than describe the result: see `loose_shape`."""
    if not op.definition.semantics.loose_shape:
        return False
    inferred = op.definition.build(op.operands, op.attrs).results
    pairs = zip(inferred, op.results, strict=False)  # A further result may be a workspace.
    return not all(compatible(a.shape, b.shape) for a, b in pairs)


def _refine_through_functions(op: Operation, users: Callers) -> bool:
    callees = _callees(op)
    if not callees or any(callee.definition is not func.func for callee in callees):
        return False
    changed, given = False, [callee.regions[0].yielded for callee in callees]
    if op.definition is tf.While:
        condition, body = (func.lookup(op, op.attrs[name]) for name in ("cond", "body"))
        if users.get(condition) == users.get(body) == [op]:
            changed = _refine_loop_values(op.operands, condition.regions[0], body.regions[0])
        given = [op.operands, body.regions[0].yielded]
    for result, *choices in zip(op.results, *given, strict=True):
        changed |= _refine(result, choices)
    return changed


def _refine_loop_values(initial: Sequence[Value], condition: Region, body: Region) -> bool:
    """Suppose that each value keeps its first shape, and give up what the body does not keep."""
    own = [argument.type for argument in body.arguments]
    supposed = [t.both(first.type) for t, first in zip(own, initial, strict=True)]
    for _ in range(_MOST_TRIALS):
        if supposed == own:
            return False
        try:
            later = map(TensorType.either, supposed, _yielded_for(body, supposed))
        except Error:  # The body fails on the first shapes, so the loop must end before it runs.
            return False
        supposed, before = list(map(TensorType.both, own, later)), supposed
        if supposed == before:
            pairs = (p for r in (condition, body) for p in zip(r.arguments, supposed, strict=True))
            return sum(_refine(argument, [Value.of_type(t)]) for argument, t in pairs) > 0
    return False


def _yielded_for(body: Region, types: Sequence[TensorType]) -> list[TensorType]:
    trial = clone_region(body, dict(zip(body.arguments, map(Value.of_type, types), strict=True)))
    yielded = [value.type for value in trial.yielded]
    for op in trial:
        op.erase()
    return yielded


def _refine(value: Value, choices: Sequence[Value]) -> bool:
    """Of a value that is always one of `choices`."""
    shape = shape_of_type(reduce(TensorType.either, (choice.type for choice in choices)))
    return compatible(shape, value.shape) and value.refine(shape)
