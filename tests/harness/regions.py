"""Branches, loops and variables from Python functions.

A region may use arguments from outside, and values that have been through `building.outside`.
"""

from tflower.dialects import tf
from tflower.ir import Region, Value, dense


def region(body, types=()):
    part = Region(types)
    results = body(*part.arguments)
    part.add(tf.Yield.build([results] if isinstance(results, Value) else results))
    return part


def _results(op):
    return op.result if len(op.results) == 1 else op.results


def branch(condition, then, otherwise):
    return _results(tf.IfRegion.build([condition], {}, [region(then), region(otherwise)]))


def loop(condition, body, *initial):
    values = [v if isinstance(v, Value) else tf.Const(value=dense(v)) for v in initial]
    types = [value.type for value in values]
    regions = [region(condition, types), region(body, types)]
    return _results(tf.WhileRegion.build(values, {}, regions))


def variable(name, value):
    return tf.VarHandleOp(shared_name=name, initial_value=dense(value))
