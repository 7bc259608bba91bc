"""Simplifying branches and loops."""

from collections.abc import Iterable

from tflower.dialects import tf
from tflower.dialects.tf.identity import through_identities
from tflower.dialects.tf.sizes import multiply, sizes_of
from tflower.ir import Const, Dense, Effect, Operation, Region, Value, clone_region, one_of
from tflower.ir.attributes import Symbol
from tflower.ir.declarations import undeclared_op
from tflower.ir.types import BOOL
from tflower.kernels.control_flow import chosen_branch, truth
from tflower.passes.tf.functional import in_place_of
from tflower.rewrite import Replacement, RuleSet, Unsupported

canonical = RuleSet(tf.DIALECT)


_WITH_OUTPUT_SHAPES = one_of(
    tf.If,
    tf.Case,
    tf.While,
    tf.IfRegion,
    tf.CaseRegion,
    tf.WhileRegion,
    *(
        undeclared_op(f"tf.{name}", Effect.STATEFUL, "")
        for name in ("StatelessIf", "StatelessCase", "StatelessWhile")
    ),
)


@canonical(_WITH_OUTPUT_SHAPES(), opaque=True)
def drop_output_shapes(op: Operation) -> Replacement:
    """The results' types say the same, and stay true when they are refined."""
    if "output_shapes" not in op.extra and "output_shapes" not in op.attrs:
        return None
    attrs, extra = (
        {name: value for name, value in given.items() if name != "output_shapes"}
        for given in (op.attrs, op.extra)
    )
    regions = [clone_region(region) for region in op.regions]
    twin = Operation(op.definition, list(op.operands), _like_results(op), attrs, regions)
    twin.extra = extra
    return in_place_of(op, twin)


def _like_results(op: Operation) -> list[Value]:
    return [Value(result.element, result.shape) for result in op.results]


@canonical(one_of(tf.If, tf.Case)(), opaque=True)
def call_known_branch(op: Operation, arguments: list[Value], is_stateless: bool) -> Replacement:
    known = op.operands[0].constant
    if known is None:
        return None
    branch: Symbol
    if op.definition is tf.Case:
        branch = chosen_branch(op.attrs["branches"], known.array().item())
    else:
        branch = op.attrs["then_branch" if truth(known.array()) else "else_branch"]
    call = tf.PartitionedCall if is_stateless else tf.StatefulPartitionedCall
    return in_place_of(op, call.build(arguments, {"f": branch}, results=_like_results(op)))


@canonical(tf.IfRegion(Const.taken), opaque=True)
def take_known_branch(op: Operation, taken: Dense) -> Replacement:
    return clone_region(op.regions[0 if truth(taken.array()) else 1])


@canonical(tf.CaseRegion(Const.taken), opaque=True)
def take_known_case(op: Operation, taken: Dense) -> Replacement:
    return clone_region(chosen_branch(op.regions, taken.array().item()))


def truth_of(condition: Value) -> Value:
    """TensorFlow's rule: a scalar by its value, any other tensor by having elements."""
    if condition.shape is None or not condition.element.is_number:
        raise Unsupported(f"its condition is a {condition.type}")
    if condition.shape:
        return tf.Greater(multiply(sizes_of(condition)), 0)
    return condition if condition.element is BOOL else tf.NotEqual(condition, 0)


def keep_yielding(region: Region, places: Iterable[int]) -> None:
    """Keep only these of the values that a region yields."""
    region.terminator.set_operands([region.yielded[place] for place in places])


@canonical(tf.WhileRegion, opaque=True)
def drop_forwarded_arguments(op: Operation) -> Replacement:
    """After its flag, a condition may yield the arguments that the body gets anyway."""
    if len(op.regions[0].yielded) == 1:
        return None
    regions = [clone_region(region) for region in op.regions]
    keep_yielding(regions[0], [0])
    loop = tf.WhileRegion.build(op.operands, {}, regions, results=_like_results(op))
    loop.extra = op.extra
    return in_place_of(op, loop)


@canonical(tf.WhileRegion)
def capture_loop_invariants(op: Operation, initial: list[Value]) -> Replacement:
    """A value that the body yields unchanged is used from outside, where more is known of it."""
    body = op.regions[1]
    yielded = map(through_identities, body.yielded)
    fixed = {i for i, value in enumerate(yielded) if value in (body.arguments[i], initial[i])}
    if not fixed or len(fixed) == len(initial):
        return None
    carried = [i for i in range(len(initial)) if i not in fixed]
    regions = [
        clone_region(region, {region.arguments[i]: initial[i] for i in fixed})
        for region in op.regions
    ]
    keep_yielding(regions[1], carried)
    loop = tf.WhileRegion.build([initial[i] for i in carried], {}, regions)
    loop.extra = op.extra
    results = iter(loop.results)
    return [initial[i] if i in fixed else next(results) for i in range(len(initial))]
