"""Making explicit the reshape that a declared result type implies."""

from tflower.dialects import tfl
from tflower.ir import Operation, Value, is_static, one_of
from tflower.ir.sizes import compatible
from tflower.passes.tfl.rebuilding import reshape_to
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tfl.DIALECT)
# The optimiser's other rules take a result's shape for the one that the operands give.
rules = canonical

_LOOSE = one_of(*(op for op in tfl.DIALECT.ops.values() if op.semantics.loose_shape))


@canonical(_LOOSE(), opaque=True)
def reshape_to_declared_shape(op: Operation) -> Replacement:
    """LiteRT sizes a result itself, whatever the file says."""
    if not any(result.declared for result in op.results):
        return None
    results = [Value(result.element, result.shape) for result in op.results]
    inferred = op.definition.build(op.operands, op.attrs).results
    reshaped = list(results)
    for index, (result, own) in enumerate(zip(results, inferred, strict=False)):
        declared = result.shape
        if is_static(declared) and not compatible(declared, own.shape):
            result.shape = own.shape
            reshaped[index] = reshape_to(result, declared)
    if reshaped == results:
        return None
    op.definition.build(op.operands, op.attrs, results=results).extra = op.extra
    return reshaped
