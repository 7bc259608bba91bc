"""Lowering reductions."""

import itertools

from tflower.dialects import tf, tfl
from tflower.ir import Const, Dense, Operation, Val, Value, one_of
from tflower.kernels.checks import wrap_axis
from tflower.passes.tf.sizes import multiply, reshape_to, sizes_of
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

_KERNELS = {
    tf.All: tfl.reduce_all,
    tf.Any: tfl.reduce_any,
    tf.Max: tfl.reduce_max,
    tf.Mean: tfl.mean,
    tf.Min: tfl.reduce_min,
    tf.Prod: tfl.reduce_prod,
    tf.Sum: tfl.sum_,
}


@prepare(one_of(*_KERNELS)(Val.x, Const.over))
def merge_reduced_axes(op: Operation, x: Value, over: Dense, keep_dims: bool) -> Replacement:
    """Neighbours that are all reduced, or all kept, act as one axis."""
    rank, limit = x.rank or 0, _KERNELS[op.definition].max_rank
    if rank <= limit:
        return None
    reduced = {wrap_axis(axis, rank) for axis in over.array().ravel().tolist()}
    runs = [list(run) for _, run in itertools.groupby(range(rank), reduced.__contains__)]
    if len(runs) > limit:
        return None
    sizes = sizes_of(x)
    merged = reshape_to(x, [multiply(sizes[axis] for axis in run) for run in runs])
    result = op.rebuild(merged, [place for place, run in enumerate(runs) if run[0] in reduced])
    kept = [axis for axis in range(rank) if keep_dims or axis not in reduced]
    return reshape_to(result, [1 if axis in reduced else sizes[axis] for axis in kept])


lower_directly(legalize, _KERNELS)
lower_directly(legalize, {tf.ArgMax: tfl.arg_max, tf.ArgMin: tfl.arg_min, tf.Cumsum: tfl.cumsum})
