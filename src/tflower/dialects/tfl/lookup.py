"""Ops that look rows up in a table, and the other builtins for text and sparse features."""

from typing import Any

from tflower.dialects.tfl.dialect import ANY_TYPE, EVERY_TYPE, BuiltinOp, type_name
from tflower.dialects.tfl.quantization import is_per_axis
from tflower.ir import UNKNOWN, Array, ElementType, Inferred, Operation, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.ir.types import F32, I32, STRING, U8
from tflower.kernels.checks import of_rank, require

_EMBEDDINGS = ("f32", "f16", "i8", "ui8", "qi8", "qui8")
_PACKED = ("qi4", "qi2")


def _rows_of(table: Value, lookup: Value) -> Any:
    (count,) = of_rank(lookup, 1, "lookup")
    return table.shape and (count, *table.shape[1:])


def _infer_embedding(lookup: Value, table: Value, out_type: ElementType) -> Inferred:
    require(table.rank not in (0, 1), "its table must have a rank of at least 2")
    return out_type, _rows_of(table, lookup)


def _embedding(lookup: Array, table: Array, out_type: ElementType) -> Any:
    require(table.dtype == out_type.dtype, "only LiteRT converts the rows that it looks up")
    require(lookup.dtype.kind == "i" and (lookup >= 0).all(), "needs indices from 0 up")
    return table[lookup]


def _embedding_rejects(op: Operation) -> str | None:
    """The rows of any other table are only copied."""
    table, result = type_name(op.operands[1].element), type_name(op.result.element)
    is_given = result in _EMBEDDINGS if table in _EMBEDDINGS + _PACKED else result == table
    return None if is_given else f"does not give {op.result.element}"


def _infer_hashtable_lookup(lookup: Value, keys: Value, values: Value) -> list[Inferred]:
    require(values.rank != 0, "its values must not be a scalar")
    return [(values.element, _rows_of(values, lookup)), (U8, of_rank(lookup, 1, "lookup"))]


embedding_lookup = BuiltinOp(
    "embedding_lookup",
    "lookup table",
    Semantics(_infer_embedding, _embedding, loose_shape=True),
    "",
    also=f"{ANY_TYPE} qi8 qui8 qi16 qi4:4 qi2:5",
    attributes={"out_type": result_element(F32)},
    data="table",
    i32="lookup",
    version=lambda op: 4 if is_per_axis(op.operands[1]) else 1,
    rejects=_embedding_rejects,
)
embedding_lookup_sparse = BuiltinOp(
    "embedding_lookup_sparse",
    "ids indices dense_shape weights table",
    Semantics(lambda *_, combiner: (F32, None)),
    "",
    also="f32",
    attributes={"combiner": "SUM"},
    options="EmbeddingLookupSparse",
    data="table",
    i32="ids indices dense_shape",
)
hashtable_lookup = BuiltinOp(
    "hashtable_lookup",
    "lookup keys values",
    Semantics(_infer_hashtable_lookup),
    "",
    also=EVERY_TYPE,
    i32="lookup keys",
)
lsh_projection = BuiltinOp(
    "lsh_projection",
    "seeds x weights?",
    Semantics(lambda *_, type: (I32, (UNKNOWN,))),
    "",
    also="f32",
    attributes={"type": str},
    options="LSHProjection",
)
skip_gram = BuiltinOp(
    "skip_gram",
    "text",
    Semantics(lambda text, **_: (STRING, (UNKNOWN,))),
    "",
    also="string",
    attributes={"ngram_size": int, "max_skip_size": 0, "include_all_ngrams": False},
    options="SkipGram",
)
concat_embeddings = BuiltinOp(
    "concat_embeddings",
    "inputs*",
    Semantics(None),
    "",
    also=EVERY_TYPE,
    attributes={
        "num_channels": int,
        "num_columns_per_channel": (),
        "embedding_dim_per_channel": (),
    },
    options="ConcatEmbeddings",
)
