"""StableHLO's portable artifacts: bytecode of a stated version, which later releases can read."""

import re
import subprocess
import sys
from pathlib import Path
from typing import BinaryIO

from tflower.errors import Error, shortened
from tflower.extras import require_jax
from tflower.formats.mlir import parse_model
from tflower.ir import Module
from tflower.ir.locations import Source

# The first with `tan`, and so the oldest that holds all that we write. It is fixed, so that the
# file does not depend on which jaxlib wrote it.
_TARGET_VERSION = "1.4.0"
_HEADER = re.compile(rb"ML\xefR.StableHLO_v(\d+\.\d+\.\d+)\0", re.DOTALL)
_LONGEST_HEADER = 64
_TO_TEXT = """
import sys
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir.dialects import stablehlo

module = stablehlo.deserialize_portable_artifact(make_ir_context(), sys.stdin.buffer.read())
module.operation.print(
    file=sys.stdout.buffer, binary=True, print_generic_op_form=True, enable_debug_info=True
)
"""


def write_portable(module: Module, file: BinaryIO) -> None:
    require_jax("writing a .mlirbc file")
    from jaxlib.mlir.dialects import stablehlo

    from tflower.formats.upstream import to_upstream, upstream_context

    with upstream_context(f"it cannot be written as StableHLO {_TARGET_VERSION}"):
        file.write(stablehlo.serialize_portable_artifact(to_upstream(module), _TARGET_VERSION))


def read_portable(path: Path) -> Module:
    require_jax("reading a .mlirbc file")
    return parse_model(Source(str(path), _text_of(path)))


def _text_of(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        _check_version(file.read(_LONGEST_HEADER))
        file.seek(0)
        # MLIR's reader aborts on some damaged files, so it gets a process of its own.
        done = subprocess.run(
            [sys.executable, "-P", "-c", _TO_TEXT], stdin=file, capture_output=True
        )
    if done.returncode:
        reported = re.search(r"error: (.+)", done.stderr.decode(errors="replace"))
        cause = f": {shortened(reported[1])}" if reported else ""
        raise Error(f"it is damaged, and jaxlib cannot read it{cause}")
    return done.stdout.decode(errors="replace")


def _check_version(start: bytes) -> None:
    from jaxlib.mlir.dialects import stablehlo

    header = _HEADER.match(start)
    if not header:
        raise Error("it is not a portable artifact of StableHLO")
    version, current = header[1].decode(), stablehlo.get_current_version()
    if [*map(int, version.split("."))] > [*map(int, current.split("."))]:
        raise Error(f"it is StableHLO {version}, and this jax reads up to {current}; upgrade jax")
