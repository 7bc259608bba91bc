"""Lowering non-max suppression, where its results are padded to a fixed size."""

from tflower.dialects import tf
from tflower.ir import Operation, one_of
from tflower.passes.stablehlo.target import DATA_DEPENDENT
from tflower.passes.tf.detection import suppress_in_a_loop
from tflower.passes.tf.detection_by_class import suppress_each_in_a_loop
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)


@legalize(
    one_of(tf.NonMaxSuppressionV4, tf.NonMaxSuppressionV5, tf.NonMaxSuppressionWithOverlaps)()
)
def lower_suppression(op: Operation) -> Replacement:
    if not op.attrs.get("pad_to_max_output_size"):
        raise Unsupported(f"{DATA_DEPENDENT}; suppression that pads its results converts")
    return suppress_in_a_loop(op)


@legalize(tf.CombinedNonMaxSuppression)
def lower_combined(op: Operation) -> Replacement:
    return suppress_each_in_a_loop(op)
