"""Moving blocks of the pixels of NHWC images to the batch or the channels."""

import numpy as np

from tflower.ir import Array, Inferred, Semantics, Shape, Value
from tflower.ir.sizes import differ, product
from tflower.kernels.checks import as_shape, index_entries, indices, require


def _divided(shape: Shape, divisors: Shape) -> Shape:
    parts = tuple(size // n for size, n in zip(shape, divisors, strict=True))
    for size, part, n in zip(shape, parts, divisors, strict=True):
        require(not differ(size, part * n), f"a size of {size} is no multiple of {n}")
    return parts


def depth_to_space_shape(x: Shape, block: int) -> Shape:
    require(block > 1, "has a block size below 2")
    return x[0], x[1] * block, x[2] * block, *_divided(x[3:], (block * block,))


def depth_to_space(x: Array, block_size: int) -> Array:
    n, h, w, c = x.shape
    blocks = x.reshape(n, h, w, block_size, block_size, c // block_size**2).swapaxes(2, 3)
    return blocks.reshape(n, h * block_size, w * block_size, c // block_size**2)


def space_to_depth_shape(x: Shape, block: int) -> Shape:
    require(block > 1, "has a block size below 2")
    return x[0], *_divided(x[1:3], (block, block)), x[3] * block * block


def space_to_depth(x: Array, block_size: int) -> Array:
    n, h, w, c = x.shape
    rows, columns = h // block_size, w // block_size
    blocks = x.reshape(n, rows, block_size, columns, block_size, c).swapaxes(2, 3)
    return blocks.reshape(n, rows, columns, c * block_size**2)


def _blocks_and_borders(x: Shape, block: Value, borders: Value) -> tuple[Shape, Shape] | None:
    sizes = index_entries(block)
    if sizes is None:
        return None
    require(len(sizes) < len(x), "has more block sizes than spatial axes")
    require(all(n > 0 for n in sizes if isinstance(n, int)), "has a block size below 1")
    amounts = indices(borders, 2 * len(sizes))
    require(all(n >= 0 for n in amounts if isinstance(n, int)), "has a negative border")
    return tuple(sizes), tuple(a + b for a, b in zip(amounts[::2], amounts[1::2], strict=True))


def _infer_space_to_batch(x: Value, block: Value, paddings: Value) -> Inferred:
    if x.shape is None or not (known := _blocks_and_borders(x.shape, block, paddings)):
        return x.element, None
    sizes, borders = known
    padded = tuple(size + border for size, border in zip(x.shape[1:], borders, strict=False))
    spatial = _divided(padded, sizes)
    return x.element, (x.shape[0] * product(sizes), *spatial, *x.shape[1 + len(sizes) :])


def _space_to_batch(x: Array, block: Array, paddings: Array) -> Array:
    count = len(block)
    x = np.pad(x, [(0, 0), *paddings.tolist(), *[(0, 0)] * (x.ndim - 1 - count)])
    parts = [
        x[(slice(None), *(slice(o, None, n) for o, n in zip(offsets, block, strict=True)))]
        for offsets in np.ndindex(*block)
    ]
    return np.concatenate(parts)


def _infer_batch_to_space(x: Value, block: Value, crops: Value) -> Inferred:
    if x.shape is None or not (known := _blocks_and_borders(x.shape, block, crops)):
        return x.element, None
    sizes, borders = known
    spatial = (size * n - crop for size, n, crop in zip(x.shape[1:], sizes, borders, strict=False))
    batch = _divided(x.shape[:1], (product(sizes),))
    return x.element, as_shape((*batch, *spatial, *x.shape[1 + len(sizes) :]))


def _batch_to_space(x: Array, block: Array, crops: Array) -> Array:
    count = len(block)
    crops = crops.reshape(count, 2)
    parts = np.split(x, block.prod())
    spatial = block * x.shape[1 : 1 + count]
    whole = np.empty((len(parts[0]), *spatial, *x.shape[1 + count :]), x.dtype)
    for offsets, part in zip(np.ndindex(*block), parts, strict=True):
        whole[(slice(None), *(slice(o, None, n) for o, n in zip(offsets, block, strict=True)))] = (
            part
        )
    kept = (
        slice(before, size - after) for size, (before, after) in zip(spatial, crops, strict=True)
    )
    return whole[(slice(None), *kept)]


SPACE_TO_BATCH = Semantics(_infer_space_to_batch, _space_to_batch)
BATCH_TO_SPACE = Semantics(_infer_batch_to_space, _batch_to_space)
