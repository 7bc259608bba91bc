"""Our own interpreter, which runs any dialect on numpy."""

from collections.abc import Sequence

from tflower.interpreter import Interpreter
from tflower.ir import Array, Module
from tflower.runtimes.entry import Entry

FORMAT = None


def run(module: Module, entry: Entry, calls: Sequence[Sequence[Array]]) -> list[list[Array]]:
    interpreter = Interpreter(module)
    return [interpreter.call(entry.function(module), inputs) for inputs in calls]
