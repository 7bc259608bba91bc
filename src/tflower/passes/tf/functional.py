"""Turning the ops that name functions into regions and plain calls, which can be inlined."""

from collections.abc import Sequence

from tflower.dialects import func, tf
from tflower.dialects.tf.control_flow import signature
from tflower.ir import Operation, Region, TensorType, Value
from tflower.ir.attributes import Symbol
from tflower.ir.types import BOOL
from tflower.rewrite import Replacement, RuleSet

to_regions = RuleSet(tf.DIALECT)


def in_place_of(old: Operation, new: Operation) -> Region:
    """A replacement that keeps `new` even if it has no results."""
    for before, after in zip(old.results, new.results, strict=True):
        after.declared = before.declared
    region = Region()
    region.add(new)
    region.add(tf.Yield.build(new.results))
    return region


def _call(
    user: Operation, name: Symbol, arguments: Sequence[Value], expected: Sequence[TensorType]
) -> Operation:
    types = signature(user, name, "function")[1].types or expected
    results = list(map(Value.of_type, types))
    return func.call.build(arguments, {"callee": name}, (), user.location, results)


def _ending_in(region: Region, call: Operation) -> Region:
    region.add(call)
    region.add(tf.Yield.build(call.results, location=call.location))
    return region


def _needs_casts(op: Operation, inputs: Sequence[Value], *names: Symbol) -> bool:
    """`func.call` does not take a reference for its value, nor one type of handle for another."""
    for name in names:
        theirs, results = (types for _, types in signature(op, name, "function"))
        pairs = [*zip(inputs, theirs or (), strict=False)]
        if name != op.attrs.get("cond"):
            pairs += zip(op.results, results or (), strict=False)
        if any(value.element is not tensor.element for value, tensor in pairs):
            return True
    return False


def _with_attributes_of(old: Operation, new: Operation) -> Region:
    new.extra = {**old.extra, "is_stateless": old.attrs["is_stateless"]}
    return in_place_of(old, new)


@to_regions(tf.PartitionedCall, tf.StatefulPartitionedCall, opaque=True)
def use_plain_call(op: Operation, arguments: list[Value], f: Symbol) -> Replacement:
    if _needs_casts(op, arguments, f):
        return None
    results = [Value(result.element, result.shape) for result in op.results]
    return in_place_of(op, func.call.build(arguments, {"callee": f}, results=results))


@to_regions(tf.If, tf.Case, opaque=True)
def use_branch_regions(op: Operation, arguments: list[Value]) -> Replacement:
    names = op.attrs.get("branches") or (op.attrs["then_branch"], op.attrs["else_branch"])
    if _needs_casts(op, arguments, *names):
        return None
    types = [result.type for result in op.results]
    regions = [_ending_in(Region(), _call(op, name, arguments, types)) for name in names]
    results = list(map(Value.of_type, types))
    twin = tf.IfRegion if op.definition is tf.If else tf.CaseRegion
    return _with_attributes_of(op, twin.build(op.operands[:1], {}, regions, results=results))


@to_regions(tf.While, opaque=True)
def use_while_region(
    op: Operation, initial: list[Value], cond: Symbol, body: Symbol
) -> Replacement:
    pairs = zip(initial, op.results, strict=True)
    if _needs_casts(op, initial, cond, body) or any(a.element is not b.element for a, b in pairs):
        return None
    first, last = ([value.type for value in values] for values in (initial, op.results))
    later = signature(op, body, "body")[1].types or last
    either = list(map(TensorType.either, first, later))
    # The condition sees every value that the loop ever has, so its types hold throughout too.
    types = list(map(TensorType.both, either, signature(op, cond, "condition")[0].types or either))
    regions = []
    for name, expected in ((cond, [TensorType(BOOL, ())]), (body, last)):
        region = Region(types)
        regions.append(_ending_in(region, _call(op, name, region.arguments, expected)))
    results = list(map(Value.of_type, last))
    return _with_attributes_of(op, tf.WhileRegion.build(initial, {}, regions, results=results))
