"""The steps of a formula that is written once, to be run on arrays and to be built as ops.

A formula takes a toolkit first. Its arithmetic has a tensor on the left, since values of the IR
have no reflected operators, and it stays in the type of that tensor.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Tensor: TypeAlias = Any
"""An array, or a value of the IR."""
_Step = Callable[..., Tensor]


class Toolkit(NamedTuple):
    """What has numpy's name does what numpy's function does."""

    absolute: _Step
    floor: _Step
    ceil: _Step
    rint: _Step
    sin: _Step
    exp: _Step
    minimum: _Step
    maximum: _Step
    floor_divide: _Step
    less: _Step
    less_equal: _Step
    equal: _Step
    logical_and: _Step
    where: _Step
    expand_dims: _Step
    take: _Step
    sum: _Step
    mean: _Step
    reshape: _Step
    as_float: _Step
    """To f32."""
    as_index: _Step
    """To i32."""
    as_type_of: _Step
    count_to: _Step
    """The f32 numbers from 0 up to an integer."""
    sizes: Callable[[Tensor], list[Tensor]]
    entries: Callable[[Tensor, int], list[Tensor]]
    """Of a vector of this many sizes."""
    unstack: Callable[[Tensor, int], list[Tensor]]
    """Along the last axis, which is this long."""
    stack: Callable[[list[Tensor]], Tensor]
    """Along a new last axis."""

    def clip(self, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
        return self.minimum(self.maximum(x, low), high)


NUMPY = Toolkit(
    absolute=np.absolute,
    floor=np.floor,
    ceil=np.ceil,
    rint=np.rint,
    sin=np.sin,
    exp=np.exp,
    minimum=np.minimum,
    maximum=np.maximum,
    floor_divide=np.floor_divide,
    less=np.less,
    less_equal=np.less_equal,
    equal=np.equal,
    logical_and=np.logical_and,
    where=np.where,
    expand_dims=np.expand_dims,
    take=np.take,
    sum=np.sum,
    mean=np.mean,
    reshape=np.reshape,
    as_float=partial(np.asarray, dtype=np.float32),
    as_index=lambda x: np.asarray(x).astype(np.int32),
    as_type_of=lambda x, model: np.asarray(x).astype(model.dtype),
    count_to=lambda count: np.arange(int(count), dtype=np.float32),
    sizes=lambda x: list(x.shape),
    entries=lambda x, count: list(x.reshape(count).tolist()),
    unstack=lambda x, _: list(np.moveaxis(x, -1, 0)),
    stack=lambda parts: np.stack(parts, -1),
)


def on_arrays(formula: _Step) -> _Step:
    """The formula as a kernel."""
    return partial(formula, NUMPY)
