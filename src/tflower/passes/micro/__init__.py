"""Fitting a `tfl` module to LiteRT for Microcontrollers, and checking that it fits."""

from collections.abc import Sequence
from contextvars import copy_context
from functools import cache

from tflower import telling
from tflower.dialects import func, tfl
from tflower.dialects.tfl.custom import MICRO_CUSTOM_OPS
from tflower.dialects.tfl.dialect import BUFFERS_OUTSIDE
from tflower.errors import Error, quote_all
from tflower.ir import Module, Operation
from tflower.ir.types import STRING
from tflower.passes.micro import floats, integers, layout, quantized
from tflower.passes.micro.target import MICRO, NAME, has_fixed_shapes, is_huge, objection
from tflower.passes.micro.weights import expand_packed_weights
from tflower.passes.tfl import broadcasting, shape
from tflower.rewrite import require_legal
from tflower.rewrite.greedy import Rewriter, apply_greedily
from tflower.rewrite.rules import Rule

_MOST_WEIGHT_BYTES = 2**30
"""Well below the size at which the writer has to put them outside the flatbuffer."""

# What we build must suit LiteRT too, on which it is verified.
_ALWAYS = shape.canonical + broadcasting.fitting + integers.narrowing
_BEFORE_QUANTIZING = _ALWAYS + layout.rules + floats.rules + integers.rules
_ALL = _BEFORE_QUANTIZING + floats.unrounded + integers.through_floats + quantized.rules
_always_for = cache(_ALWAYS.for_root)


def _is_empty(op: Operation) -> bool:
    """A split may have some parts that are not."""
    sides = (op.operands[:1], op.results)
    return any(side and all(0 in (x.shape or ()) for x in side) for side in sides)


class _Fitter(Rewriter):
    def rules_for(self, op: Operation) -> Sequence[Rule]:
        if not has_fixed_shapes(op) or _is_empty(op) or is_huge(op):
            return ()
        return super().rules_for(op) if objection(op) else _always_for(op.definition)

    def has_rule_for(self, op: Operation) -> bool:
        return any(
            self._call(rule, op, arguments) is not None
            for rule in self.rules_for(op)
            if rule.opaque
            for arguments, _ in rule.matches(op)
        )


def fit(module: Module, for_integers: bool) -> None:
    module.attrs.pop(BUFFERS_OUTSIDE, None)  # Micro would take such weights for activations.
    if not for_integers:
        expand_packed_weights(module)
    apply_greedily(module, integers.casting_bytes)
    if not for_integers:
        quantized.read_bytes_as_quantized(module)
    _Fitter(_BEFORE_QUANTIZING if for_integers else _ALL).run(module)


def obstacle_to_quantizing(op: Operation) -> str | None:
    """Why `op`, which the quantizer has given its types, must stay in float."""
    if op.definition is tfl.cast and quantized.is_image_input(op.operands[0]):
        return None
    problem = objection(op)
    return problem if problem and not copy_context().run(_Fitter(_ALL).has_rule_for, op) else None


def verify(module: Module) -> None:
    entries = func.entries(module)
    if any(function.attrs["signatures"] for function in entries[1:]):
        keys = [key for function in entries for key in function.attrs["signatures"]]
        raise Error(f"{NAME} runs one signature; choose among {quote_all(keys)} with --signature")
    require_legal(module, MICRO)
    for function in entries:
        body = function.regions[0]
        if any(x.element is STRING for x in (*body.arguments, *body.yielded)):
            raise Error(f"{NAME} has no strings, but an input or an output is one")
    ops = module.body.walk()
    weights = {op.result.constant for op in ops if op.results} - {None}
    if sum(w.size * w.element.dtype.itemsize for w in weights if w) > _MOST_WEIGHT_BYTES:
        raise Error(f"the weights take over {_MOST_WEIGHT_BYTES:,} bytes, too many for {NAME}")
    codes = {op.attrs["custom_code"] for op in ops if op.definition is tfl.custom}
    if codes := codes - MICRO_CUSTOM_OPS.keys():
        telling.warn(f"warning: micro needs kernels of your own for {quote_all(sorted(codes))}")
