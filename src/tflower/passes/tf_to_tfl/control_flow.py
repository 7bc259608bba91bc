"""Lowering branches and loops."""

from collections.abc import Callable

from tflower.dialects import tf, tfl
from tflower.ir import Module, Operation, Region, Shape, Size, Value, clone_region
from tflower.ir.module import copy_into
from tflower.ir.sizes import differ
from tflower.ir.types import BOOL
from tflower.passes.tf.control_flow import truth_of
from tflower.passes.tf.functional import use_while_region
from tflower.passes.tf.trials import shapes_around_a_turn
from tflower.rewrite import Replacement, RuleSet, register_pass

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


@prepare(tf.CaseRegion)
def halve_the_cases(op: Operation, index: Value) -> Replacement:
    """Halves keep the nesting shallow. An index that is out of range takes the last branch."""
    if not op.results:
        return None
    count = len(op.regions)
    if count == 1:
        return clone_region(op.regions[0])
    half, parts = count // 2, []
    for first, branches in ((0, op.regions[:half]), (half, op.regions[half:])):
        parts.append(Region())
        inner = tf.CaseRegion.build([index - first], {}, list(map(clone_region, branches)))
        parts[-1].add(tf.Yield.build(inner.results, location=op.location))
    is_low = tf.LogicalAnd(tf.GreaterEqual(index, 0), tf.Less(index, half))
    return tf.IfRegion.build([is_low], {}, parts).results


def _may_cross_empty(initial: list[Value], body: Region) -> list[bool]:
    """For each of a loop's values, whether its first size may start as 0 or 1, and change."""
    first, during, later = (
        [_first_size(value.shape) for value in values]
        for values in (initial, body.arguments, body.yielded)
    )
    found = [n in (0, 1) and not isinstance(m, int) for n, m in zip(first, during, strict=True)]
    doubtful = [i for i, n in enumerate(first) if not isinstance(n, int) and during[i] != later[i]]
    for before, after in shapes_around_a_turn(body, initial) if doubtful else ():
        for place in doubtful:
            found[place] |= differ(_first_size(before[place]), _first_size(after[place]))
    return found


def _first_size(shape: Shape | None) -> Size:
    return shape[0] if shape else 1


@prepare(tf.WhileRegion)
def hide_a_changing_first_size(op: Operation, initial: list[Value]) -> Replacement:
    """LiteRT's loop misses a change of it between 0 and 1, but not one of a later size."""
    hidden = _may_cross_empty(initial, op.regions[1])
    if not any(hidden):
        return None

    def wrapped(values: list[Value]) -> list[Value]:
        return [tf.ExpandDims(x, 0) if hide else x for x, hide in zip(values, hidden, strict=True)]

    def unwrapped(values: list[Value]) -> list[Value]:
        pairs = zip(values, hidden, strict=True)
        return [tf.Squeeze(x, squeeze_dims=(0,)) if hide else x for x, hide in pairs]

    regions = []
    for source in op.regions:
        region = Region(value.type for value in wrapped(source.arguments))
        arguments = dict(zip(source.arguments, unwrapped(region.arguments), strict=True))
        results = copy_into(region, source, arguments)
        results = results[:1] if source is op.regions[0] else wrapped(results)
        region.add(tf.Yield.build(results, location=op.location))
        regions.append(region)
    return unwrapped(tf.WhileRegion.build(wrapped(initial), {}, regions).results)


def _with_tfl_yields(op: Operation, flag_of: Callable[[Value], Value] = truth_of) -> list[Region]:
    regions = list(map(clone_region, op.regions))
    for region in regions:
        old = region.terminator
        old.unlink()
        is_condition = op.definition is tf.WhileRegion and region is regions[0]
        values = [flag_of(old.operands[0])] if is_condition else old.operands
        region.add(tfl.yield_.build(values, location=old.location))
    return regions


@legalize(tf.IfRegion, tf.WhileRegion)
def lower_control_flow(op: Operation) -> Replacement:
    if not op.results:
        return None
    if op.definition is tf.IfRegion:
        return tfl.if_.build([truth_of(op.operands[0])], {}, _with_tfl_yields(op)).results
    return tfl.while_.build(op.operands, {}, _with_tfl_yields(op)).results


@register_pass("tfl-legalize-tf-while")
def legalize_while(module: Module) -> None:
    """Replace each `tf.While` by a `tfl.while` whose regions call its functions."""
    for op in module.body.walk():
        if op.definition is tf.While:
            _legalize_while(op)


def _legalize_while(op: Operation) -> None:
    """A loop stays if it needs casts, or if its condition is true by TensorFlow's wider rule."""
    holder = use_while_region(op, op.operands, op.attrs["cond"], op.attrs["body"])
    if not isinstance(holder, Region):
        return
    assert holder.first and op.parent
    source = holder.first
    source.unlink()
    if source.regions[0].yielded[0].element is not BOOL:
        return
    regions = _with_tfl_yields(source, lambda flag: flag)
    loop = tfl.while_.build(op.operands, {}, regions, op.location, source.results)
    loop.extra = {"is_stateless": op.attrs["is_stateless"]}
    op.parent.insert(loop, before=op)
    for old, new in zip(op.results, loop.results, strict=True):
        old.replace_uses(new)
    op.erase()
