"""Why `tf` ops stay, where the reason is the same for every back end."""

from tflower.dialects import tf
from tflower.ir import Effect, Operation, UndeclaredOp
from tflower.ir.types import STRING, UNTYPED, VARIANT
from tflower.passes.tf.lookup import FILLERS, filled_table
from tflower.passes.tf.random import refusal as refusal_of_random

# These stay only on account of another op that uses the handle, which is the one to report.
_CONSEQUENCES = {tf.VarHandleOp, tf.ReadVariableOp, tf.HashTableV2}
_QUERIES = (tf.LookupTableFindV2, tf.LookupTableSizeV2)


def reason(op: Operation) -> str:
    definition = op.definition
    if definition in FILLERS:
        return "a table must be filled with constants, and with one value for each key"
    if definition in _QUERIES and not filled_table(op):
        return "its table is not filled with constants, or is for other types"
    if definition in _QUERIES and STRING in (value.element for value in op.operands):
        return "only a .tflite file can hold a table of strings"
    if definition.operand_names[:1] == ["handle"] and definition.semantics.effects & Effect.WRITES:
        return "the model writes this variable, and only a .tflite file can keep state"
    if why := refusal_of_random(op):
        return why
    return definition.why if isinstance(definition, UndeclaredOp) else ""


def is_consequence(op: Operation) -> bool:
    if isinstance(op.definition, UndeclaredOp):
        return False
    # No rule runs on what follows an unknown op, since its types are not known. Lists stay too.
    yielded = [value for region in op.regions if region.last for value in region.yielded]
    elements = {value.element for value in op.operands + op.results + yielded}
    return bool(elements & {UNTYPED, VARIANT}) or op.definition in _CONSEQUENCES
