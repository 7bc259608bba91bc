"""Layers that look up numbers or strings in a vocabulary."""

from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.errors import Unsupported
from tflower.formats.keras.building import check_table, choice, constant, where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import Config, layer
from tflower.formats.keras.layers.preprocessing.encoding import encode
from tflower.formats.keras.serialization import element_named
from tflower.ir import Dense, ElementType, Value, dense
from tflower.ir.types import F32, I64, STRING

_OLD_MODES = {"binary": "multi_hot", "tf-idf": "tf_idf"}


def _weights(config: Config) -> str:
    """Keras 3, which alone writes a policy for `dtype`, leaves them out of an `.h5` file."""
    if config["output_mode"] != "tf_idf":
        return ""
    return "| &idf_weights" if isinstance(config.get("dtype"), dict) else "| idf_weights"


@layer(
    "IntegerLookup StringLookup",
    weights=_weights,
    autocast=False,
    since=(2, 6),
    ignores="encoding salt has_input_vocabulary",
)
def _lookup(
    call: Call,
    inputs: Value,
    *,
    vocabulary: Any,
    num_oov_indices: int,
    oov_token: Any,
    mask_token: Any,
    invert: bool,
    output_mode: str,
    max_tokens: int | None,
    pad_to_max_tokens: bool,
    vocabulary_dtype: str = "int64",
    vocabulary_size: int | None = None,
    idf_weights: Any = None,
    oov_method: str = "floormod",
) -> Value:
    """Indices go to the mask if the output is of indices, then to unknown tokens, then to known."""
    mode = _OLD_MODES.get(output_mode, output_mode)
    kind = STRING if call.layer.class_name == "StringLookup" else element_named(vocabulary_dtype)
    masks = [] if mask_token is None else [mask_token]
    check_table(num_oov_indices)
    special = masks * (mode == "int") + [oov_token] * num_oov_indices
    listed = _saved_vocabulary(call, kind) if vocabulary is None else vocabulary
    if isinstance(listed, str):
        raise Unsupported("its vocabulary is in another file; give it to the layer as a list")
    listed = np.asarray(listed, object).tolist()
    has_special = listed[: len(special)] == special
    tokens = listed[len(special) :] if has_special else listed
    count = len(special) + len(tokens)
    if not tokens or vocabulary_size not in (None, count):
        raise Unsupported("its vocabulary is empty, or is not of the size that it had")
    depth = max_tokens if pad_to_max_tokens and max_tokens else count
    indices = [0 if mode == "int" else depth] * len(masks) + list(range(len(special), count))
    pair = _tensor(masks + tokens, kind), dense(indices, I64)
    if invert:
        return _find(inputs, *pair[::-1], _tensor(oov_token, kind))
    first_unknown = len(special) - num_oov_indices
    found = _find(inputs, *pair, dense(first_unknown if num_oov_indices == 1 else -1, I64))
    if num_oov_indices > 1:
        if kind is STRING:
            raise Unsupported("it hashes unknown strings, as num_oov_indices is over 1")
        choice(oov_method, "floormod", "oov_method")
        buckets = tf.FloorMod(cast_to(inputs, I64), num_oov_indices) + first_unknown
        found = where(tf.Equal(found, -1), buckets, found)
    element = _output_type(call, mode)
    if mode != "tf_idf":
        return encode(call, found, mode, depth, element)
    if call.layer.weights:
        factors = call.weight(call.layer.slots[0].name, depth)
    else:
        check_table(depth)
        padded = [np.mean(idf_weights)] * (0 if has_special else len(special)) + list(idf_weights)
        factors = constant(np.pad(padded, (0, depth - len(padded))), call.element)
    return call.typed(encode(call, found, "count", depth, call.element) * factors, element)


def _output_type(call: Call, mode: str) -> ElementType:
    if (2, 8) <= call.version < (3,) and call.policy:
        return call.policy
    return I64 if mode == "int" or (call.generation == 3 and mode != "tf_idf") else F32


def _saved_vocabulary(call: Call, kind: ElementType) -> list[Any]:
    text = call.layer.asset("vocabulary.txt")
    if text is None:
        raise Unsupported("its vocabulary is not in the file; an .h5 file has no adapted one")
    try:
        lines = text.decode().replace("\r\n", "\n").split("\n")
    except UnicodeDecodeError:
        raise Unsupported("its vocabulary is not in UTF-8") from None
    return lines if kind is STRING else [None if x == "None" else int(x) for x in lines]


def _tensor(tokens: Any, kind: ElementType) -> Dense:
    if kind is STRING:
        tokens = np.vectorize(str.encode, [object])(np.asarray(tokens, object))
    return dense(tokens, kind)


def _find(x: Value, keys: Dense, values: Dense, default: Dense) -> Value:
    if (x.element is STRING) != (keys.element is STRING):
        raise Unsupported(f"it needs inputs of {keys.element}, not {x.element}")
    types = {"key_dtype": keys.element, "value_dtype": values.element}
    table = tf.HashTableV2(keys=keys, values=values, **types)
    return tf.LookupTableFindV2(table, cast_to(x, keys.element), default)
