"""jaxlib's build of MLIR. Call `require_jax` before importing this."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

from jax.interpreters.mlir import ir, make_ir_context

from tflower.errors import Error, quote, shortened
from tflower.formats.mlir import write_mlir
from tflower.ir import Module

_NODE_NAME = re.compile(r'"([^"]+)"[(),\]]')


@contextmanager
def upstream_context() -> Iterator[ir.Context]:
    """A fresh MLIR context, in which a failure is a short Error and nothing is logged."""
    reported: list[str] = []

    def report(diagnostic: ir.Diagnostic) -> bool:
        reported.append(_describe(diagnostic.location, diagnostic.message))
        return True

    context = make_ir_context()
    with context, ir.Location.unknown(), context.attach_diagnostic_handler(report):
        try:
            yield context
        except ir.MLIRError as problem:
            found = [_describe(d.location, d.message) for d in problem.error_diagnostics]
            raise Error([*found, problem.message][0]) from None
        except ValueError as problem:
            raise Error([*reported, shortened(str(problem))][0]) from None


def to_upstream(module: Module) -> ir.Module:
    """In the current context. Read from a file, the locations would hold its temporary path."""
    text = io.BytesIO()
    write_mlir(module, text)
    return ir.Module.parse(text.getvalue())


def _describe(location: ir.Location, message: str) -> str:
    node = _NODE_NAME.search(str(location))
    return (f"node {quote(node[1])}: " if node else "") + shortened(message)
