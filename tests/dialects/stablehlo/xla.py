"""jaxlib as the judge of what StableHLO means."""

import jax
import numpy as np
from jax.extend.backend import get_backend
from jax.interpreters import mlir
from jaxlib import _jax
from jaxlib.mlir import ir

_CONTEXT = mlir.make_ir_context()


def is_valid(text):
    with _CONTEXT:
        try:
            ir.Module.parse(text)
        except ir.MLIRError:
            return False
    return True


def run_on_xla(text, inputs):
    with _CONTEXT:
        code = _jax.mlir.refine_polymorphic_shapes(mlir.module_to_bytecode(ir.Module.parse(text)))
    backend, options = get_backend("cpu"), _jax.CompileOptions()
    options.executable_build_options.debug_options.xla_backend_optimization_level = 0
    options.env_option_overrides = [("xla_cpu_use_fusion_emitters", False)]  # Slow to compile.
    program = backend.compile_and_load(code, backend.devices()[:1], options)
    with jax.enable_x64():
        return list(map(np.asarray, program.execute(list(map(jax.device_put, inputs)))))
