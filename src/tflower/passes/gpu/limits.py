"""The forms of an op that the delegate refuses, or takes and then computes wrongly.

Each check may rely on fixed sizes, ranks that fit, and the constants that the table asks for.
"""

from tflower.dialects import tfl
from tflower.dialects.tfl.convolution import is_grouped
from tflower.dialects.tfl.elementwise import select
from tflower.ir import Operation, Value, is_static
from tflower.ir.types import ABSENT, BOOL, F32, I32, U8, QuantizedType
from tflower.passes.gpu.tensors import (
    RANK,
    axis_name,
    bhwc,
    constant_of,
    count,
    entries,
    fits,
    is_computed,
    origin,
    padded,
    resized,
    sizes,
)

COMPARISONS = (tfl.equal, tfl.not_equal, tfl.less, tfl.less_equal, tfl.greater, tfl.greater_equal)
CONVOLUTIONS = (tfl.conv_2d, tfl.depthwise_conv_2d)
_LAYERS = (*CONVOLUTIONS, tfl.transpose_conv, tfl.fully_connected, tfl.batch_matmul)
_CASTS = {(F32, I32), (I32, F32), (F32, BOOL), (BOOL, F32), (F32, F32), (I32, I32)}
_LANES = 4
"""Channels are stored in groups of this many."""


def _channels(x: Value) -> int:
    return bhwc(sizes(x))[3]


def repeated_operand(op: Operation) -> int | None:
    """The place of a tensor that the op reads for the second time, which few parsers expect."""
    is_expected = op.definition in (tfl.add, tfl.mul, tfl.concatenation)
    seen: dict[Value, Value] = {}
    for place, x in enumerate(op.operands):
        if is_computed(x):
            if origin(x) in seen and not (is_expected and seen[origin(x)] is x):
                return place
            seen[origin(x)] = x
    return None


def _is_aligned(x: Value, result: Value) -> bool:
    meant = bhwc(padded(sizes(x), len(sizes(result))))
    if is_computed(x):
        return bhwc(sizes(x)) == meant
    return padded(sizes(x)) == meant and meant[0] == 1  # A constant is read as HWC.


def broadcasting(op: Operation) -> str | None:
    ranks = {len(sizes(x)) for x in op.operands} - {0, 1}
    if len(ranks) > 1 or not all(_is_aligned(x, op.result) for x in op.operands):
        return "would broadcast along the wrong axes"
    return None if any(map(is_computed, op.operands)) else "needs an input that is not constant"


def leads_addition(x: Value, y: Value) -> bool:
    """Whether the parser leaves the operands in this order."""
    if not (is_computed(x) and is_computed(y)):
        return is_computed(x)
    (_, *first), (_, *second) = bhwc(sizes(x)), bhwc(sizes(y))
    return first[0] > second[0] or first[1] > second[1] or first[2] != second[2]


def addition(op: Operation) -> str | None:
    x, y = op.operands
    first = x if leads_addition(x, y) else y
    return None if count(first) == count(op.result) else "broadcasts only one of its inputs"


def widening_factor(op: Operation) -> str | None:
    """A constant factor is folded into the layer before or after it, whatever its shape."""
    computed = [x for x in op.operands if is_computed(x)]
    if len(computed) > 1 or count(computed[0]) == count(op.result):
        return None
    is_read = any(user.definition in (*_LAYERS, tfl.reshape) for user in op.result.users)
    is_folded = is_read or origin(computed[0]).defined_by(*_LAYERS)
    return "would be folded into a layer of another width" if is_folded else None


def spare_lanes(op: Operation) -> str | None:
    """The lanes after the last channel are computed too, mostly from zeros. A layer multiplies
    them by weights of 0, which does not remove a NaN. TILE fills them with real elements.
    """
    channels = _channels(op.result)
    if channels % _LANES == 0:
        return None
    if op.definition is tfl.div:
        divisor = op.operands[1]
        is_number = count(divisor) == 1 and not is_computed(divisor)
        if is_number or (is_computed(divisor) and _channels(divisor) < channels):
            return None

    def drops_them(user: Operation) -> bool:
        if user.definition is tfl.tile or not user.results:
            return True
        if user.definition is tfl.reshape:  # As for a result that is two outputs.
            return not any(reader.results for reader in user.result.users)
        is_product = user.definition in (tfl.mul, tfl.div) and is_static(user.result.shape)
        return is_product and fits(user.result) and _channels(user.result) > channels

    is_safe = all(map(drops_them, op.result.users))
    return None if is_safe else "would leave NaN beside its last channel, which a layer would sum"


def comparison(op: Operation) -> str | None:
    user = next(iter(op.result.users), None)
    is_choice = user and user.definition in (select, tfl.select_v2, tfl.cast)
    if user and is_choice and op.result.has_one_use and user.result.element is F32:
        return None
    return "must be read only by one CAST or SELECT, which gives floats"


def cast(op: Operation) -> str | None:
    (x,), result = op.operands, op.result
    if (x.element, result.element) not in _CASTS:
        return f"does not turn {x.element} into {result.element}"
    is_inside = x.op and x.has_one_use and result.has_one_use
    if x.element is BOOL and not (is_inside and next(iter(result.users)).results):
        return "takes booleans only between two other ops"
    return None


def spreads_condition(condition: Value, result: Value) -> bool:
    """Within one group of channels, the kernel does not repeat a condition."""
    channels, wanted = _channels(condition), _channels(result)
    return count(condition) == 1 or channels == wanted or wanted > _LANES


def is_plain_choice(x: Value, result: Value) -> bool:
    if is_computed(x):
        return x.shape == result.shape and x.rank != 2
    return x.shape in ((), (1,)) or (x.shape == result.shape and x.rank == RANK)


def selection(op: Operation) -> str | None:
    condition, *choices = op.operands
    is_spread = op.definition is not select or condition.shape == op.result.shape
    if not (is_spread and _is_aligned(condition, op.result)):
        return "would broadcast its condition along the wrong axes"
    if not spreads_condition(condition, op.result):
        return "does not broadcast its condition over so few channels"
    is_plain = all(is_plain_choice(x, op.result) for x in choices)
    return None if is_plain else "takes only scalars, and values of its result's shape"


def exact_gelu(op: Operation) -> str | None:
    return "would ignore that it is approximate" if op.attrs["approximate"] else None


def leaky_slope(op: Operation) -> str | None:
    return None if 0 <= op.attrs["alpha"] <= 1 else "is right only for a slope from 0 to 1"


def slopes(op: Operation) -> str | None:
    x, alpha = op.operands
    if x.shape != op.result.shape or not _is_aligned(alpha, x):
        return "would broadcast along the wrong axes"
    _, *image = bhwc(sizes(x))
    shape = sizes(alpha)
    is_linear = bool(shape) and count(alpha) == shape[-1] == image[2]
    is_whole = len(shape) > 2 and list(shape[-3:]) == image
    return None if is_linear or is_whole else "needs a slope for each channel, or each element"


def same_scale(op: Operation) -> str | None:
    is_same = op.result.element is op.operands[0].element
    return None if is_same else "would keep the real values, where the CPU keeps the stored ones"


def softmax(op: Operation) -> str | None:
    return None if op.attrs["beta"] == 1 else "takes no beta but 1"


def mean(op: Operation) -> str | None:
    """Unlike the other reductions, it does not reshape its result."""
    x, axes = op.operands
    kept = sizes(x)
    for axis in entries(axes):
        kept = resized(kept, axis % len(kept), 1)
    return None if bhwc(kept) == bhwc(sizes(op.result)) else "would drop the wrong axes"


def reduction(op: Operation) -> str | None:
    return None if count(op.operands[1]) else "needs an axis"


def cumsum(op: Operation) -> str | None:
    is_plain = not (op.attrs["exclusive"] or op.attrs["reverse"] or entries(op.operands[1])[0] < 0)
    return None if is_plain else "would ignore exclusive or reverse, or misread a negative axis"


def concatenation(op: Operation) -> str | None:
    if any(not is_computed(x) and x.rank != RANK for x in op.operands):
        return "takes only constants of rank 4"
    return None


def split(op: Operation) -> str | None:
    """A result that nothing reads would be taken for an output."""
    return None if all(result.users for result in op.results) else "has a result that is not used"


def transpose(op: Operation) -> str | None:
    return "takes no negative axes" if min(entries(op.operands[1])) < 0 else None


def strided_slice(op: Operation) -> str | None:
    x, begin, end, strides = op.operands
    if any(op.attrs[name] for name in ("ellipsis_mask", "new_axis_mask", "shrink_axis_mask")):
        return "cannot add, drop or skip axes"
    if count(begin) != RANK or min(entries(strides)) < 1:
        return "needs a positive stride for each axis"
    for mask, bounds in (("begin_mask", begin), ("end_mask", end)):
        for axis, (bound, size) in enumerate(zip(entries(bounds), sizes(x), strict=True)):
            if abs(bound) > size and not op.attrs[mask] >> axis & 1:
                return "does not clamp its bounds"
    return None


def gather(op: Operation) -> str | None:
    """Its code for the width does not compile, and that for channels reads past the positions."""
    params, positions = op.operands
    if op.attrs["batch_dims"]:
        return "takes no batch_dims"
    if positions.rank != 1:
        return "takes only a vector of positions"
    is_sound = axis_name(params, op.attrs["axis"]) in "BH"
    return None if is_sound else "is sound only along the batch and the height"


def one_hot(op: Operation) -> str | None:
    labels, _, on, off = op.operands
    is_plain = labels.rank == 1 and op.attrs["axis"] == -1 and on.element is F32
    has_floats = on.constant is not None and off.constant is not None
    return None if is_plain and has_floats else "takes only a vector, and adds the last axis"


def reflection(op: Operation) -> str | None:
    return None if op.attrs["mode"] == "REFLECT" else "has only the mode REFLECT"


def fill_value(op: Operation) -> str | None:
    """It is read as f32 whatever its type, and printed into the kernel with six decimals."""
    _, paddings, fill = op.operands
    if fill.element is not F32 or fill.constant is None or any(entries(paddings)[6:]):
        return "fills only with f32, and not the channels"
    value = fill.constant.array().item()
    is_printable = value - value == 0 and float(f"{value:f}") == value
    return None if is_printable else "would misprint its fill value"


def _is_all_zeros(x: Value) -> bool:
    constant = constant_of(x)
    return constant is not None and (x.element.is_opaque or constant.bound() == 0)


def _is_rectified(x: Value) -> bool:
    fused = x.op and x.op.attrs.get("fused_activation_function")
    return bool(x.defined_by(tfl.relu, tfl.relu6)) or fused in ("RELU", "RELU6")


def merged_padding(op: Operation) -> str | None:
    """Padding before the op becomes the op's own: zeros in a convolution, and nothing in a pool."""
    before = origin(op.operands[0]).op
    if before is None:
        return None
    if before.definition is tfl.padv2:
        return "would drop the values that pad its input"
    joins_zeros = before.definition is tfl.concatenation and any(
        map(_is_all_zeros, before.operands)
    )
    if op.definition in CONVOLUTIONS or not (joins_zeros or before.definition is tfl.pad):
        return None
    is_harmless = op.definition is tfl.max_pool_2d and _is_rectified(before.operands[0])
    if is_harmless and not joins_zeros:
        # Each window must also hold an element of the image.
        window = min(op.attrs["filter_height"], op.attrs["filter_width"])
        if before.operands[1].constant is not None and max(entries(before.operands[1])) < window:
            return None if op.attrs["padding"] == "VALID" else "would pad its input twice"
    return "would leave out the zeros that pad its input"


def hybrid_weights(op: Operation) -> str | None:
    """With float inputs, LiteRT's kernels read ui8 as i8, and ignore or refuse a zero point."""
    if op.definition not in _LAYERS or op.result.element is not F32:
        return None
    element = op.operands[1].element
    if not isinstance(element, QuantizedType):
        return None
    is_misread = element.quantization.storage is U8 or any(element.quantization.zero_points)
    return "would read these weights otherwise than the CPU does" if is_misread else None


def convolution(op: Operation) -> str | None:
    is_dynamic = is_computed(op.operands[1])
    return "needs constant weights for groups" if is_dynamic and is_grouped(op) else None


def depth_multiplier(op: Operation) -> int:
    return sizes(op.result)[3] // sizes(op.operands[0])[3]


def depthwise(op: Operation) -> str | None:
    x, weights, bias = op.operands
    multiplier = depth_multiplier(op)
    if multiplier > 1 and (sizes(x)[3] > 1 or is_computed(weights)):
        return "would scramble the weights of a depth multiplier"
    if op.attrs["depth_multiplier"] != multiplier:
        return "needs its true depth multiplier"
    return "needs a bias" if bias.element is ABSENT else None


def crops(op: Operation) -> list[tuple[int, int]]:
    """For height and width: the size of a whole transposed convolution, and what it drops first."""
    _, weights, x, _ = op.operands
    found = []
    for axis, stride in ((1, op.attrs["stride_h"]), (2, op.attrs["stride_w"])):
        whole = (sizes(x)[axis] - 1) * stride + sizes(weights)[axis]
        found.append((whole, max(whole - sizes(op.result)[axis], 0) // 2))
    return found


def transposed_padding(op: Operation) -> str | None:
    """The delegate derives SAME from the input's size, where LiteRT takes the result's."""
    _, weights, x, _ = op.operands
    strides = op.attrs["stride_h"], op.attrs["stride_w"]
    for axis, stride, (_, dropped) in zip((1, 2), strides, crops(op), strict=True):
        total = max(sizes(weights)[axis] - (sizes(x)[axis] - 1) % stride - 1, 0)
        if dropped != (total // 2 if op.attrs["padding"] == "SAME" else 0):
            return "would shift a result of this size"
    return None


def rows(op: Operation) -> str | None:
    x, weights, _ = op.operands
    if op.attrs["weights_format"] != "DEFAULT":
        return "takes no shuffled weights"
    outputs, inputs = sizes(weights)
    *places, channels = bhwc(sizes(x))
    is_plain = channels == inputs and bhwc(sizes(op.result)) == (*places, outputs)
    return None if is_plain else "does not reshape its input into rows"


def matrices(op: Operation) -> str | None:
    x, y = op.operands
    if op.attrs["adj_x"] or op.attrs["adj_y"]:
        return "would ignore that an input is transposed"
    if not is_computed(y):
        return None if y.rank == 2 else "takes only a constant of rank 2"
    is_stacked = len(sizes(x)) > 2 and sizes(x)[:-2] == sizes(y)[:-2]
    return None if is_stacked else "takes only equal stacks of matrices"


def blocks(op: Operation) -> str | None:
    return None if op.attrs["block_size"] > 1 else "needs a block size above 1"


def stored_floats(op: Operation) -> str | None:
    (x,) = op.operands
    return None if is_computed(x) or x.rank == RANK else "takes only constants of rank 4"
