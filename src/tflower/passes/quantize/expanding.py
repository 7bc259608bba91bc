"""Taking a model whose weights are stored in fewer bits back to plain floats."""

from tflower.dialects import tfl
from tflower.dialects.tfl import lookup, quantization
from tflower.dialects.tfl.dialect import RECORDED_VERSION, stored_as, type_name
from tflower.ir import InvalidOp, Module, Operation, Value
from tflower.ir.graph import insert_before, replace_operand
from tflower.ir.types import F16, F32
from tflower.passes.quantize.unpacking import floats_of
from tflower.telling import warn

_SPARSE = (quantization.pseudo_sparse_const, quantization.pseudo_sparse_qconst)
_PACKED = (*_SPARSE, quantization.pseudo_qconst, quantization.pseudo_blockwise_qconst)
_CONVERTING = (tfl.quantize, tfl.dequantize)


def expand_weights(module: Module) -> bool:
    """Refuses a model that computes in integers. Tells whether there was anything to expand."""
    expander = _Expander()
    for op in module.body.walk():
        if op.definition in (tfl.dequantize, quantization.densify) and op.result.element is F32:
            if floats := expander.floats(op.operands[0]):
                op.result.replace_uses(floats)
                op.erase()
        elif _takes_packed_weights(op):
            expander.give_floats(op)
    for op in reversed(module.body.walk()):
        if op in expander.passed and not op.result.users:
            op.erase()
    ops = module.body.walk()
    _refuse_integers(ops)
    # Weights that training put on a grid lose nothing by it.
    is_trained = any(op.definition is tfl.quantize for op in ops)
    if lossy := sorted(expander.types - {"f32"}) if not is_trained else None:
        warn(
            f"warning: the model's weights were already rounded to {' and '.join(lossy)}, and are "
            "now rounded again; the float model would give a better result"
        )
    return bool(expander.passed)


class _Expander:
    def __init__(self) -> None:
        self.known: dict[tuple[Value, bool], Value] = {}
        self.passed: set[Operation] = set()
        self.types: set[str] = set()

    def floats(self, value: Value, is_hybrid: bool = False) -> Value | None:
        """If `value` is a constant, or elements that were picked from one."""
        steps: list[Operation] = []
        while (value, is_hybrid) not in self.known and (op := value.op):
            if _is_stored(value):
                self.known[value, is_hybrid] = self._constant(op, is_hybrid)
            elif (place := _source_of(op)) is not None:
                steps.append(op)
                value = op.operands[place]
            else:
                break
        result = self.known.get((value, is_hybrid))
        for op in reversed(steps) if result else ():
            assert result
            if op.definition is not quantization.densify:
                operands = [result if x is value else x for x in op.operands]
                result = op.rebuild(*operands, **dict.fromkeys(op.attrs.keys() & {"out_type"}, F32))
                insert_before(op, [result])
            value = op.result
            self.known[value, is_hybrid] = result
            self.passed.add(op)
        return result

    def give_floats(self, op: Operation) -> None:
        for place, operand in enumerate(op.operands):
            is_packed = (
                operand.element is F16 or operand.element.is_opaque or operand.defined_by(*_SPARSE)
            )
            if is_packed and (floats := self.floats(operand, is_hybrid=True)):
                replace_operand(op, place, floats)
                op.extra = {
                    name: note for name, note in op.extra.items() if name != RECORDED_VERSION
                }
                if "asymmetric_quantize_inputs" in op.attrs:
                    op.attrs["asymmetric_quantize_inputs"] = False

    def _constant(self, op: Operation, is_hybrid: bool) -> Value:
        try:
            value = tfl.DIALECT.make_constant(floats_of(op, is_hybrid))
        except InvalidOp as problem:
            raise op.location.error(f"these weights cannot be quantized again: {problem}") from None
        insert_before(op, [value])
        self.types.add(stored_as(op.result))
        self.passed.add(op)
        return value


def _is_stored(value: Value) -> bool:
    return bool(
        value.defined_by(*_PACKED) or (value.constant is not None and value.element.is_float)
    )


def _source_of(op: Operation) -> int | None:
    """The operand of which `op` gives some elements as they are, if there is just one."""
    scheme = getattr(op.definition, "quantized", None)
    picks = op.definition in (quantization.densify, lookup.embedding_lookup) or (
        scheme and scheme.selects
    )
    places = [n for n, x in enumerate(op.operands) if x.element is op.result.element]
    return places[0] if picks and len(places) == len(op.results) == 1 else None


def _takes_packed_weights(op: Operation) -> bool:
    """Whether it is a builtin that gives floats, and so perhaps a hybrid or a sparse one."""
    is_builtin = isinstance(op.definition, tfl.BuiltinOp) and not op.regions
    if not is_builtin or op.definition in (tfl.cast, tfl.bitcast, tfl.custom):
        return False
    return bool(op.results) and op.result.element is F32


def _refuse_integers(ops: list[Operation]) -> None:
    """Conversions may stay: training leaves a range as a pair of them."""
    for op in ops:
        computes = isinstance(op.definition, tfl.BuiltinOp) and op.definition not in _CONVERTING
        if computes and any(stored_as(x) != type_name(x.element) for x in op.operands + op.results):
            raise op.location.error("the model already computes in integers; give the float model")
