"""TF1's reference variables.

A reference, and an `Identity` of one, is the variable's own memory. An op that takes it for a
tensor therefore sees the value that the variable has when that op runs.
"""

from tflower.dialects import tf
from tflower.dialects.tf.state import held_by
from tflower.ir import OpDef, Value, is_static
from tflower.ir.graph import shape_of_type

ALIASING_OPS = ("Identity", "RefIdentity")

ON_REFERENCES: dict[str, OpDef] = {
    "IsVariableInitialized": tf.VarIsInitializedOp,
    "Assign": tf.AssignVariableOp,
    "AssignAdd": tf.AssignAddVariableOp,
    "AssignSub": tf.AssignSubVariableOp,
    "StridedSliceAssign": tf.ResourceStridedSliceAssign,
    **{
        name.removeprefix("Resource"): definition
        for name, definition in tf.DIALECT.ops.items()
        if name.startswith("ResourceScatter")
    },
}
"""The op on a handle that does the same. Those that write give their reference back."""


def keeps_reference(kind: str, first: Value) -> bool:
    """A value of another shape gets new memory, which an earlier `Identity` does not follow."""
    if kind != "Identity":
        return kind in ON_REFERENCES or kind in ALIASING_OPS
    held = held_by(first)
    return held is not None and is_static(shape_of_type(held))
