"""Turning `tf` ops into custom ops."""

from tflower.dialects import func, tfl
from tflower.dialects.tfl.custom import custom, custom_tf
from tflower.ir import Module, Operation, Region, UndeclaredOp
from tflower.ir.graph import fresh_like
from tflower.rewrite import register_pass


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
