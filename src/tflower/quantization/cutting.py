"""How arrays of given shapes divide into samples of a model's inputs."""

from collections.abc import Mapping
from typing import NamedTuple

from tflower.errors import Error, quote
from tflower.ir import Region, TensorType
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible
from tflower.runtimes.inputs import describe

Shape = tuple[int, ...]


class Cut(NamedTuple):
    """An array as `number` samples of `shape`, each from `rows` of its first axis, or from all."""

    number: int
    rows: int | None
    shape: Shape


def takes_batches(body: Region) -> bool:
    """Whether a dynamic first axis counts samples, and not the moments or points of one.

    Then the outputs have it too. A lone vector is more often a signal, so there it must be proved.
    """
    taken, given = (
        [shape for x in values if (shape := x.shape) and not isinstance(shape[0], int)]
        for values in (body.arguments, body.yielded)
    )
    return any(len(first) > 1 or first[0] == last[0] for first in taken for last in given)


def agreeing_cuts(
    tensors: Mapping[str, TensorType], shapes: Mapping[str, Shape], by_row: bool
) -> dict[str, Cut]:
    """With `by_row`, an array is divided even if the model would take all of it at once.

    The other way is tried if the inputs would get different numbers of samples.
    """
    ways = [
        {name: _cut(name, tensor, shapes[name], way) for name, tensor in tensors.items()}
        for way in (False, True)
    ]
    for cuts in reversed(ways) if by_row else ways:
        if len({cut.number for cut in cuts.values()}) <= 1:
            return cuts
    counts = ", ".join(f"{cut.number} for {quote(name)}" for name, cut in ways[-1].items())
    raise Error(f"each input must have as many samples as the others, but there are {counts}")


def _cut(name: str, tensor: TensorType, shape: Shape, by_row: bool) -> Cut:
    wanted, sizes = shape_of_type(tensor), tensor.shape or ()
    if compatible(shape, wanted) and not (sizes[:1] == (None,) and (by_row or not shape[0])):
        return Cut(1, None, shape)
    # Only a vector of one is a batch. Any other of the wrong length has the wrong features.
    batch = (sizes[0] or 1) if len(sizes) > 1 or sizes in ((1,), (None,)) else None
    if shape and batch and compatible(piece := (batch, *shape[1:]), wanted):
        return Cut(shape[0] // batch, batch, piece)
    if shape and compatible(shape[1:], wanted):
        return Cut(shape[0], 1, shape[1:])
    if compatible((1, *shape), wanted):
        return Cut(1, None, (1, *shape))
    raise Error(
        f"input {quote(name)} must be {describe(tensor)}, or several such samples along the "
        f"first axis, but has the shape {list(shape)}"
    )
