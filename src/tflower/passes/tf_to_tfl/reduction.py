"""Lowering reductions."""

from tflower.dialects import tf, tfl
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import RuleSet

legalize = RuleSet(tf.DIALECT)

REDUCERS = {
    tf.All: tfl.reduce_all,
    tf.Any: tfl.reduce_any,
    tf.Max: tfl.reduce_max,
    tf.Mean: tfl.mean,
    tf.Min: tfl.reduce_min,
    tf.Prod: tfl.reduce_prod,
    tf.Sum: tfl.sum_,
}


lower_directly(legalize, REDUCERS)
lower_directly(legalize, {tf.ArgMax: tfl.arg_max, tf.ArgMin: tfl.arg_min, tf.Cumsum: tfl.cumsum})
