"""Calibration data on which a measured error says little."""

from collections.abc import Iterator

import numpy as np

from tflower.dialects import func
from tflower.errors import Error, quote
from tflower.ir import Array, Module
from tflower.passes.quantize.nodes import Graph, Role
from tflower.quantization.calibration import Calibration
from tflower.quantization.reporting import names_of_outputs
from tflower.runtimes.entry import entry_for


def doubts_about(calibration: Calibration, graph: Graph) -> Iterator[str]:
    for node in graph.nodes:
        for value in node.values if node.role is Role.INPUT else ():
            extent = calibration.of_all.extent(value)
            if extent and extent.low == extent.high == 0:
                yield f"input {quote(node.name)} is 0 in every sample; give typical values"
    for name, arrays in _float_outputs(calibration, graph.module).items():
        if any(np.isnan(array).any() for array in arrays):
            yield f"the float model gives NaN in output {quote(name)}, which its error leaves out"
        elif _is_blank(arrays):
            yield f"output {quote(name)} is 0 or empty in every sample, so its error says little"


def require_measurable(calibration: Calibration, module: Module) -> None:
    failure = "--max-error cannot be measured"
    called = {call.callee for call in calibration.kept}
    for number, entry in enumerate(map(entry_for, func.entries(module))):
        if number not in called and entry.inputs and entry.outputs:
            raise Error(f"{failure}: there are no samples for signature {quote(str(entry.key))}")
    for name, arrays in _float_outputs(calibration, module).items():
        if _is_blank(arrays):
            raise Error(f"{failure}: output {quote(name)} is 0, NaN or empty in every sample")


def _float_outputs(calibration: Calibration, module: Module) -> dict[str, list[Array]]:
    names = names_of_outputs(module)
    found: dict[str, list[Array]] = {}
    for call, outputs in zip(calibration.kept, calibration.expected, strict=True):
        for place, array in enumerate(outputs):
            if array.dtype.kind == "f":
                found.setdefault(names[call.callee][place], []).append(array)
    return found


def _is_blank(arrays: list[Array]) -> bool:
    return not any(array[np.isfinite(array)].any() for array in arrays)
