"""Weights that a `.tflite` file stores in a form which micro's float kernels cannot read."""

from tflower import telling
from tflower.dialects import tfl
from tflower.dialects.tfl import quantization
from tflower.dialects.tfl.dialect import RECORDED_VERSION, stored_as
from tflower.ir import InvalidOp, Module, Operation, Value
from tflower.ir.graph import insert_before, replace_operand
from tflower.ir.types import F16, F32
from tflower.passes.micro.target import UNREADABLE, objection
from tflower.passes.quantize.unpacking import floats_of

_UNPACKING = (tfl.dequantize, quantization.densify)
_READING_BITS = (tfl.cast, tfl.bitcast, tfl.custom)


def expand_packed_weights(module: Module) -> None:
    expanded: dict[tuple[Value, bool], Value] = {}
    for op in module.body.walk():
        packed = [place for place, x in enumerate(op.operands) if _is_packed(x)]
        if not (packed and _needs_floats(op)):
            continue
        is_hybrid = op.definition not in _UNPACKING
        for place in packed:
            x = op.operands[place]
            if (x, is_hybrid) not in expanded:
                expanded[x, is_hybrid] = _floats(x, is_hybrid)
            replace_operand(op, place, expanded[x, is_hybrid])
        if is_hybrid:
            op.extra = {name: note for name, note in op.extra.items() if name != RECORDED_VERSION}
            op.attrs.update(dict.fromkeys(op.attrs.keys() & {"asymmetric_quantize_inputs"}, False))
        else:
            op.result.replace_uses(op.operands[0])
            op.erase()
    for x, _ in expanded:
        if x.op and x.op.parent and not x.users:
            x.op.erase()
    if types := sorted({stored_as(x) for x, _ in expanded}):
        telling.warn(
            f"warning: micro cannot compute in float with these packed weights of "
            f"{' and '.join(types)}, so they are written in full; --quantize int8 makes them small"
        )


def _is_packed(x: Value) -> bool:
    is_half = x.constant is not None and x.element is F16
    return is_half or bool(x.defined_by(quantization.pseudo_qconst, *UNREADABLE))


def _needs_floats(op: Operation) -> bool:
    if not isinstance(op.definition, tfl.BuiltinOp) or op.definition in _READING_BITS:
        return False
    if op.regions or not op.results or op.result.element is not F32:
        return False
    return bool(objection(op)) or any(x.defined_by(*UNREADABLE) for x in op.operands)


def _floats(x: Value, is_hybrid: bool) -> Value:
    assert x.op
    try:
        floats = tfl.DIALECT.make_constant(floats_of(x.op, is_hybrid))
    except InvalidOp as problem:
        raise x.op.location.error(f"micro cannot read these weights: {problem}") from None
    insert_before(x.op, [floats])
    return floats
