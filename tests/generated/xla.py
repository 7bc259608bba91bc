"""Upstream's refinement and XLA, without the tracing and the fresh contexts that `to_jax` has."""

import jax
import numpy as np
from jax.extend.backend import get_backend, get_compile_options
from jax.extend.mlir import refine_polymorphic_shapes
from jax.interpreters.mlir import ir, make_ir_context, module_to_bytecode
from jaxlib.mlir.dialects import stablehlo
from jaxlib.mlir.passmanager import PassManager

stablehlo.register_stablehlo_passes()
_CONTEXT = make_ir_context()


def run_on_xla(text, calls):
    compiled = {}
    for call in calls:
        shapes = tuple(array.shape for array in call.values())
        if shapes not in compiled:
            compiled[shapes] = _compile(text, shapes)
        with jax.enable_x64(True):
            results = compiled[shapes].execute(list(map(jax.device_put, call.values())))
        yield list(map(np.asarray, results))


def _compile(text, shapes):
    with _CONTEXT, ir.Location.unknown():
        module = ir.Module.parse(text)
        declared = list(ir.SymbolTable(module.operation)["main"].type.inputs)
        pairs = zip(shapes, declared, strict=True)
        static = [ir.RankedTensorType.get(shape, tensor.element_type) for shape, tensor in pairs]
        if static != declared:
            refine = f"stablehlo-refine-arguments{{types='{','.join(map(str, static))}'}}"
            PassManager.parse(f"builtin.module({refine})").run(module.operation)
        code = refine_polymorphic_shapes(module_to_bytecode(module))
    backend = get_backend()
    return backend.compile_and_load(code, backend.devices()[:1], get_compile_options(1, 1))
