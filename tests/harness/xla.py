"""Running StableHLO text on real XLA, after upstream's verifier and shape refinement."""

import jax
import numpy as np
from jax.interpreters.mlir import ir

from tests.harness.building import build, ops_of
from tests.harness.comparing import assert_close
from tests.harness.running import examples_of, interpret
from tflower.formats.mlir import print_module
from tflower.formats.upstream import upstream_context
from tflower.pipelines import TO_STABLEHLO
from tflower.rewrite import run_passes
from tflower.runtimes.jax_program import Program


class XLA:
    def __init__(self, text):
        with upstream_context():
            self.program = Program(ir.Module.parse(text))

    def __call__(self, *inputs):
        with jax.enable_x64(True):
            return list(map(np.asarray, self.program(*inputs)))

    def check(self, inputs, expected):
        for place, (got, value) in enumerate(zip(self(*inputs), expected, strict=True)):
            assert_close(got, value, f"output {place} on XLA")


def check_export(module, calls, passes=TO_STABLEHLO):
    """Once lowered, `module` gives each call's outputs on XLA and on the reference interpreter."""
    run_passes(module, passes)
    compiled = XLA(print_module(module))
    for inputs, outputs in calls:
        compiled.check(inputs, outputs)
        for got, expected in zip(interpret(module, *inputs), outputs, strict=True):
            assert_close(got, expected, "on the reference interpreter, after lowering")


def exported(body, *inputs, calls=(), **options):
    """The ops that `body` becomes, with spaces between, once XLA has given its reference values.

    The arguments are those of `check_conversion`.
    """
    module = build(body, *inputs, **options)
    calls = [examples_of(calls[0] if calls else inputs), *calls[1:]]
    check_export(module, [(call, interpret(module, *call)) for call in calls])
    return " ".join(ops_of(module))
