"""Passes within the `tf` dialect, which every back end starts with.

An op family has `canonical` rules, which keep every check and go by the types, and `rules` for a
model that is to be converted, which drop the checks and use all that is known of sizes.
"""

from functools import partial

from tflower.dialects import tf
from tflower.dialects.tf.layout import CHANNELS_FIRST
from tflower.ir import Module, Operation
from tflower.passes.generic.cse import eliminate_common_subexpressions
from tflower.passes.tf import (
    creation,
    elementwise,
    functional,
    identity,
    idioms,
    joining,
    lists,
    optimizing,
    reduction,
    shape,
    slicing,
    state,
)
from tflower.rewrite import LazyFamily, RuleSet, apply_greedily, register_pass

_FAMILIES = (
    identity,
    LazyFamily(
        __name__,
        "control_flow",
        "Case CaseRegion If IfRegion StatelessCase StatelessIf StatelessWhile While WhileRegion",
    ),
    LazyFamily(__name__, "loops", "CaseRegion IfRegion LogicalAnd WhileRegion"),
    state,
    elementwise,
    shape,
    joining,
    slicing,
    creation,
    reduction,
    LazyFamily(__name__, "bincount", "DenseBincount"),
    LazyFamily(
        __name__,
        "diagonal",
        "MatrixDiag MatrixDiagPart MatrixDiagPartV2 MatrixDiagV2 MatrixSetDiag MatrixSetDiagV2",
    ),
)
_FORMATS = ("NHWC", "NCHW")
_collect = partial(RuleSet.gathered, tf.DIALECT, _FAMILIES)

CANONICAL = _collect("canonical") + elementwise.spelling + idioms.rules
SIMPLIFY = _collect("canonical") + _collect("rules")
SPELLING = _collect("spelling")
OPTIMIZE = optimizing.rules

_FOR_CONVERSION = SIMPLIFY + SPELLING


@register_pass("tf-canonicalize")
def canonicalize(module: Module) -> None:
    """Simplify `tf` ops for inference: also drop identities and checks, and fold shapes."""
    apply_greedily(module, _FOR_CONVERSION)


@register_pass("tf-optimize")
def optimize(module: Module) -> None:
    """Fold factors into convolutions, and lower the rank of broadcasts."""
    apply_greedily(module, OPTIMIZE)


@register_pass("tf-freeze-variables")
def freeze_variables(module: Module) -> None:
    """Make constants of unwritten variables, and read and write the others once in a function."""
    state.settle_variables(module, canonicalize)


@register_pass("tf-lower-lists")
def lower_lists(module: Module, *, fixed_shapes: bool = False) -> None:
    """Hold lists of tensors in plain tensors; with fixed-shapes, such as no loop changes."""
    if lists.lower_lists(module, fixed_shapes):
        canonicalize(module)
        eliminate_common_subexpressions(module)


@register_pass("tf-functional-control-flow-to-regions")
def use_regions(module: Module) -> None:
    """Give tf.If, tf.Case and tf.While regions, and turn partitioned calls into func.call."""
    apply_greedily(module, functional.to_regions)


@register_pass("tf-layout-assignment", force_data_format=_FORMATS)
def assign_layouts(module: Module, *, force_data_format: str = "") -> None:
    """Give each op the data format that is fastest on the module's devices, between transposes."""
    from tflower.passes.tf import data_format

    data_format.assign_formats(module, force_data_format)


@register_pass("tf-move-transposes", direction=("begin", "end"))
def move_transposes(
    module: Module, *, direction: str = "begin", fold_transpose_in_ops: bool = True
) -> None:
    """Move transposes to the beginning or the end of their block, and cancel those that meet."""
    from tflower.passes.tf import transposes

    if direction == "begin":
        transposes.move_to_beginning(module)
    else:
        transposes.move_to_end(module, fold_transpose_in_ops)


@register_pass("tf-layout-optimization", force_data_format=_FORMATS)
def optimize_layouts(
    module: Module, *, force_data_format: str = "", skip_fold_transpose_in_ops: bool = False
) -> None:
    """Assign data formats, then move the transposes to the beginning and to the end."""
    from tflower.passes.tf import data_format, transposes

    data_format.assign_formats(module, force_data_format)
    transposes.move_to_beginning(module)
    transposes.move_to_end(module, not skip_fold_transpose_in_ops, bool(force_data_format))


@register_pass("tf-use-nhwc")
def use_nhwc(module: Module) -> None:
    """Run a channels-first graph with its channels last, and transpose only at its edges."""
    if any(map(_may_have_channels_first, module.body.walk())):
        from tflower.passes.tf import channels_last

        channels_last.use_nhwc(module)


def _may_have_channels_first(op: Operation) -> bool:
    return op.definition is tf.Transpose or op.attrs.get("data_format") in CHANNELS_FIRST.values()
