"""Passes within the `tf` dialect, which every back end starts with."""

from tflower.ir import Module
from tflower.passes.tf import (
    control_flow,
    creation,
    elementwise,
    functional,
    identity,
    joining,
    reduction,
    shape,
    slicing,
    state,
)
from tflower.rewrite import apply_greedily, register_pass

CANONICAL = (
    identity.rules
    + control_flow.rules
    + state.rules
    + elementwise.rules
    + shape.rules
    + joining.rules
    + slicing.rules
    + creation.rules
    + reduction.rules
)


@register_pass("tf-canonicalize")
def canonicalize(module: Module) -> None:
    apply_greedily(module, CANONICAL)


@register_pass("tf-freeze-variables")
def freeze_variables(module: Module) -> None:
    if not state.freeze_unwritten(module):
        # Handles reach their reads through identities or loops, or some variable is written.
        canonicalize(module)
        state.freeze_unwritten(module)


@register_pass("tf-functional-control-flow-to-regions")
def use_regions(module: Module) -> None:
    """Turn tf.If and tf.While into ops with regions, and partitioned calls into func.call."""
    apply_greedily(module, functional.to_regions)
