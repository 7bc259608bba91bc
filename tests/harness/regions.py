"""Branches, loops and variables from Python functions.

A region may use arguments from outside, and values that have been through `building.outside`.
"""

from tflower.dialects import tf
from tflower.ir import Region, Value, dense


def _region(body, types=()):
    region = Region(types)
    results = body(*region.arguments)
    region.add(tf.Yield.build([results] if isinstance(results, Value) else results))
    return region


def _results(op):
    return op.result if len(op.results) == 1 else op.results


def branch(condition, then, otherwise):
    return _results(tf.IfRegion.build([condition], {}, [_region(then), _region(otherwise)]))


def loop(condition, body, *initial):
    values = [v if isinstance(v, Value) else tf.Const(value=dense(v)) for v in initial]
    types = [value.type for value in values]
    regions = [_region(condition, types), _region(body, types)]
    return _results(tf.WhileRegion.build(values, {}, regions))


def variable(name, value):
    return tf.VarHandleOp(shared_name=name, initial_value=dense(value))
