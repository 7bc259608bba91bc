"""Our own interpreter, which runs any dialect on numpy."""

from collections.abc import Sequence

from tflower.dialects import func
from tflower.interpreter import Interpreter
from tflower.ir import Array, Module
from tflower.ir.types import UNTYPED

FORMAT = None


def run(module: Module, calls: Sequence[Sequence[Array]]) -> list[list[Array]]:
    _refuse_opaque_types(module)
    interpreter = Interpreter(module)
    return [interpreter.call(func.entries(module)[0], inputs) for inputs in calls]


def _refuse_opaque_types(module: Module) -> None:
    """Kernels would compute with a quantized tensor's stored integers, and ignore its scale."""
    for op in module.body.walk():
        for element in (value.element for value in (*op.operands, *op.results)):
            if element.is_opaque and element is not UNTYPED:
                kind = "quantized tensors" if element.name.startswith("!quant") else element.name
                raise op.location.error(f"the reference interpreter cannot compute with {kind}")
