"""Convolutions of NHWC inputs with HWIO filters."""

import numpy as np

from tflower.ir import Array, InvalidOp, Shape, Size, is_static
from tflower.ir.sizes import compatible, show_shape
from tflower.kernels.checks import equal_size, require
from tflower.kernels.windows import Window


def check_groups(channels: Size, weights: Shape) -> None:
    """The filter's input size may be a fraction of the channels, which makes groups."""
    require(0 not in weights, "has an empty filter")
    sizes = (channels, *weights[-2:])
    if is_static(sizes):
        given, per_group, outputs = sizes
        if not given or given % per_group or outputs % (given // per_group):
            raise InvalidOp(f"its filter does not fit an input of {given} channels")


def convolution_shape(x: Shape, weights: Shape, window: Window) -> Shape:
    check_groups(x[-1], weights)
    return (x[0], *window.output_sizes(x[1:-1], weights[:-2]), weights[-1])


def convolve(x: Array, weights: Array, window: Window) -> Array:
    shape = convolution_shape(x.shape, weights.shape, window)
    assert is_static(shape)
    per_group = weights.shape[-2]
    groups = x.shape[-1] // per_group
    total = np.zeros((*shape[:-1], groups, shape[-1] // groups))
    for tap, view in window.views(x.astype(float), weights.shape[:-2]).items():
        filters = weights[tap].reshape(per_group, groups, -1).astype(float)
        if groups == 1:  # As one product of matrices, it is many times faster.
            total += (view.reshape(-1, per_group) @ filters[:, 0]).reshape(total.shape)
        else:
            inputs = view.reshape(*shape[:-1], groups, per_group)
            total += np.einsum("...gi,igo->...go", inputs, filters)
    return total.reshape(shape)


def transposed_convolution_shape(x: Shape, weights: Shape, wanted: Shape, window: Window) -> Shape:
    """The input shape of the convolution whose output is like `x`; it must be `wanted`."""
    batch = equal_size(x[0], wanted[0], "the batch sizes")
    equal_size(x[-1], weights[-1], "the channels of the input and the filter")
    channels = equal_size(wanted[-1], weights[-2], "the channels of the output and the filter")
    if not compatible(window.output_sizes(wanted[1:-1], weights[:-2]), x[1:-1]):
        raise InvalidOp(f"cannot make {show_shape(wanted)} from {show_shape(x)}")
    return (batch, *wanted[1:-1], channels)


def convolve_transposed(x: Array, weights: Array, wanted: Array, window: Window) -> Array:
    shape = transposed_convolution_shape(x.shape, weights.shape, tuple(wanted.tolist()), window)
    assert is_static(shape)
    borders = ((0, 0), *window.borders(shape[1:-1], weights.shape[:-2]), (0, 0))
    total = window.pad(np.zeros(shape), weights.shape[:-2])
    for tap in np.ndindex(weights.shape[:-2]):
        total[window.places(tap, x.shape[1:-1])] += x.astype(float) @ weights[tap].T
    return total[tuple(slice(b, b + size) for (b, _), size in zip(borders, shape, strict=True))]
