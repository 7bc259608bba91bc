"""Hash tables that never change once they are filled."""

from typing import Any, TypeAlias

import numpy as np

from tflower.interpreter import Interpreter
from tflower.ir import Array, Operation
from tflower.kernels.checks import require

Table: TypeAlias = dict[Any, Any]


def handle_named(name: str) -> str:
    """Tables are kept among an interpreter's variables, under names of their own."""
    return f"\0table {name}"


def as_table(keys: Array, values: Array) -> Table:
    """Of two values for one key, the first."""
    require(keys.shape == values.shape, "it needs one value for each key")
    return dict(zip(keys.ravel().tolist()[::-1], values.ravel().tolist()[::-1], strict=True))


def look_up(table: Table, keys: Array, default: Array) -> Array:
    missing = default.ravel()[0]
    found = [table.get(key, missing) for key in keys.ravel().tolist()]
    return np.array(found, default.dtype).reshape(keys.shape)


def _filled(interpreter: Interpreter, handle: str) -> Table:
    require(isinstance(handle, str) and handle in interpreter.variables, "its table is not filled")
    table: Table = interpreter.variables[handle]
    return table


def run_import(
    interpreter: Interpreter, _: Operation, handle: str, keys: Array, values: Array
) -> list[Array]:
    if handle not in interpreter.variables:
        interpreter.variables[handle] = as_table(keys, values)
    return []


def run_find(
    interpreter: Interpreter, _: Operation, handle: str, keys: Array, default: Array
) -> list[Array]:
    return [look_up(_filled(interpreter, handle), keys, default)]


def run_size(interpreter: Interpreter, op: Operation, handle: str) -> list[Array]:
    return [np.full([1] * (op.result.rank or 0), len(_filled(interpreter, handle)), np.int64)]
