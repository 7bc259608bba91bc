"""Tables that are filled with constants. Those of numbers become plain tensors."""

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of
from tflower.dialects.tf.state import NO_VALUE
from tflower.ir import Array, Dense, Operation, Value, dense
from tflower.ir.types import I32, I64
from tflower.kernels.lookup import as_table, look_up
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

_MOST_KEYS = 1 << 24
"""A splat can claim any size in a few bytes."""
FILLERS = (tf.InitializeTableV2, tf.LookupTableImportV2)
_SLOTS_PER_KEY, _SPARE_SLOTS = 4, 256
"""Keys that lie this close together are their own positions."""


def filled_table(op: Operation) -> Operation | None:
    """The table that `op` asks, if its contents are known and `op` has the types for them."""
    table = op.operands[0].defined_by(tf.HashTableV2)
    if table is None or table.attrs["keys"] is NO_VALUE:
        return None
    if op.definition is not tf.LookupTableFindV2:
        return table
    _, keys, default = op.operands
    types = table.attrs["key_dtype"], table.attrs["value_dtype"]
    return table if (keys.element, default.element) == types and default.rank == 0 else None


def same_contents(table: Operation, keys: Dense, values: Dense) -> bool:
    pairs = (table.attrs["keys"], keys), (table.attrs["values"], values)
    return all(
        a is b or (a.element is b.element and _equal(a.array(), b.array())) for a, b in pairs
    )


def _equal(a: Array, b: Array) -> bool:
    return np.array_equal(a, b, equal_nan=a.dtype.kind == "f")


def _constants(filler: Operation, table: Operation) -> tuple[Dense, Dense] | None:
    """TensorFlow refuses a key that has two values, and a table with no keys."""
    keys, values = (operand.constant for operand in filler.operands[1:])
    if keys is None or values is None or len(keys.shape) != 1 or keys.shape != values.shape:
        return None
    if (keys.element, values.element) != (table.attrs["key_dtype"], table.attrs["value_dtype"]):
        return None
    if not 0 < keys.size <= _MOST_KEYS:
        return None
    listed, given = keys.array(), values.array()
    agree = _equal(look_up(as_table(listed, given), listed, given), given)
    return (keys, values) if agree else None


@rules(tf.HashTableV2)
def hold_the_contents(op: Operation, keys: Dense) -> Replacement:
    """Until it is filled, a table fails whoever asks it, so it may be full from the start."""
    fillers = (user for user in op.result.users if user.definition in FILLERS)
    filler = next(fillers, None) if keys is NO_VALUE else None
    contents = _constants(filler, op) if filler else None
    return op.rebuild(keys=contents[0], values=contents[1]) if contents else None


@rules(*FILLERS)
def drop_known_contents(op: Operation, keys: Value, values: Value) -> Replacement:
    table = filled_table(op)
    if table is None or keys.constant is None or values.constant is None:
        return None
    return [] if same_contents(table, keys.constant, values.constant) else None


@rules(tf.LookupTableSizeV2)
def count_the_keys(op: Operation) -> Replacement:
    if not (table := filled_table(op)):
        return None
    return tf.Const(value=dense(len(set(table.attrs["keys"].array().tolist())), I64))


@rules(tf.LookupTableFindV2)
def look_up_now(op: Operation, keys: Value, default: Value) -> Replacement:
    table = filled_table(op)
    if not table or keys.constant is None or default.constant is None:
        return None
    if keys.constant.size > _MOST_KEYS:
        return None
    contents = as_table(table.attrs["keys"].array(), table.attrs["values"].array())
    found = look_up(contents, keys.constant.array(), default.constant.array())
    return tf.Const(value=dense(found, default.element))


@rules(tf.LookupTableFindV2)
def search_sorted_keys(op: Operation, keys: Value, default: Value) -> Replacement:
    table = filled_table(op)
    if not table or keys.element not in (I32, I64) or keys.rank is None:
        return None
    if not default.element.is_number:
        return None
    known, firsts = np.unique(table.attrs["keys"].array(), return_index=True)
    values = table.attrs["values"].array()[firsts]
    low, high = int(known[0]), int(known[-1])
    if high - low < _SLOTS_PER_KEY * len(known) + _SPARE_SLOTS:
        slots = np.zeros(high - low + 1, np.intp)
        slots[known - known[0]] = np.arange(len(known))
        known, values = known[slots], values[slots]
        places = tf.Minimum(tf.Maximum(keys, low), high) - low
    else:
        sizes = sizes_of(keys)
        # Without the last key, no place is past the end.
        row = tf.LowerBound(known[None, :-1], reshape_to(keys, [1, multiply(sizes)]))
        places = reshape_to(row, sizes)
    is_there = tf.Equal(tf.GatherV2(known, places, 0), keys)
    return tf.SelectV2(is_there, tf.GatherV2(values, places, 0), default)
