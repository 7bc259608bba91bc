"""StableHLO's portable artifacts: bytecode of a stated version, which later releases can read."""

import re
from pathlib import Path
from typing import BinaryIO

from tflower.errors import Error
from tflower.extras import require_jax
from tflower.formats.mlir import parse_model
from tflower.ir import Module
from tflower.ir.locations import Source
from tflower.isolation import isolated

# The first with `tan`, and so the oldest that holds all that we write. It is fixed, so that the
# file does not depend on which jaxlib wrote it.
_TARGET_VERSION = "1.4.0"
_HEADER = re.compile(rb"ML\xefR.StableHLO_v(\d+\.\d+\.\d+)\0", re.DOTALL)
_LONGEST_HEADER = 64
_WITHOUT_CHLO = "builtin.module(func.func(chlo-legalize-to-stablehlo))"


def write_portable(module: Module, file: BinaryIO) -> None:
    require_jax("writing a .mlirbc file")
    from jaxlib.mlir.dialects import stablehlo
    from jaxlib.mlir.passmanager import PassManager

    from tflower.formats.upstream import to_upstream, upstream_context

    try:
        with upstream_context():
            upstream = to_upstream(module)
            if any(op.definition.name.startswith("chlo.") for op in module.body.walk()):
                stablehlo.register_stablehlo_passes()
                PassManager.parse(_WITHOUT_CHLO).run(upstream.operation)
            content = stablehlo.serialize_portable_artifact(upstream, _TARGET_VERSION)
    except Error as problem:
        raise Error(f"it cannot be written as StableHLO {_TARGET_VERSION}: {problem}") from None
    file.write(content)


def read_portable(path: Path) -> Module:
    require_jax("reading a .mlirbc file")
    with path.open("rb") as file:
        _check_version(file.read(_LONGEST_HEADER))
    # MLIR's reader aborts on some damaged files.
    return parse_model(Source(str(path), isolated("jaxlib cannot read it", _text_of, path)))


def _text_of(path: Path) -> str:
    from jaxlib.mlir.dialects import stablehlo

    from tflower.formats.upstream import upstream_context

    with upstream_context() as context:
        module = stablehlo.deserialize_portable_artifact(context, path.read_bytes())
        text: str = module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
    return text


def _check_version(start: bytes) -> None:
    from jaxlib.mlir.dialects import stablehlo

    header = _HEADER.match(start)
    if not header:
        raise Error("it is not a portable artifact of StableHLO")
    version, current = header[1].decode(), stablehlo.get_current_version()
    if [*map(int, version.split("."))] > [*map(int, current.split("."))]:
        raise Error(f"it is StableHLO {version}, and this jax reads up to {current}; upgrade jax")
