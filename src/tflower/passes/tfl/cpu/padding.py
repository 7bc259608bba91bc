"""Adding and removing the borders of images."""

from tflower.dialects import tfl
from tflower.ir import Value
from tflower.passes.tfl.sizes import is_large
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)


def cropped(image: Value, margins: list[int]) -> Value:
    if not any(margins):
        return image
    stops = [0, *(-margin for margin in margins), 0]
    whole = sum(1 << axis for axis, stop in enumerate(stops) if not stop)
    return tfl.strided_slice(image, [0, *margins, 0], stops, [1] * 4, end_mask=whole)


def _backwards(x: Value, axis: int, start: int, stop: int | None) -> Value:
    """x[start:stop:-1] along an axis."""
    before = (1 << axis) - 1
    return tfl.strided_slice(
        x,
        [0] * axis + [start],
        [0] * axis + [stop or 0],
        [1] * axis + [-1],
        begin_mask=before,
        end_mask=before | (stop is None) << axis,
    )


@rules(tfl.mirror_pad)
def join_the_reflections(x: Value, paddings: Value, mode: str) -> Replacement:
    """The builtin works out where each single number comes from."""
    amounts, shape = paddings.ints(), x.shape
    if not (amounts and shape and is_large(x)) or any(amounts[-2:]) or shape[-1] == 1:
        return None
    edge = int(mode == "REFLECT")
    for axis, (size, before, after) in enumerate(
        zip(shape, amounts[::2], amounts[1::2], strict=True)
    ):
        if not (before or after):
            continue
        if not isinstance(size, int):  # It might be too short, which slices would not tell.
            return None
        first = [_backwards(x, axis, before - 1 + edge, 0 if edge else None)] if before else []
        last = [_backwards(x, axis, -1 - edge, -1 - edge - after)] if after else []
        x = tfl.concatenation(*first, x, *last, axis=axis)
    return x
