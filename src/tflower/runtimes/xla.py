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
        return isolated("XLA cannot run it", _run_here, path, calls)


def _run_here(path: Path, calls: Sequence[Sequence[Array]]) -> list[list[Array]]:
    import jax
    from jax.interpreters.mlir import ir

    from tflower.formats.upstream import upstream_context
    from tflower.runtimes.jax_program import Program

    with upstream_context():
        program = Program(ir.Module.parseFile(str(path)))
    with jax.enable_x64(True):
        return [list(map(np.asarray, program(*inputs))) for inputs in calls]
