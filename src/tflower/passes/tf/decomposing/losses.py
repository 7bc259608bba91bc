"""Cross entropy, from the logarithm of a softmax."""

from tflower.dialects import tf
from tflower.dialects.tf.sizes import sizes_of
from tflower.ir import Value, dense
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.SoftmaxCrossEntropyWithLogits)
def weigh_by_labels(logits: Value, labels: Value) -> Replacement:
    if not logits.has_shape_of(labels):  # One logit may stand for every class.
        logits = logits + tf.ZerosLike(labels)
    return [-tf.Sum(labels * tf.LogSoftmax(logits), [1]), tf.Softmax(logits) - labels]


@rules(tf.SparseSoftmaxCrossEntropyWithLogits)
def pick_by_labels(logits: Value, labels: Value) -> Replacement:
    _, classes = sizes_of(logits)
    wanted = tf.OneHot(labels, classes, dense(1, logits.element), dense(0, logits.element))
    picked = tf.GatherV2(tf.LogSoftmax(logits), labels, 1, batch_dims=1)
    return [-picked, tf.Softmax(logits) - wanted]
