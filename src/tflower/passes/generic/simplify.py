"""The steps of the greedy driver that need no rules, each as a pass of its own."""

from tflower.ir import Module
from tflower.ir.module import reinfer
from tflower.rewrite import apply_greedily, register_pass
from tflower.rewrite.greedy import is_dead


@register_pass("shape-inference")
def infer_shapes(module: Module) -> None:
    for op in module.body.walk():
        reinfer(op)


@register_pass("constant-fold")
def fold_constants(module: Module) -> None:
    apply_greedily(module, None)


@register_pass("dce")
def remove_dead_ops(module: Module) -> None:
    for op in reversed(module.body.walk()):
        if op.parent and is_dead(op):
            op.erase()
