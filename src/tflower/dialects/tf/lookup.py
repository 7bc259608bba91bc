"""Hash tables. A handle names its table, and may carry what the table holds."""

from typing import Any

from tflower.dialects.tf.dialect import DIALECT, declare
from tflower.dialects.tf.state import NO_VALUE
from tflower.interpreter import Interpreter
from tflower.ir import Dense, Effect, ElementType, Inferred, Operation, Semantics, Value
from tflower.ir.attributes import Derived
from tflower.ir.types import I64, resource_type
from tflower.kernels import lookup as k
from tflower.kernels.checks import require

DIALECT.neutral_attributes |= {"Tin", "Tkey", "Tval"}

_FROM_ELSEWHERE = Derived(NO_VALUE, lambda _: NO_VALUE)


def _infer_table(
    key_dtype: ElementType, value_dtype: ElementType, keys: Dense, values: Dense, **_: Any
) -> Inferred:
    if keys is not NO_VALUE or values is not NO_VALUE:
        fit = (keys.element, values.element) == (key_dtype, value_dtype)
        require(fit and len(keys.shape) == 1, "its contents must be vectors of its types")
        require(keys.size and keys.shape == values.shape, "it needs keys, and a value for each")
    return resource_type(None), ()


def _open(interpreter: Interpreter, op: Operation) -> list[Any]:
    handle = k.handle_named(op.attrs["shared_name"] or f"at {id(op)}")
    keys, values = op.attrs["keys"], op.attrs["values"]
    if keys is not NO_VALUE:
        k.run_import(interpreter, op, handle, keys.array(), values.array())
    return [handle]


def _infer_find(handle: Value, keys: Value, default: Value) -> Inferred:
    """A table that can be changed may hold tensors, and then its default is one."""
    return default.element, keys.shape if default.rank == 0 else None


HashTableV2 = declare(
    "HashTableV2",
    "",
    Semantics(_infer_table, interpret=_open, effects=Effect.RANDOM),
    container="",
    shared_name="",
    use_node_name_sharing=False,
    key_dtype=ElementType,
    value_dtype=ElementType,
    keys=_FROM_ELSEWHERE,
    values=_FROM_ELSEWHERE,
)
InitializeTableV2, LookupTableImportV2 = (
    declare(
        name, "handle keys values", Semantics(None, interpret=k.run_import, effects=Effect.WRITES)
    )
    for name in ("InitializeTableV2", "LookupTableImportV2")
)
LookupTableFindV2 = declare(
    "LookupTableFindV2",
    "handle keys default",
    Semantics(_infer_find, interpret=k.run_find, effects=Effect.READS),
)
LookupTableSizeV2 = declare(
    "LookupTableSizeV2",
    "handle",
    Semantics(lambda handle: (I64, ()), interpret=k.run_size, effects=Effect.READS),
)
