"""Telling that two small integer tensors, which the run decides, differ by a constant."""

import math

import numpy as np

from tflower.dialects import tf
from tflower.ir import Array, Value, is_static

_MOST_ELEMENTS = 16
_DEEPEST = 8
_PLACE = 1 << 128
_DATA_OPERANDS = {
    tf.AddV2: slice(None),
    tf.Sub: slice(None),
    tf.Pack: slice(None),
    tf.ConcatV2: slice(-1),
    tf.Reshape: slice(1),
    tf.StridedSlice: slice(1),
}


class _Sums:
    """An element that is not known stands as a huge power of its own, so sums keep their terms."""

    def __init__(self) -> None:
        self.known: dict[Value, Array] = {}
        self.unknowns = 0

    def of(self, x: Value, depth: int = 0) -> Array:
        if x not in self.known:
            self.known[x] = np.asarray(self._work_out(x, depth), object)
        return self.known[x]

    def _work_out(self, x: Value, depth: int) -> Array:
        if x.constant is not None:
            return x.constant.array().astype(object)
        op = x.op
        if op and op.definition in _DATA_OPERANDS and depth < _DEEPEST:
            data = op.operands[_DATA_OPERANDS[op.definition]]
            settings = [y.constant.array() for y in op.operands[len(data) :] if y.constant]
            if all(map(_is_small, data)) and len(data) + len(settings) == len(op.operands):
                kernel = op.definition.semantics.kernel
                assert kernel
                result: Array = kernel(
                    *(self.of(y, depth + 1) for y in data), *settings, **op.attrs
                )
                return result
        assert is_static(x.shape)
        first, self.unknowns = self.unknowns, self.unknowns + math.prod(x.shape)
        powers = [_PLACE ** (1 + index) for index in range(first, self.unknowns)]
        return np.array(powers, object).reshape(x.shape)


def _is_small(x: Value) -> bool:
    return x.element.is_integer and is_static(x.shape) and math.prod(x.shape) <= _MOST_ELEMENTS


def constant_difference(a: Value, b: Value) -> list[int] | None:
    """The elements of `a - b`, if they are the same in every run."""
    if not (_is_small(a) and _is_small(b) and a.shape == b.shape):
        return None
    sums = _Sums()
    differences: list[int] = (sums.of(a).ravel() - sums.of(b).ravel()).tolist()
    return differences if all(abs(number) < 2**31 for number in differences) else None
