"""Handing a module to jaxlib's build of MLIR. Call `require_jax` before importing this."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jax.interpreters.mlir import ir, make_ir_context

from tflower.errors import Error, quote, shortened
from tflower.formats.mlir import write_mlir
from tflower.ir import Module


@contextmanager
def upstream_context(failure: str) -> Iterator[None]:
    """A fresh MLIR context, in which a diagnostic becomes an Error that starts with `failure`."""
    reported: list[str] = []

    def report(diagnostic: ir.Diagnostic) -> bool:
        reported.append(_describe(diagnostic.location, diagnostic.message))
        return True

    context = make_ir_context()
    with context, ir.Location.unknown(), context.attach_diagnostic_handler(report):
        try:
            yield
        except ir.MLIRError as problem:
            found = [_describe(d.location, d.message) for d in problem.error_diagnostics]
            raise Error(f"{failure}: {[*found, problem.message][0]}") from None
        except ValueError as problem:
            raise Error(f"{failure}: {[*reported, shortened(str(problem))][0]}") from None


def to_upstream(module: Module) -> ir.Module:
    """In the current context. The text, which is twice the weights, goes through a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mlir")
        try:
            with path.open("wb") as file:
                write_mlir(module, file)
        except OSError as problem:
            raise Error(f"cannot write a temporary file in {folder}: {problem.strerror}") from None
        return ir.Module.parseFile(str(path))


def _describe(location: ir.Location, message: str) -> str:
    node = re.search(r'"([^"]+)"(?!:\d)[(),\]]', str(location))
    return (f"node {quote(node[1])}: " if node else "") + shortened(message)
