"""Refusing the ops whose results are as long as what they find."""

from tflower.dialects import tf
from tflower.passes.stablehlo.target import DATA_DEPENDENT
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)


@legalize(tf.Where)
def refuse_search() -> Replacement:
    raise Unsupported(DATA_DEPENDENT)
