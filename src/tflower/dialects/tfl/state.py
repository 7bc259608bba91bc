"""Variables and hash tables."""

from typing import Any

from tflower.dialects import func
from tflower.dialects.tfl.custom import UNKNOWN_CODE
from tflower.dialects.tfl.dialect import DIALECT, BuiltinOp, type_name
from tflower.interpreter import Interpreter
from tflower.ir import Array, Effect, ElementType, Inferred, Operation, Semantics, Value
from tflower.ir.attributes import Symbol
from tflower.ir.sizes import compatible
from tflower.ir.types import I64
from tflower.ir.verifier import require_tensors
from tflower.kernels import lookup
from tflower.kernels.checks import require


class _ResourceOp(BuiltinOp):
    """Its first operand is a handle, of which there is nothing to doubt."""

    def _doubt(self, op: Operation) -> str | None:
        return None


def _giving(count: int, effects: Effect) -> Semantics:
    """For an op whose result types are not told by its operands."""

    def verify(op: Operation) -> None:
        require(len(op.results) == count, f"has {len(op.results)} results, but should have {count}")
        require_tensors(op)

    return Semantics(None, verify=verify, effects=effects)


def _gives_handle(op: Operation) -> str | None:
    element = op.result.element
    return None if type_name(element) == "resource" else f"gives a resource, not {element}"


def _table_rejection(key: ElementType, value: ElementType) -> str | None:
    fits = {type_name(key), type_name(value)} == {"i64", "string"}
    return None if fits else f"does not take {key} keys with {value} values"


def _new_table_rejection(op: Operation) -> str | None:
    return _gives_handle(op) or _table_rejection(op.attrs["key_dtype"], op.attrs["value_dtype"])


def _entries_rejection(op: Operation) -> str | None:
    _table, keys, values = op.operands
    return _table_rejection(keys.element, values.element)


def _verify_call_once(op: Operation) -> None:
    require(not op.results, "must have no results")
    initializer = func.lookup(op, op.attrs["session_init_function"])
    for body in initializer.regions:
        is_closed = not (body.arguments or (body.last and body.yielded))
        require(is_closed, "its function must take and give nothing")


def _call_once(interpreter: Interpreter, op: Operation) -> list[Any]:
    """Once for the whole file, however many subgraphs ask for it."""
    initializer = func.lookup(op, op.attrs["session_init_function"])
    require(initializer.definition is func.func, "calls a function that has no body")
    if initializer not in interpreter.called_once:
        interpreter.called_once.add(initializer)
        interpreter.call(initializer, [])
    return []


def _name_variable(_: Interpreter, op: Operation) -> list[Any]:
    return ["/".join(filter(None, (op.attrs["container"], op.attrs["shared_name"])))]


def _read(interpreter: Interpreter, op: Operation, name: str) -> list[Any]:
    require(isinstance(name, str) and name in interpreter.variables, "its variable has no value")
    value = interpreter.variables[name]
    fits = compatible(value.shape, op.result.shape)
    require(fits, f"its variable has the shape {list(value.shape)}, not that of {op.result.type}")
    return [value]


def _assign(interpreter: Interpreter, _: Operation, name: str, value: Array) -> list[Any]:
    interpreter.variables[name] = value
    return []


def _name_table(_: Interpreter, op: Operation) -> list[Any]:
    return [lookup.handle_named(str(op.attrs["table_id"]))]


def _infer_find(table: Value, keys: Value, default_value: Value) -> Inferred:
    return default_value.element, keys.shape


# A tensor that keeps its value from one run to the next, and that recurrent ops update in place.
# It starts as zeros. Every op with the same `id` gives the same tensor, as it is at that point.
variable = DIALECT.declare(
    "variable", "", _giving(1, Effect.READS)._replace(is_mutable=True), id=int
)

var_handle = BuiltinOp(
    "var_handle",
    "",
    _giving(1, Effect.NONE)._replace(interpret=_name_variable),
    "",
    attributes={"container": "", "shared_name": ""},
    options="VarHandle",
    rejects=_gives_handle,
)
read_variable = _ResourceOp(
    "read_variable",
    "handle",
    _giving(1, Effect.READS | Effect.MAY_FAIL)._replace(interpret=_read),
    "",
    also="resource",
)
assign_variable = _ResourceOp(
    "assign_variable",
    "handle value",
    _giving(0, Effect.WRITES)._replace(interpret=_assign),
    "",
    also="resource",
)
call_once = BuiltinOp(
    "call_once",
    "",
    UNKNOWN_CODE._replace(verify=_verify_call_once, interpret=_call_once),
    "",
    attributes={"session_init_function": Symbol},
    options="CallOnce",
    fields={"session_init_function": "init_subgraph_index"},
)

# Running this op creates the table, which ops in other subgraphs may then use.
hashtable = BuiltinOp(
    "hashtable",
    "",
    _giving(1, Effect.WRITES)._replace(interpret=_name_table),
    "",
    attributes={"table_id": int, "key_dtype": ElementType, "value_dtype": ElementType},
    options="Hashtable",
    rejects=_new_table_rejection,
)
hashtable_find = _ResourceOp(
    "hashtable_find",
    "table keys default_value",
    Semantics(_infer_find, interpret=lookup.run_find, effects=Effect.READS, loose_shape=True),
    "",
    also="resource",
    rejects=_entries_rejection,
)
hashtable_import = _ResourceOp(
    "hashtable_import",
    "table keys values",
    _giving(0, Effect.WRITES)._replace(interpret=lookup.run_import),
    "",
    also="resource",
    rejects=_entries_rejection,
)
hashtable_size = _ResourceOp(
    "hashtable_size",
    "table",
    Semantics(
        lambda table: (I64, (1,)), interpret=lookup.run_size, effects=Effect.READS, loose_shape=True
    ),
    "",
    also="resource",
)
