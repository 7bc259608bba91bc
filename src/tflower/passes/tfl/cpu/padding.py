"""Adding and removing the borders of images."""

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Operation, Value
from tflower.passes.tfl.sizes import is_large
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_MOST_INDICES = 1 << 12


def cropped(image: Value, margins: list[int]) -> Value:
    if not any(margins):
        return image
    stops = [0, *(-margin for margin in margins), 0]
    whole = sum(1 << axis for axis, stop in enumerate(stops) if not stop)
    return tfl.strided_slice(image, [0, *margins, 0], stops, [1] * 4, end_mask=whole)


@rules(tfl.mirror_pad)
def gather_the_reflection(op: Operation, x: Value, paddings: Value, mode: str) -> Replacement:
    """The builtin works out where each single number comes from."""
    amounts, shape = paddings.ints(), x.shape
    if not (amounts and shape and is_large(x)) or any(amounts[-2:]) or shape[-1] == 1:
        return None
    result = x
    for axis, size in enumerate(shape):
        if any(border := amounts[2 * axis : 2 * axis + 2]):
            if not isinstance(size, int) or not 0 < size <= _MOST_INDICES:
                return None
            places = np.pad(np.arange(size, dtype=np.int32), border, mode.lower())  # type: ignore[call-overload]
            result = tfl.gather(result, places, axis=axis)
    return result
