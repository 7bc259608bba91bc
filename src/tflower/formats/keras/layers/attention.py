"""Attention layers. Releases of Keras differ mostly in what a fully masked row gives."""

import math
from collections.abc import Callable
from functools import reduce
from itertools import zip_longest
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import as_value, ranked_shape, sizes_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import choice, matmul, rank_of, where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import Config, layer, with_options_of
from tflower.formats.keras.layers.activation import masked_softmax, softmax_layer
from tflower.formats.keras.layers.core import refuse_training
from tflower.formats.keras.nests import as_list
from tflower.ir import Size, Value
from tflower.ir.types import BOOL

_READ_ELSEWHERE = (
    "output_shape use_gate sliding_window softmax_robust_masking query_shape key_shape value_shape"
)


def _distances(inputs: list[Value], axis: int) -> Value:
    """How far each query's position is after each value's, with a batch of 1."""
    rows, columns = (tf.Range(0, as_value(sizes_of(x)[axis]), 1) for x in inputs[:2])
    return tf.Reshape(rows, [1, -1, 1]) - columns


def _all_of(masks: list[Value]) -> Value | None:
    return reduce(tf.LogicalAnd, (cast_to(mask, BOOL) for mask in masks)) if masks else None


def _projections(config: Config) -> str:
    roles = ["query", "key", *["gate"] * bool(config.get("use_gate")), "value", "output"]
    return " ".join(f"{role}_dense/kernel {role}_dense/bias:use_bias" for role in roles)


def _projected(call: Call, role: str, x: Value, bound: int, *shape: Size) -> Value:
    """The last `bound` axes of `x` are contracted with the first of a kernel of this shape."""
    kernel = call.weight(f"{role}_dense/kernel", *shape)
    free, own = ascii_lowercase[: rank_of(x) - bound], ascii_uppercase[: rank_of(kernel)]
    y = tf.Einsum(
        call.floats(x), kernel, equation=f"{free}{own[:bound]},{own}->{free}{own[bound:]}"
    )
    if not call.layer.config["use_bias"]:
        return y
    return y + call.weight(f"{role}_dense/bias", *shape[bound:])


def _attend(
    call: Call, heads: list[Value], mask: Value | None, axes: list[int], is_fused: bool
) -> tuple[Value, Value]:
    """The result and the scores, from a query, a key and a value that end in heads and features."""
    query, key, value = heads
    ours = ascii_lowercase[: rank_of(query)]
    theirs = "".join(letter.upper() if axis in axes else letter for axis, letter in enumerate(ours))
    shared = "".join(letter for letter in ours[:-1] if letter in theirs)
    pairs = shared + "".join(letters[axis] for letters in (ours, theirs) for axis in axes)
    scores = tf.Einsum(query, key, equation=f"{ours},{theirs}->{pairs}")
    while mask is not None and rank_of(mask) < len(pairs):
        mask = tf.ExpandDims(mask, -2 * len(axes) - 1)
    if is_fused:
        scores = masked_softmax(scores, mask and cast_to(mask, BOOL), -1, selects=True)
    else:
        is_robust = call.layer.config.get("softmax_robust_masking", False)
        scores = softmax_layer(call, scores, mask, range(-len(axes), 0), is_robust)
    return tf.Einsum(scores, value, equation=f"{pairs},{theirs}->{ours}"), scores


def _mask(
    call: Call, inputs: list[Value], given: list[Value | None], explicit: Any, is_causal: bool
) -> Value | None:
    """Which queries may attend to which values. Both lists go query, value, key."""
    found = map(call.mask_of, inputs) if call.version >= (2, 10) else ()
    places = (2, 1, 1) if call.generation == 2 else (-1, -2, -2)
    pairs = {(a or b, axis): None for a, b, axis in zip_longest(given, found, places)}
    masks = [tf.ExpandDims(mask, axis) for mask, axis in pairs if mask]
    distances = _distances(inputs, 1)
    if is_causal:
        masks.append(tf.GreaterEqual(distances, 0))
    if window := call.layer.config.get("sliding_window"):
        masks.append(tf.Less(tf.Abs(distances), window))
    if explicit is not None and (masks or (call.version >= (3, 7) and _is_multi_head(call))):
        masks.append(explicit)
    return _all_of(masks) or explicit


def _is_multi_head(call: Call) -> bool:
    return "num_heads" in call.layer.config


class _Heads(NamedTuple):
    number: int
    shared: int
    """The number of heads that keys and values have."""
    key_dim: int
    value_dim: int
    axes: Any = None


def _multi_head(
    call: Call,
    *,
    num_heads: int,
    key_dim: int,
    value_dim: int | None,
    attention_axes: Any,
    use_bias: bool,
) -> _Heads:
    return _Heads(num_heads, num_heads, key_dim, value_dim or key_dim, attention_axes)


def _grouped(
    call: Call, *, num_query_heads: int, num_key_value_heads: int, head_dim: int, use_bias: bool
) -> _Heads:
    return _Heads(num_query_heads, num_key_value_heads, head_dim, head_dim)


def _axes(call: Call, given: Any, rank: int) -> list[int]:
    """Until Keras 3.12, a negative one counted the axis of heads too."""
    end = rank + (call.version < (3, 12))
    axes = range(1, rank - 1) if given is None else as_list(given)
    axes = [axis if axis >= 0 else end + axis for axis in axes]
    if not axes or not all(0 <= axis < rank for axis in axes):
        raise Unsupported(f"it cannot attend along the axes {axes}")
    return axes


def _declare(names: str, heads_of: Callable[..., _Heads], **properties: Any) -> None:
    def build(
        call: Call,
        query: Value,
        value: Value,
        key: Value | None = None,
        query_mask: Value | None = None,
        value_mask: Value | None = None,
        key_mask: Value | None = None,
        attention_mask: Value | None = None,
        return_attention_scores: bool = False,
        use_causal_mask: bool = False,
        **options: Any,
    ) -> Any:
        config, heads = call.layer.config, heads_of(call, **options)
        if config.get("dropout"):
            refuse_training(call)
        inputs = [query, value, key] if key else [query, value]
        takes_masks = call.version >= (3, 8) and _is_multi_head(call)
        given = [None if takes_masks else query_mask, value_mask, key_mask]
        mask = _mask(call, inputs, given, attention_mask, use_causal_mask)
        passed = call.mask_of(query) if call.version >= (2, 10) else None
        if takes_masks:
            for x in inputs:
                call.remove_mask(x)

        def headed(role: str, x: Value, count: int, width: int) -> Value:
            y = _projected(call, role, x, 1, ranked_shape(x)[-1], count, width)
            picks = [head * count // heads.number for head in range(heads.number)]
            return y if count == heads.number else tf.GatherV2(y, picks, 2)

        projected = [
            headed("query", query, heads.number, heads.key_dim) * (1 / math.sqrt(heads.key_dim)),
            headed("key", key or value, heads.shared, heads.key_dim),
            headed("value", value, heads.shared, heads.value_dim),
        ]
        # There Keras calls `dot_product_attention`, which does not zero a fully masked row.
        is_fused = call.version >= (3, 7) and rank_of(query) == 3
        is_fused = is_fused and not (config.get("dropout") or return_attention_scores)
        axes = [1] if is_fused else _axes(call, heads.axes, rank_of(query))
        y, scores = _attend(call, projected, mask, axes, is_fused)
        if config.get("use_gate"):
            y = y * tf.Sigmoid(headed("gate", query, heads.number, heads.value_dim))
        shape = as_list(config.get("output_shape") or ranked_shape(query)[-1])
        y = _projected(call, "output", y, 2, heads.number, heads.value_dim, *shape)
        y = call.with_mask(y, passed)
        return (y, scores) if return_attention_scores else y

    declare = layer(names, weights=_projections, ignores=_READ_ELSEWHERE, **properties)
    declare(with_options_of(heads_of, build))


_declare("MultiHeadAttention", _multi_head, since=(2, 4))
_declare(
    "GroupQueryAttention GroupedQueryAttention",
    _grouped,
    since=(3, 0),
    stored_as="GroupedQueryAttention",
)


def _weighted(
    call: Call, inputs: list[Value], scores: Value, mask: Any, is_causal: bool, has_scores: bool
) -> Any:
    if call.layer.config.get("dropout"):
        refuse_training(call)
    query_mask, value_mask = (mask or [None, None])[:2]
    masks = [tf.GreaterEqual(_distances(inputs, -2), 0)] if is_causal else []
    if value_mask:
        is_per_step = call.generation == 2 or is_causal or rank_of(value_mask) == 2
        masks.append(tf.ExpandDims(value_mask, -2) if is_per_step else value_mask)
    is_exact = call.version >= (3, 16)
    scores = masked_softmax(scores, _all_of(masks), -1, selects=is_exact, zeroes=is_exact)
    y = matmul(scores, inputs[1])
    y = where(tf.ExpandDims(cast_to(query_mask, BOOL), -1), y, 0) if query_mask else y
    y = call.with_mask(y, None if (3,) <= call.version < (3, 4) else query_mask)
    return (y, scores) if has_scores else y


def _sums(inputs: list[Value]) -> Value:
    """Of each query and each key. The values are the keys, unless those come third."""
    return tf.ExpandDims(inputs[0], -2) + tf.ExpandDims(inputs[-1], -3)


@layer(
    "Attention",
    weights=lambda config: (
        "scale:use_scale" + " concat_score_weight" * (config.get("score_mode") == "concat")
    ),
)
def _attention(
    call: Call,
    inputs: list[Value],
    mask: Any = None,
    return_attention_scores: bool = False,
    use_causal_mask: bool = False,
    *,
    use_scale: bool,
    score_mode: str = "dot",
    causal: bool = False,
) -> Any:
    is_dot = choice(score_mode, "dot concat", "score_mode") == "dot"
    scores = matmul(inputs[0], inputs[-1], transpose_y=True) if is_dot else _sums(inputs)
    scores = scores * call.weight("scale") if use_scale else scores
    if not is_dot:
        scores = tf.Sum(tf.Tanh(scores), -1) * call.weight("concat_score_weight")
    return _weighted(call, inputs, scores, mask, causal or use_causal_mask, return_attention_scores)


@layer("AdditiveAttention", weights="scale:use_scale")
def _additive_attention(
    call: Call,
    inputs: list[Value],
    mask: Any = None,
    return_attention_scores: bool = False,
    use_causal_mask: bool = False,
    *,
    use_scale: bool,
    causal: bool = False,
) -> Any:
    terms = tf.Tanh(_sums(inputs))
    scores = tf.Sum(terms * call.weight("scale") if use_scale else terms, -1)
    return _weighted(call, inputs, scores, mask, causal or use_causal_mask, return_attention_scores)
