"""Turning `tf` ops into custom ops."""

from collections import Counter

from tflower.dialects import func, tf, tfl
from tflower.dialects.tfl.custom import custom, custom_tf
from tflower.dialects.tfl.tensor_types import TENSOR_TYPES
from tflower.errors import quote
from tflower.ir import Module, Operation, Region, UndeclaredOp
from tflower.ir.attributes import symbols_of
from tflower.ir.graph import fresh_like
from tflower.ir.types import Kind
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import register_pass, run_passes

_TRIAL = ("tfl-prepare-tf", "tfl-legalize-tf")
# These decide which ops run, which no kernel can.
_DATAFLOW = {"Enter", "Exit", "LoopCond", "Merge", "NextIteration", "Switch"}


@register_pass("tfl-make-custom-ops")
def make_custom_ops(module: Module) -> None:
    """Replace the `tf` ops that cannot be lowered for LiteRT by custom ops of the same names."""
    from tflower import telling  # Both are slow to import, and seldom needed.
    from tflower.passes.tfl.custom_options import options_of

    names: Counter[str] = Counter()
    while ops := list(filter(_can_be_custom, _left_by_lowering(module))):
        for op in ops:
            name = op.definition.short_name
            names[name] += 1
            op.attrs = {"custom_code": name, "custom_option": options_of(op)}
            op.definition, op.extra = custom, {}
    if names:
        listed = ", ".join(f"{quote(name)[1:-1]} ({n})" for name, n in sorted(names.items()))
        message = f"warning: these are written as custom ops, which need kernels to run: {listed}"
        telling.warn(message)


def _left_by_lowering(module: Module) -> list[Operation]:
    """A copy is lowered, so that the whole op is found, and not the part of it that fails."""
    trial, ops = module.clone(), module.body.walk()
    for index, twin in enumerate(trial.body.walk()):
        twin.location = twin.location._replace(written=str(index))
    run_passes(trial, _TRIAL)
    left = (op for op in trial.body.walk() if not LITERT.accepts(op))
    causes = {op.location.written for op in left if not LITERT.is_consequence(op)}
    return [op for index, op in enumerate(ops) if str(index) in causes]


def _can_be_custom(op: Operation) -> bool:
    definition, values = op.definition, op.operands + op.results
    if definition.dialect is not tf.DIALECT or definition.short_name in _DATAFLOW:
        return False
    if op.regions or definition.semantics.is_constant or symbols_of(op):
        return False
    if not all(v.element in TENSOR_TYPES or v.element.kind is Kind.RESOURCE for v in values):
        return False
    if isinstance(definition, UndeclaredOp):
        return True
    # Builtins would not understand a kernel's handles, and a rank is for the user to give.
    has_handles = any(value.element.kind in (Kind.RESOURCE, Kind.VARIANT) for value in values)
    return not has_handles and all(operand.shape is not None for operand in op.operands)


@register_pass("tfl-raise-custom-ops")
def raise_custom_ops(module: Module, *, test_raise_tf_targets: tuple[str, ...] = ()) -> None:
    """Wrap the named ops, or by default all unknown ones, in tfl.custom_tf."""
    for function in func.functions(module).values():
        _raise_within(function.regions[0], test_raise_tf_targets)


def _raise_within(region: Region, targets: tuple[str, ...]) -> None:
    for op in region:
        definition = op.definition
        if definition in (custom, custom_tf) or op is region.last:
            continue
        if definition.name in targets if targets else isinstance(definition, UndeclaredOp):
            _wrap(op, region)
        else:
            for nested in op.regions:
                _raise_within(nested, targets)


def _wrap(op: Operation, parent: Region) -> None:
    body = Region()
    body.arguments = list(map(fresh_like, op.operands))
    results = list(map(fresh_like, op.results))
    wrapper = Operation(custom_tf, op.operands, results, {}, [body], op.location)
    derived = op.definition.derived
    wrapper.extra = {
        name: v for name, v in (op.attrs | dict(op.extra)).items() if name not in derived
    }
    parent.insert(wrapper, before=op)
    for old, new in zip(op.results, results, strict=True):
        old.replace_uses(new)
    op.unlink()
    op.operands = list(body.arguments)
    body.insert(op)
    body.insert(tfl.yield_.build(op.results, location=op.location))
