"""Ops that slide a window over an image, in either layout."""

import numpy as np

from tests.generated.drawing import (
    I32,
    INTEGERS,
    as_float,
    as_rank,
    cast,
    has_elements,
    step,
    times,
    vector,
)
from tests.generated.graph import constant, ops, require
from tests.generated.steps.layers import after_layer, before_layer


def _in_layout(layout, spatial, other=1):
    return (other, other, *spatial) if layout.startswith("NC") else (other, *spatial, other)


def _spatial_axes(x, layout):
    return range(2, x.rank) if layout.startswith("NC") else range(1, x.rank - 1)


def _channels(x, layout):
    channels = x.shape[layout.index("C")]
    require(channels)
    return channels


def _groups(draw, channels):
    """A dynamic number of channels is known to be taken for one group."""
    if draw.hides_sizes or not draw.chance(25):
        return 1
    return draw.pick([n for n in (1, 2, channels) if channels % n == 0])


def _image(draw, x, rank=4):
    """With its layout, which is that of the layer before it, as a rule."""
    layouts = ("NHWC", "NCHW") if rank == 4 else ("NDHWC", "NCDHW")
    used = [y.node.attrs["data_format"] for y in draw.pool if "data_format" in y.node.attrs]
    is_first = used[-1].startswith("NC") != draw.chance(10) if used else draw.chance(25)
    return as_rank(draw, as_float(x), rank), layouts[is_first]


def _window(draw, x, layout, reach, strides, may_be_explicit):
    """The image, perhaps padded as SAME would or nearly so, and the attributes for its borders."""
    kind, axes = draw.between(0, 4), _spatial_axes(x, layout)
    if kind < 2:
        fits = all(x.least(axis) >= length for axis, length in zip(axes, reach, strict=True))
        return x, {"padding": "VALID" if fits and kind else "SAME"}
    borders = []
    for axis, length, stride in zip(axes, reach, strides, strict=True):
        total = max(length - 1 - (x.sizes[axis][0] - 1) % stride, 0)
        border = [total // 2, total - total // 2]
        if draw.chance(15):
            border = draw.pick([border[::-1], [length // 2] * 2, [total, 0], [0, total + 1]])
        require(x.least(axis) + sum(border) >= length)
        borders.append(border)
    borders = _in_layout(layout, borders, [0, 0])
    if kind == 2 and may_be_explicit:
        flat = tuple(amount for border in borders for amount in border)
        return x, {"padding": "EXPLICIT", "explicit_paddings": flat}
    match draw.between(0, 9):
        case 8:
            padded = ops.PadV2(x, borders, draw.pick([0.0, 1.0]))
        case 9:
            padded = ops.MirrorPad(x, borders, mode="SYMMETRIC")
        case _:
            padded = ops.Pad(x, draw.indices(borders))
    return draw.keep(padded), {"padding": "SAME" if draw.chance(8) else "VALID"}


def _convolve(draw, op, x, layout, inputs, outputs):
    count = x.rank - 2
    taps = [draw.pick([3, 1, 2, 3, 1, 4]) for _ in range(count)]
    strides, dilations = ([draw.pick([1, 1, 2, 1, 2, 3]) for _ in taps] for _ in range(2))
    if op == "DepthwiseConv2dNative":
        strides = strides[:1] * count
    if draw.chance(25):
        strides = [1] * count
    else:
        dilations = [1] * count
    reach = [(n - 1) * dilation + 1 for n, dilation in zip(taps, dilations, strict=True)]
    x, attrs = _window(draw, x, layout, reach, strides, may_be_explicit=count == 2)
    result = ops(
        op,
        x,
        draw.weights(*taps, inputs, outputs),
        strides=_in_layout(layout, strides),
        dilations=_in_layout(layout, dilations),
        data_format=layout,
        is_valid=has_elements,
        **attrs,
    )
    return after_layer(draw, result, layout)


@step(8)
def convolution(draw, x):
    x, layout = _image(draw, x)
    x = before_layer(draw, x)
    channels = _channels(x, layout)
    groups = _groups(draw, channels)
    return _convolve(draw, "Conv2D", x, layout, channels // groups, groups * draw.between(1, 4))


@step(4)
def depthwise(draw, x):
    x, layout = _image(draw, x)
    x, multiplier = before_layer(draw, x), draw.pick([1, 1, 2, 3])
    return _convolve(draw, "DepthwiseConv2dNative", x, layout, _channels(x, layout), multiplier)


@step(1)
def convolution_3d(draw, x):
    x, layout = _image(draw, x, 5)
    x = before_layer(draw, x)
    channels = _channels(x, layout)
    groups = _groups(draw, channels)
    return _convolve(draw, "Conv3D", x, layout, channels // groups, groups * draw.between(1, 3))


@step(2)
def transposed_convolution(draw, x):
    x, layout = _image(draw, x, draw.pick([4, 4, 4, 5]))
    op = "Conv2DBackpropInput" if x.rank == 4 else "Conv3DBackpropInputV2"
    channels, count = _channels(x, layout), x.rank - 2
    taps, strides = ([draw.between(1, most) for _ in range(count)] for most in (4, 3))
    attrs, dilations = {"padding": draw.pick("SAME VALID")}, [1] * count
    borders, filters = [(0, 0)] * count, [draw.between(1, 4), channels]
    match draw.between(0, 7) * (x.rank == 4):
        case 5:
            strides, dilations = dilations, strides
        case 6:
            borders = [(draw.between(0, n - 1), draw.between(0, n // 2)) for n in taps]
            flat = tuple(n for border in _in_layout(layout, borders, (0, 0)) for n in border)
            attrs = {"padding": "EXPLICIT", "explicit_paddings": flat}
        case 7:
            op, filters = "DepthwiseConv2dNativeBackpropInput", [channels, 1]
            strides = strides[:1] * 2
    sizes = draw.sizes_of(x)
    sizes[layout.index("C")] = filters[0]
    for place, axis in enumerate(_spatial_axes(x, layout)):
        overhang = (taps[place] - 1) * dilations[place] * (attrs["padding"] != "SAME")
        extra = overhang - sum(borders[place]) - draw.between(0, strides[place] - 1)
        whole = times(sizes[axis], strides[place])
        require(x.least(axis) * strides[place] + extra > 0)
        sizes[axis] = whole + extra if isinstance(whole, int) else ops.AddV2(whole, extra)
    result = ops(
        op,
        vector(sizes),
        draw.weights(*taps, *filters),
        x,
        strides=_in_layout(layout, strides),
        dilations=_in_layout(layout, dilations),
        data_format=layout,
        is_valid=has_elements,
        **attrs,
    )
    return after_layer(draw, result, layout)


@step(1)
def dilated_by_blocks(draw, x):
    x = as_rank(draw, as_float(x), draw.pick([4, 4, 3]))
    channels, count = _channels(x, "NHWC" if x.rank == 4 else "NWC"), x.rank - 2
    rates, taps = ([draw.between(1, 3) for _ in range(count)] for _ in range(2))
    pads, crops = [], []
    for size, rate, length in zip(x.shape[1:], rates, taps, strict=False):
        require(size)
        total = (length - 1) * rate
        spare = -(size + total) % rate
        pads.append([total // 2, total - total // 2 + spare])
        crops.append([draw.between(0, 1), 0] if draw.chance(15) else [0, spare])
    blocks = draw.keep(ops.SpaceToBatchND(x, rates, pads))
    result = ops(
        draw.pick("Conv2D DepthwiseConv2dNative"),
        blocks if count == 2 else ops.ExpandDims(blocks, 1),
        draw.weights(*[1, *taps][-2:], channels, 2),
        strides=(1, 1, 1, 1),
        padding="SAME" if draw.chance(10) else "VALID",
        is_valid=has_elements,
    )
    result = result if count == 2 else ops.Squeeze(result, squeeze_dims=(1,))
    rates = rates[::-1] if draw.chance(10) else rates
    return after_layer(draw, ops.BatchToSpaceND(draw.keep(result), rates, crops))


@step(4)
def pool(draw, x):
    x, layout = _image(draw, x, draw.pick([4, 4, 4, 4, 5]))
    op = draw.pick("MaxPool AvgPool") + "3D" * (x.rank == 5)
    taps = [draw.pick([2, 3, 1, 2, 3, 5, 7]) for _ in range(x.rank - 2)]
    strides = [draw.between(1, min(length + 1, 3)) for length in taps]
    if op == "MaxPool" and layout == "NHWC" and draw.chance(15):
        x = cast(x, draw.pick(INTEGERS[:5]))
    x, attrs = _window(draw, x, layout, taps, strides, may_be_explicit=op == "MaxPool")
    window = {"ksize": _in_layout(layout, taps), "strides": _in_layout(layout, strides)}
    result = ops(op, x, data_format=layout, is_valid=has_elements, **window, **attrs)
    return after_layer(draw, result, layout) if draw.chance(50) else result


@step(1)
def resize(draw, x):
    x = as_rank(draw, as_float(x), 4)
    sizes = [
        times(draw.size_of(x, axis), draw.between(1, 3)) if draw.chance(50) else draw.between(1, 7)
        for axis in (1, 2)
    ]
    attrs = draw.pick([{}, {"half_pixel_centers": True}, {"align_corners": True}])
    op = draw.pick(["ResizeBilinear", "ResizeNearestNeighbor"] * 2 + ["ResizeBicubic"])
    return ops(op, x, vector(sizes), is_valid=has_elements, **attrs)


@step(1)
def blocks(draw, x):
    x = as_rank(draw, x, 4)
    # XNNPACK is known to fail on an image that is empty only at run time.
    require(x.always(np.size) or (0 in x.shape and not draw.hides_sizes))
    if draw.chance(50):
        return ops.SpaceToDepth(ops.Tile(x, [1, 2, 2, 1]), block_size=2)
    x = x if x.shape[3] in (4, 8) else ops.ConcatV2(x, *(draw.twin(x) for _ in range(3)), 3)
    return ops.DepthToSpace(x, block_size=2)


@step(1)
def patches(draw, x):
    window = {name: (1, draw.between(1, 3), draw.between(1, 2), 1) for name in ("ksizes", "rates")}
    x = as_rank(draw, as_float(x), 4)
    strides = (1, draw.between(1, 2), draw.between(1, 2), 1)
    return ops.ExtractImagePatches(
        x, strides=strides, padding="SAME", is_valid=has_elements, **window
    )


@step(1)
def crop_or_dilate(draw, x):
    x = as_rank(draw, as_float(x), 4)
    if draw.chance(50):
        window = {"strides": (1, draw.between(1, 2), 1, 1), "rates": (1, 1, draw.between(1, 2), 1)}
        weights = draw.weights(draw.between(1, 3), draw.between(1, 3), _channels(x, "NHWC"))
        return ops.Dilation2D(x, weights, padding="SAME", is_valid=has_elements, **window)
    count, sizes = draw.between(1, 3), [draw.between(1, 3), draw.between(1, 3)]
    boxes = constant(draw.numbers.uniform(-0.1, 1.1, (count, 4)), x.dtype)
    images = cast(draw.positions([count], x.least(0)), I32)
    return ops.CropAndResize(x, boxes, images, sizes, is_valid=has_elements)
