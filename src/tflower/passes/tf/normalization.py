"""What a batch norm gives besides the normalised input, on the way to any back end."""

from tflower.dialects import tf
from tflower.dialects.tf.layout import channel_axis
from tflower.dialects.tf.sizes import multiply, sizes_of
from tflower.ir import Operation, Value
from tflower.passes.tf.positions import minus, most
from tflower.rewrite import Replacement, Unsupported


def batch_norm_results(op: Operation, y: Value, used: list[Value]) -> Replacement:
    """`used` are the mean and the variance that gave `y`."""
    if any(reserved.users for reserved in op.results[5:]):
        raise Unsupported("its last reserve space is used, and holds nothing that is specified")
    is_wanted = op.attrs["is_training"] and any(result.users for result in op.results[1:3])
    values = [y, *(_running(op, *used) if is_wanted else used), *used, None]
    return [value if old.users else None for old, value in zip(op.results, values, strict=False)]


def _running(op: Operation, mean: Value, variance: Value) -> list[Value]:
    """The variance that is reported has Bessel's correction."""
    layout, rate = op.attrs["data_format"], op.attrs["exponential_avg_factor"]
    sizes = sizes_of(op.operands[0])
    del sizes[channel_axis(layout, len(layout))]
    count = multiply(sizes)
    samples, freedoms = (tf.Cast(n, DstT=mean.element) for n in (count, most(minus(count, 1), 1)))
    new = [mean, variance * (samples / freedoms)]
    if rate == 1:
        return new
    return [a * (1 - rate) + b * rate for a, b in zip(op.operands[3:], new, strict=True)]
