"""The oldest release of TensorFlow Lite that runs a module."""

from tflower.dialects import tfl
from tflower.dialects.tfl.releases import NEWEST, first_release
from tflower.dialects.tfl.runtime import parse_release, targeting
from tflower.ir import Module, Operation

_OLDEST = "1.5"


def oldest_release(module: Module) -> str:
    """By the versions of its ops, and by what else `--min-runtime-version` would object to."""
    ops = {op: d for op in module.body.walk() if isinstance(d := op.definition, tfl.BuiltinOp)}
    ops = {op: builtin for op, builtin in ops.items() if builtin is not tfl.custom}
    needed = (first_release(builtin.code, builtin.version(op)) for op, builtin in ops.items())
    least = max(needed, key=parse_release, default=_OLDEST)

    def faults(op: Operation) -> tuple[str | None, ...]:
        scheme = ops[op].quantized
        is_quantized = bool(op.results) and op.result.element.is_opaque
        in_integers = scheme.limit(op) if is_quantized and scheme and scheme.limit else None
        return ops[op].rejection(op), ops[op].objection(op), in_integers

    with targeting(None):
        waiting = {op: faults(op) for op in ops}
    later = (f"2.{minor}" for minor in range(parse_release(NEWEST)[1]))
    for release in (least, *(r for r in later if parse_release(r) > parse_release(least))):
        with targeting(release):
            waiting = {op: usual for op, usual in waiting.items() if faults(op) != usual}
        if not waiting:
            return release
    return NEWEST
