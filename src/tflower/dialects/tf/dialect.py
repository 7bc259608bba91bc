"""The `tf` dialect itself, and stand-ins for the ops that it does not declare."""

from tflower.ir import Dialect, Effect, UndeclaredOp
from tflower.ir.declarations import undeclared_op

DIALECT = Dialect("tf")
DIALECT.is_inherited = lambda name: name == "device" or name.startswith("_")
# These repeat what the operands tell, or do not bear on the values.
DIALECT.neutral_attributes = frozenset(
    "Tlabels element_dtype shape_type "
    "T N U dtype Tidx Tshape Index Tperm Tpaddings Tparams Tindices Taxis Tdim Tlen Tmultiples "
    "SrcT TI Ta Tb Tblock_shape Tcrops Tindex index_type use_cudnn_on_gpu validate_indices "
    "Tk Tnumsegments Tsegmentids sparse_gradient "
    "grad_a grad_b grad_x grad_y device is_stateless parallel_iterations shape_invariant "
    "output_shapes Tout Tseed Treal Tcomplex".split()
)
declare = DIALECT.declare


def undeclared(name: str, stateful: bool, why: str = "") -> UndeclaredOp:
    effects = Effect.STATEFUL if stateful else Effect.RANDOM  # Either way, never merged or folded.
    return undeclared_op(f"tf.{name}", effects, why)
