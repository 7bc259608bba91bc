"""The older forms of non-max suppression, as NonMaxSuppressionV4."""

import numpy as np

from tflower.dialects import tf
from tflower.ir import Operation, Value, dense
from tflower.passes.tf.detection import chosen_scores
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.NonMaxSuppression, tf.NonMaxSuppressionV2, tf.NonMaxSuppressionV3)
def give_both_thresholds(op: Operation, scores: Value) -> Replacement:
    lowest = dense(np.finfo(scores.element.dtype).min, scores.element)
    operands = [*op.operands, *op.attrs.values(), lowest]
    return tf.NonMaxSuppressionV4(*operands[:5])


@rules(tf.NonMaxSuppressionV5)
def suppress_without_softening(
    op: Operation, scores: Value, soft_nms_sigma: Value, pad_to_max_output_size: bool
) -> Replacement:
    if soft_nms_sigma.constant is None or soft_nms_sigma.constant.splat() != 0:
        return None
    chosen, count = tf.NonMaxSuppressionV4.build(op.operands[:5], op.attrs).results
    if pad_to_max_output_size:
        return [chosen, chosen_scores(scores, chosen, count), count]
    return [chosen, tf.Gather(scores, chosen), count]
