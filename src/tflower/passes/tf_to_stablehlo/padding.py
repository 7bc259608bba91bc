"""Lowering ops that add a border."""

from tflower.dialects import stablehlo, tf
from tflower.ir import Operation, Value
from tflower.passes.stablehlo.building import pad, sliced_along
from tflower.passes.stablehlo.sizes import entries_of, extents_of, scalar
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.Pad, tf.PadV2)
def lower_pad(op: Operation, x: Value, paddings: Value) -> Replacement:
    fill = op.operands[2] if op.definition is tf.PadV2 else scalar(0, x.element)
    amounts = entries_of(paddings)
    return pad(x, fill, amounts[::2], amounts[1::2])


@legalize(tf.MirrorPad)
def lower_mirror_pad(x: Value, paddings: Value, mode: str) -> Replacement:
    amounts, skipped = entries_of(paddings), int(mode == "REFLECT")
    for axis, size in enumerate(extents_of(x)):
        before, after = amounts[2 * axis : 2 * axis + 2]
        ends = ((before, skipped), (after, size - skipped - after))
        head, tail = (
            [stablehlo.reverse(sliced_along(x, axis, start, start + length), dimensions=(axis,))]
            if length != 0
            else []
            for length, start in ends
        )
        x = stablehlo.concatenate(*head, x, *tail, dimension=axis) if head or tail else x
    return x
