"""Lowering tables of strings. LiteRT has them from strings to i64, and from i64 to strings."""

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tfl import state
from tflower.ir import Dense, Operation, Value, dense
from tflower.ir.types import I32, I64, STRING
from tflower.passes.tf.lookup import filled_table
from tflower.passes.tf_to_tfl.initializer import (
    TABLE_NUMBER,
    open_table,
)
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)


def _table(old: Operation, role: str, keys: Dense, values: Dense) -> Value:
    name = old.attrs["shared_name"] and f"{old.attrs['shared_name']}/{role}"
    types = {"key_dtype": keys.element, "value_dtype": values.element}
    return old.rebuild(shared_name=name, keys=keys, values=values, **types)


@prepare(tf.LookupTableFindV2)
def widen_the_keys(op: Operation, keys: Value, default: Value) -> Replacement:
    table = filled_table(op)
    if not table or (keys.element, default.element) != (I32, STRING):
        return None
    wide = _table(table, "wide", dense(table.attrs["keys"].array(), I64), table.attrs["values"])
    return tf.LookupTableFindV2(wide, tf.Cast(keys, DstT=I64), default)


@prepare(tf.LookupTableFindV2)
def find_positions_first(op: Operation, keys: Value, default: Value) -> Replacement:
    table = filled_table(op)
    if not table or keys.element is not STRING or default.element is I64:
        return None
    values = table.attrs["values"]
    positions = dense(np.arange(values.size), I64)
    by_key = _table(table, "positions", table.attrs["keys"], positions)
    found = tf.LookupTableFindV2(by_key, keys, dense(values.size, I64))
    if default.element is STRING:
        return tf.LookupTableFindV2(_table(table, "values", positions, values), found, default)
    return tf.GatherV2(tf.ConcatV2(values, tf.ExpandDims(default, 0), 0), found, 0)


@legalize(tf.LookupTableFindV2)
def name_the_table_by_its_number(op: Operation, keys: Value, default: Value) -> Replacement:
    """That is all that LiteRT knows it by."""
    table = filled_table(op)
    if not table or TABLE_NUMBER not in table.extra or _is_numbered(table):
        return None
    named = tf.HashTableV2.build([], table.attrs | {"shared_name": str(table.extra[TABLE_NUMBER])})
    named.extra = table.extra
    return tf.LookupTableFindV2(named.result, keys, default)


def _is_numbered(table: Operation) -> bool:
    number = table.extra.get(TABLE_NUMBER)
    return number is not None and table.attrs["shared_name"] == str(number)


@legalize(tf.LookupTableFindV2)
def lower_find(op: Operation, keys: Value, default: Value) -> Replacement:
    """With a handle of its own, so that none has to be passed into a branch or a loop."""
    table = filled_table(op)
    if not table or not _is_numbered(table):
        return None
    return state.hashtable_find(open_table(table), keys, default)
