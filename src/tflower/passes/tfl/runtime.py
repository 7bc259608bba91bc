"""Making a module fit the runtime, and checking that it does, before it is written."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache

from tflower.dialects import func, tfl
from tflower.dialects.tfl.runtime import targeting
from tflower.errors import Error, quote
from tflower.ir import Module, Operation
from tflower.ir.types import BF16
from tflower.passes.tfl import broadcasting, convolution, elementwise, loose_shapes, older_forms
from tflower.passes.tfl.empty_batches import add_spare_images
from tflower.passes.tfl.empty_rows import add_spare_logits
from tflower.passes.tfl.target import LITERT, rejection
from tflower.rewrite import Target, register_pass, require_legal
from tflower.rewrite.greedy import Rewriter
from tflower.rewrite.rules import Rule

FITTING = broadcasting.fitting + older_forms.fitting
"""For ops that the runtime refuses."""
# For ops that pass its checks, and then fail or give something else than they say.
_REPAIRS = loose_shapes.canonical + convolution.repairs + elementwise.repairs
_repairs_for = cache(_REPAIRS.for_root)


class _Fitter(Rewriter):
    """Leaves every op that needs nothing as it is, even one that is dead or could be folded."""

    def __init__(self, module: Module) -> None:
        super().__init__(_REPAIRS + FITTING)
        self.given = set(module.body.walk())

    def rules_for(self, op: Operation) -> Sequence[Rule]:
        return super().rules_for(op) if rejection(op) else _repairs_for(op.definition)

    def _visit(self, op: Operation) -> None:
        if op not in self.given or rejection(op) or self._needs_repair(op):
            super()._visit(op)

    def _needs_repair(self, op: Operation) -> bool:
        return any(
            self._call(rule, op, arguments) is not None
            for rule in _repairs_for(op.definition)
            for arguments, _ in rule.matches(op)
        )


def _for_runtime(version: str) -> AbstractContextManager[None]:
    return targeting(version) if version else nullcontext()


@register_pass("tfl-fit-runtime")
def fit_runtime(
    module: Module, *, min_runtime_version: str = "", for_integers: bool = False
) -> None:
    """Replace the `tfl` ops that the runtime would refuse by forms that it runs, where it can."""
    with _for_runtime(min_runtime_version):
        add_spare_images(module)
        if not for_integers:  # Calibration must not see their -inf.
            add_spare_logits(module)
        _Fitter(module).run(module)


@register_pass("tfl-runtime-verify")
def verify_for_runtime(module: Module, *, min_runtime_version: str = "") -> None:
    """Reject the `tfl` ops that LiteRT's kernels, or those of an older release, would refuse."""
    with _for_runtime(min_runtime_version):
        require_legal(module, Target(LITERT.name, rejection, lambda _: False))


def _objection_unless_carried(op: Operation) -> str | None:
    """A builtin that we never lower to comes from a plugin, and is its author's choice."""
    is_carried = isinstance(op.definition, tfl.BuiltinOp) and not op.definition.versions
    return rejection(op) if is_carried else LITERT.objection(op)


@register_pass("tfl-require-builtins")
def require_builtins(module: Module) -> None:
    """Reject every op that is not a LiteRT builtin in a form known to give the right values."""
    require_legal(module, LITERT._replace(objection=_objection_unless_carried))
    for function in func.entries(module):
        names, values = function.attrs["input_names"], function.regions[0].arguments
        for name, value in zip(names, values, strict=False):
            if value.element is BF16:
                raise Error(
                    f"input {quote(name)} has the type {value.element}, which is not supported"
                )
