"""Forms that are canonical in the `tf` dialect, though a lowering may want others."""

from tflower.dialects import tf
from tflower.ir import Operation, Val, Value, is_static, one_of
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_OPPOSITES = {
    tf.Equal: tf.NotEqual,
    tf.NotEqual: tf.Equal,
    tf.Less: tf.GreaterEqual,
    tf.GreaterEqual: tf.Less,
    tf.Greater: tf.LessEqual,
    tf.LessEqual: tf.Greater,
}


@rules(tf.AddV2(Val.a, tf.Neg(Val.b)))
def subtract_instead_of_adding_a_negation(a: Value, b: Value) -> Replacement:
    return a - b


@rules(tf.Sub(Val.a, tf.Neg(Val.b)))
def add_instead_of_subtracting_a_negation(a: Value, b: Value) -> Replacement:
    return a + b


@rules(tf.Square(tf.Sub(Val.a, Val.b).once()))
def use_squared_difference(a: Value, b: Value) -> Replacement:
    """Of complex numbers, that op gives the squared magnitude."""
    return tf.SquaredDifference(a, b) if a.element.is_float or a.element.is_integer else None


@rules(tf.Log(tf.Softmax(Val.logits)))
def use_log_softmax(logits: Value) -> Replacement:
    return tf.LogSoftmax(logits)


@rules(one_of(tf.Neg, tf.LogicalNot)(one_of(tf.Neg, tf.LogicalNot)(Val.inner)))
def cancel_negations(inner: Value) -> Replacement:
    return inner


@rules(one_of(tf.Abs, tf.Ceil, tf.Floor, tf.Relu, tf.Relu6, tf.Round, tf.Sign)())
def apply_idempotent_op_once(op: Operation, x: Value) -> Replacement:
    return x if x.defined_by(op.definition) else None


@rules(tf.LogicalNot(one_of(*_OPPOSITES)().named("test")))
def use_opposite_comparison(test: Operation) -> Replacement:
    """NaN is neither less than a number nor at least that number."""
    if test.operands[0].element.is_float and test.definition not in (tf.Equal, tf.NotEqual):
        return None
    return _OPPOSITES[test.definition](*test.operands, **test.attrs)


@rules(tf.BatchMatMul, tf.BatchMatMulV2)
def use_plainest_product(
    op: Operation, x: Value, y: Value, adj_x: bool, adj_y: bool
) -> Replacement:
    """An adjoint is a transpose, except of complex numbers."""
    if x.rank == y.rank == 2 and (x.element.is_float or not (adj_x or adj_y)):
        return tf.MatMul(x, y, transpose_a=adj_x, transpose_b=adj_y)
    is_old = op.definition is tf.BatchMatMul
    if is_old and x.shape and y.shape and x.shape[:-2] == y.shape[:-2]:
        return tf.BatchMatMulV2(x, y, adj_x=adj_x, adj_y=adj_y)
    return None


@rules(tf.AddN)
def drop_sum_of_one_term(terms: list[Value]) -> Replacement:
    return terms[0] if len(terms) == 1 else None


@rules(tf.Pack)
def pack_one_by_reshaping(op: Operation, values: list[Value]) -> Replacement:
    shape = op.result.shape
    return tf.Reshape(values[0], shape) if len(values) == 1 and is_static(shape) else None
