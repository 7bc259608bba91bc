"""Ops that combine the elements along axes."""

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import with_kinds
from tflower.ir import Array, ElementType, Inferred, InvalidOp, OpDef, Operation, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.ir.graph import MOST_ENTRIES
from tflower.ir.types import I64
from tflower.kernels import reduction as k
from tflower.kernels.checks import FLOATS, only_for


def _stray_axis(x: Value, axes: Value) -> str | None:
    if x.shape is None or not axes.element.is_integer:
        return None
    rank = len(x.shape)
    for position, axis in enumerate(axes.ints() or ()):
        if not -rank <= axis < rank:
            return f"its axis at position {position} is {axis}, outside [{-rank}, {rank})"
    return None


def _verify(op: Operation) -> None:
    x, axes = op.operands
    if (axes.rank or 0) > 1:
        raise InvalidOp(f"its axes must have rank 0 or 1, but are {axes.type}")
    if axes.shape and isinstance(axes.shape[0], int) and axes.shape[0] > MOST_ENTRIES:
        raise InvalidOp(f"it has over {MOST_ENTRIES:,} axes")
    if problem := _stray_axis(x, axes):
        raise InvalidOp(problem)


def _reduction(name: str, semantics: Semantics) -> OpDef:
    """Inference says nothing of the shape where the verifier has something to say."""

    def infer(x: Value, axes: Value, keep_dims: bool) -> Inferred | list[Inferred]:
        if (axes.rank or 0) > 1 or _stray_axis(x, axes):
            return x.element, None
        assert semantics.infer
        return semantics.infer(x, axes, keep_dims)

    return declare(name, "x axes", semantics._replace(infer=infer, verify=_verify), keep_dims=False)


def _past_nan(semantics: Semantics, worst: float) -> Semantics:
    """numpy would give the position of a NaN."""

    def kernel(x: Array, axis: Array, **attrs: ElementType) -> object:
        assert semantics.kernel
        numbers = np.where(x == x, x, worst) if x.dtype.kind in FLOATS else x
        return semantics.kernel(numbers, axis, **attrs)

    return with_kinds(semantics._replace(kernel=kernel), "output_type")


All = _reduction("All", k.ALL)
Any = _reduction("Any", k.ANY)
Max = _reduction("Max", k.MAX)
Mean = _reduction("Mean", k.MEAN)
Min = _reduction("Min", k.MIN)
Prod = _reduction("Prod", k.PROD)
Sum = _reduction("Sum", k.SUM)
REDUCTIONS = (All, Any, Max, Mean, Min, Prod, Sum)

ArgMax = declare("ArgMax", "x axis", _past_nan(k.ARG_MAX, -np.inf), output_type=result_element(I64))
ArgMin = declare("ArgMin", "x axis", _past_nan(k.ARG_MIN, np.inf), output_type=result_element(I64))
Cumsum = declare("Cumsum", "x axis", k.CUMSUM, exclusive=False, reverse=False)
Cumprod = declare("Cumprod", "x axis", k.CUMPROD, exclusive=False, reverse=False)
CumulativeLogsumexp = declare(
    "CumulativeLogsumexp",
    "x axis",
    only_for(FLOATS, k.CUMULATIVE_LOGSUMEXP),
    exclusive=False,
    reverse=False,
)
EuclideanNorm = _reduction("EuclideanNorm", k.EUCLIDEAN_NORM)
L2Loss = declare("L2Loss", "x", only_for(FLOATS, k.L2_LOSS))
