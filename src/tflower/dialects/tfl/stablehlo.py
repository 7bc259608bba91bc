"""The builtins that stand for StableHLO ops. They are carried through, and never rewritten.

Their attributes are the fields of their options, and their subgraphs are functions.
"""

from typing import Any

from tflower.dialects import func
from tflower.dialects.tfl.custom import UNKNOWN_CODE
from tflower.dialects.tfl.dialect import EVERY_TYPE, BuiltinOp
from tflower.ir import Inferred, OpDef, Operation, Semantics, Value
from tflower.ir.attributes import List, Symbol, TypedInt, symbols_in
from tflower.ir.types import I64
from tflower.kernels.checks import require

_AXIS = TypedInt(0, I64)
_ELEMENTWISE = (
    "abs add and cbrt cosine divide exponential floor log logistic maximum minimum multiply "
    "negate or power remainder rsqrt shift_left subtract tanh"
)


def _verify_functions(op: Operation) -> None:
    for name in symbols_in(op.attrs):
        func.lookup(op, name)


def _infer_elementwise(*inputs: Value) -> Inferred:
    require(inputs, "needs at least one input")
    first = inputs[0]
    return first.element, first.shape if all(map(first.has_shape_of, inputs)) else None


_PURE = Semantics(None, verify=_verify_functions)
_CALLING = UNKNOWN_CODE._replace(verify=_verify_functions)


def _declare(name: str, semantics: Semantics = _PURE, /, **attributes: Any) -> BuiltinOp:
    table = "StableHLOComposite" if name == "composite" else f"stablehlo_{name}".title()
    return BuiltinOp(
        f"stablehlo_{name}",
        "inputs*",
        semantics,
        "",
        also=EVERY_TYPE,
        attributes=attributes,
        options=table.replace("_", "") if attributes else None,
    )


for _name in _ELEMENTWISE.split():
    _declare(_name, Semantics(_infer_elementwise))
for _name in ("clamp", "convert", "dynamic_update_slice", "reshape", "select"):
    _declare(_name)

_declare("broadcast_in_dim", broadcast_dimensions=())
_declare("compare", comparison_direction=str, compare_type="NOTYPE")
_declare("concatenate", dimension=_AXIS)
_declare(
    "convolution",
    window_strides=(),
    padding=(),
    lhs_dilation=(),
    rhs_dilation=(),
    window_reversal=(),
    input_batch_dimension=_AXIS,
    input_feature_dimension=_AXIS,
    input_spatial_dimensions=(),
    kernel_input_feature_dimension=_AXIS,
    kernel_output_feature_dimension=_AXIS,
    kernel_spatial_dimensions=(),
    output_batch_dimension=_AXIS,
    output_feature_dimension=_AXIS,
    output_spatial_dimensions=(),
    feature_group_count=TypedInt(1, I64),
    batch_group_count=TypedInt(1, I64),
    precision_config=(),
)
_declare(
    "custom_call",
    _CALLING,
    call_target_name=str,
    has_side_effect=False,
    backend_config="",
    api_version=0,
    called_computations=List(),
    custom_attributes=b"",
)
_declare(
    "dot_general",
    lhs_batching_dimensions=(),
    rhs_batching_dimensions=(),
    lhs_contracting_dimensions=(),
    rhs_contracting_dimensions=(),
    precision_config=(),
)
_declare("dynamic_slice", slice_sizes=())
_declare(
    "gather",
    offset_dims=(),
    collapsed_slice_dims=(),
    start_index_map=(),
    index_vector_dim=_AXIS,
    slice_sizes=(),
    indices_are_sorted=False,
)
_declare("iota", iota_dimension=_AXIS)
_declare("pad", edge_padding_low=(), edge_padding_high=(), interior_padding=())
_declare("reduce", dimensions=(), body_subgraph_index=Symbol)
_declare(
    "reduce_window",
    window_dimensions=(),
    window_strides=(),
    base_dilations=(),
    window_dilations=(),
    padding=(),
    body_subgraph_index=Symbol,
)
_declare("rng_bit_generator", algorithm="DEFAULT")  # Pure: its state is an operand.
_declare(
    "scatter",
    indices_are_sorted=False,
    update_window_dims=(),
    inserted_window_dims=(),
    scatter_dims_to_operand_dims=(),
    index_vector_dim=_AXIS,
    unique_indices=False,
    update_computation_subgraph_index=Symbol,
)
_declare("slice", start_indices=(), limit_indices=(), strides=())
_declare("sort", dimension=_AXIS, is_stable=False, comparator_subgraph_index=Symbol)
_declare("transpose", permutation=())
_declare("while", _CALLING, cond_subgraph_index=Symbol, body_subgraph_index=Symbol)

case = _declare("case", _CALLING, branch_subgraph_indices=List)
composite = _declare(
    "composite",
    _CALLING,
    name=str,
    decomposition_subgraph_index=Symbol,
    composite_attributes=b"",
    composite_attributes_format="FLEXBUFFERS",
    version=0,
)

FIRST_ARGUMENT: dict[OpDef, int] = {composite: 0, case: 1}
"""The ops that run a function on their own operands, from this one on, and give its results."""
