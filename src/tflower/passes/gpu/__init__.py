"""`--target gpu`: the ops that LiteRT's GPU delegate runs, and rules that bring others to them."""

from collections.abc import Sequence
from functools import cache

from tflower.dialects import func, tfl
from tflower.dialects.tfl.dialect import type_name
from tflower.errors import quote
from tflower.ir import Module, Operation, is_static
from tflower.ir.types import I32
from tflower.passes.gpu import (
    blocks,
    booleans,
    constants,
    control_flow,
    elementwise,
    formulas,
    layers,
    moving,
    slicing,
)
from tflower.passes.gpu.integers import carry_integers
from tflower.passes.gpu.table import GPU, named_operands, size_problem
from tflower.passes.gpu.tensors import is_computed
from tflower.passes.tfl.aliasing import protect_shared_memory
from tflower.rewrite import RuleSet, require_legal
from tflower.rewrite.greedy import Rewriter
from tflower.rewrite.rules import Rule
from tflower.telling import warn

_ALWAYS = moving.tidying + constants.unpacking
_always_for = cache(_ALWAYS.for_root)
_FORMS = (
    constants.plain
    + formulas.rules
    + elementwise.rules
    + moving.rules
    + slicing.rules
    + blocks.rules
    + layers.rules
)
"""Quantization loses little by these, so they come before it."""
_LAST = formulas.exact + booleans.rules + constants.rules
"""These keep whole numbers in floats, or hide weights from the quantizer."""
_CARRIED_IN_FLOATS = {"f32", "f16", "qi8", "qui8"}
_OTHER_OPERANDS = {"condition", "positions", "lookup"}


class _Fitter(Rewriter):
    """Offers only refused ops to the rules, which may rely on fixed sizes."""

    def __init__(self, rules: RuleSet, for_other_types: RuleSet) -> None:
        super().__init__(_ALWAYS + rules)
        self.for_other_types = cache((_ALWAYS + for_other_types).for_root)

    def rules_for(self, op: Operation) -> Sequence[Rule]:
        if not all(is_static(x.shape) for x in op.results) or size_problem(op):
            return ()
        if GPU.accepts(op) or not isinstance(op.definition, tfl.BuiltinOp):
            return _always_for(op.definition)
        return super().rules_for(op) if _has_floats(op) else self.for_other_types(op.definition)

    def _visit(self, op: Operation) -> None:
        if not constants.is_upload(op):  # Folding would undo it.
            super()._visit(op)


def _has_floats(op: Operation) -> bool:
    data = (x for name, x in named_operands(op) if name not in _OTHER_OPERANDS and is_computed(x))
    return all(type_name(x.element) in _CARRIED_IN_FLOATS for x in data)


def fit(module: Module, for_integers: bool) -> None:
    _Fitter(control_flow.rules, control_flow.rules).run(module)
    if for_integers:
        _Fitter(_FORMS, RuleSet(tfl.DIALECT)).run(module)
    else:
        carry_integers(module)
        _Fitter(_FORMS + _LAST, booleans.rules).run(module)
        for function in func.entries(module):
            constants.share_uploads(function)
        protect_shared_memory(module)  # Ahead of its turn, so that its copies are fitted too.
        _Fitter(elementwise.rules, RuleSet(tfl.DIALECT)).run(module)


def verify(module: Module) -> None:
    require_legal(module, GPU)
    casts = (op for op in module.body.walk() if op.definition is tfl.cast)
    if op := next((op for op in casts if I32 in (op.operands[0].element, op.result.element)), None):
        warn(
            f"warning: node {quote(op.location.name)} holds integers in floats, and float16 would "
            "round those above 2,048; for such, run the GPU delegate without loss of precision"
        )
