"""Matrix products, Einstein sums, and attention."""

from string import ascii_letters
from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import sizes_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import axes_of, fixed_size, rank_of, where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.layers.reshaping import repeat
from tflower.formats.keras.ops.declaring import op
from tflower.formats.keras.ops.operands import alike, tensor, truths
from tflower.formats.keras.ops.slicing import triangle
from tflower.ir import Value
from tflower.ir.types import bits_of

_MASKED_LOGIT = -2.4e38


def _factors(call: Call, *operands: Any) -> list[Value]:
    values = alike(call, *operands, weak=False)
    if bits_of(values[0].element) < 32:  # Each op and back end widens them in its own way.
        raise Unsupported(f"it multiplies tensors of {values[0].element.numpy_name}")
    return values


@op("Matmul linalg.matmul", b="y", a_is_sparse="", b_is_sparse="", grad_a="", grad_b="")
def _matmul(
    call: Call,
    x: Value,
    y: Value,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
) -> Value:
    x, y = _factors(call, x, y)
    if 1 in (rank_of(x), rank_of(y)):
        return _dot(call, x, y)
    flips = bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b)
    if x.element.dtype.kind == "c" and any(flips):
        raise Unsupported("it transposes a matrix of complex numbers")
    if rank_of(x) == rank_of(y) == 2:
        return tf.MatMul(x, y, transpose_a=flips[0], transpose_b=flips[1])
    return tf.BatchMatMulV2(x, y, adj_x=flips[0], adj_y=flips[1])


@op("Tensordot tensordot", b="y")
def _tensordot(call: Call, x: Value, y: Value, axes: Any = 2) -> Value:
    x, y = _factors(call, x, y)
    if isinstance(axes, int):
        axes = range(-axes, 0), range(axes)
    left, right = list(ascii_letters[: rank_of(x)]), list(ascii_letters[26:][: rank_of(y)])
    for ours, theirs in zip(axes_of(x, axes[0]), axes_of(y, axes[1]), strict=True):
        right[theirs] = left[ours]
    kept = "".join(letter for letter in left + right if (letter in left) != (letter in right))
    return tf.Einsum(x, y, equation=f"{''.join(left)},{''.join(right)}->{kept}")


@op("Dot")
def _dot(call: Call, x: Value, y: Value) -> Value:
    x, y = _factors(call, x, y)
    if 0 in (rank_of(x), rank_of(y)):
        return x * y
    return _tensordot(call, x, y, [-1, -min(rank_of(y), 2)])


@op("Outer")
def _outer(call: Call, x: Value, y: Value) -> Value:
    x, y = alike(call, x, y, weak=False)
    return tf.Reshape(x, [-1, 1]) * tf.Reshape(y, [-1])


@op("Einsum", optimize="")
def _einsum(
    call: Call, a: Any, b: Any = None, c: Any = None, d: Any = None, *, subscripts: str
) -> Value:
    """The dialect's op takes two operands at most, and needs its output spelled out."""
    y, *others = _factors(call, *(x for x in (a, b, c, d) if x is not None))
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    if not arrow:
        once = [x for x in given if x.isalpha() and given.count(x) == 1]
        # On TensorFlow, Keras renames the letters as they come since 3.1.
        if call.function.backend != "tensorflow" or call.version < (3, 1):
            once.sort()
        wanted = "..." * ("..." in given) + "".join(once)
    ours, *terms = given.split(",")
    while len(terms) > 1:
        both = f"{ours},{terms.pop(0)}"
        later = set("".join(terms) + wanted)
        kept = "..." * ("..." in both) + "".join(sorted(later & set(both) - set(".")))
        y, ours = tf.Einsum(y, others.pop(0), equation=f"{both}->{kept}"), kept
    return tf.Einsum(y, *others, equation=f"{','.join([ours, *terms])}->{wanted}")


@op("DotProductAttention", flash_attention="")
def _attention(
    call: Call,
    query: Value,
    key: Value,
    value: Value,
    bias: Any = None,
    mask: Any = None,
    scale: Any = None,
    is_causal: bool = False,
) -> Value:
    """The axes are the batch, the steps, the heads and the features."""
    if call.version < (3, 7) and call.function.backend == "tensorflow":
        raise Unsupported(
            "Keras 3.6 squared its logits by mistake; save the model with a later one"
        )
    query, key, value = _factors(call, query, key, value)
    if (groups := fixed_size(query, 2) // fixed_size(key, 2)) > 1:
        key, value = repeat(key, groups, 2), repeat(value, groups, 2)
    logits = tf.Einsum(query, key, equation="btnh,bsnh->bnts")
    logits = logits * tensor(fixed_size(key, 3) ** -0.5 if scale is None else scale, key.element)
    if bias is not None:
        logits = logits + cast_to(tensor(bias), logits.element)
    if mask is not None:
        logits = where(truths(mask), logits, _MASKED_LOGIT)
    if is_causal:
        logits = where(triangle(sizes_of(query)[1], sizes_of(key)[1], True), logits, _MASKED_LOGIT)
    return tf.Einsum(tf.Softmax(logits), value, equation="bnts,bsnh->btnh")
