"""Building a formula of the kernels as `tf` ops."""

from collections.abc import Callable

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import reshape_to, sizes_of
from tflower.ir import ElementType, OpDef, Operation, Value, dense
from tflower.ir.types import F32, I32
from tflower.kernels.toolkit import Toolkit
from tflower.passes.tf.positions import entries
from tflower.rewrite import Replacement, RuleSet


def _cast(x: Value | float, element: ElementType) -> Value:
    if isinstance(x, Value):
        return cast_to(x, element)
    return tf.DIALECT.make_constant(dense(x, element))


def _where(condition: Value, a: Value | float, b: Value | float) -> Value:
    element = next(x.element for x in (a, b) if isinstance(x, Value))
    return tf.SelectV2(condition, _cast(a, element), _cast(b, element))


TF_OPS = Toolkit(
    absolute=tf.Abs,
    floor=tf.Floor,
    ceil=tf.Ceil,
    rint=tf.Round,
    sin=tf.Sin,
    exp=tf.Exp,
    minimum=tf.Minimum,
    maximum=tf.Maximum,
    floor_divide=tf.FloorDiv,
    less=tf.Less,
    less_equal=tf.LessEqual,
    equal=tf.Equal,
    logical_and=tf.LogicalAnd,
    where=_where,
    expand_dims=tf.ExpandDims,
    take=tf.GatherV2,
    sum=lambda x, axis, keepdims=False: tf.Sum(x, [axis], keep_dims=keepdims),
    mean=lambda x, axes, keepdims: tf.Mean(x, axes, keep_dims=keepdims),
    reshape=reshape_to,
    as_float=lambda x: _cast(x, F32),
    as_index=lambda x: _cast(x, I32),
    as_type_of=lambda x, model: _cast(x, model.element),
    count_to=lambda count: _cast(tf.Range(0, count, 1), F32),
    sizes=sizes_of,
    entries=entries,
    unstack=lambda x, count: tf.Unpack.build([x], {"num": count, "axis": -1}).results,
    stack=lambda parts: tf.Pack(*parts, axis=-1),
)


def build_formulas(rules: RuleSet, formulas: dict[OpDef, Callable[..., Value]]) -> None:
    """Add a rule for each op, which replaces it by its formula."""

    def build(op: Operation) -> Replacement:
        return formulas[op.definition](TF_OPS, *op.operands, **op.attrs)

    for definition in formulas:
        rules(definition, name=f"build[{definition.name}]")(build)
