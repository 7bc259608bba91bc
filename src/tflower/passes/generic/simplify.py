"""The steps of the greedy driver that need no rules, each as a pass of its own."""

from tflower.ir import Module
from tflower.rewrite import apply_greedily, register_pass
from tflower.rewrite.greedy import is_dead


@register_pass("constant-fold")
def fold_constants(module: Module) -> None:
    """Evaluate the ops whose results can be known now."""
    apply_greedily(module, None)


@register_pass("dce")
def remove_dead_ops(module: Module) -> None:
    """Remove the ops that nothing depends on."""
    for op in reversed(module.body.walk()):
        if op.parent and is_dead(op):
            op.erase()
