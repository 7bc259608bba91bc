"""XLA, on jax's default device."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from tflower.extras import require_jax
from tflower.formats.files import temporary_file
from tflower.ir import Array, Module
from tflower.isolation import isolated

FORMAT = "stablehlo"


def run(module: Module, calls: Sequence[Sequence[Array]]) -> list[list[Array]]:
    require_jax("running on XLA")
    from tflower.formats.mlir import write_mlir

    with temporary_file(partial(write_mlir, module)) as path:
        return isolated("XLA cannot run it", run_file, path, calls)


def run_file(
    path: Path, calls: Sequence[Sequence[Array]], is_portable: bool = False
) -> list[list[Array]]:
    """In this process."""
    import jax
    from jax.interpreters.mlir import ir
    from jaxlib.mlir.dialects import stablehlo

    from tflower.formats.upstream import upstream_context
    from tflower.runtimes.jax_program import Program

    with upstream_context() as context:
        if is_portable:
            program = Program(stablehlo.deserialize_portable_artifact(context, path.read_bytes()))
        else:
            program = Program(ir.Module.parseFile(str(path)))
    with jax.enable_x64(True):
        return [list(map(np.asarray, program(*inputs))) for inputs in calls]
