"""Our own interpreter, which runs any dialect on numpy."""

from collections.abc import Sequence

from tflower.dialects import func
from tflower.interpreter import Interpreter
from tflower.ir import Array, Module

FORMAT = None


def run(module: Module, calls: Sequence[Sequence[Array]]) -> list[list[Array]]:
    interpreter = Interpreter(module)
    return [interpreter.call(func.entries(module)[0], inputs) for inputs in calls]
