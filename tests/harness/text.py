"""IR from MLIR text."""

import numpy as np

from tests.harness.building import DYNAMIC_SIZE, random
from tests.harness.comparing import assert_close
from tflower import Error
from tflower.dialects import func, tfl
from tflower.formats.mlir import parse_module
from tflower.interpreter import Interpreter
from tflower.ir.locations import Source

_MOST_STEPS = 2000
_MOST_ELEMENTS = 1 << 22


def parse(text, verify=True):
    module = parse_module(Source("test.mlir", text))
    if verify:
        module.verify(refine=True)
    return module


class _Bounded(Interpreter):
    """A loop on random inputs may never end."""

    steps = 0

    def run_region(self, region, arguments=()):
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise Error("it runs too long")
        return super().run_region(region, arguments)

    def run_op(self, op):
        """A trained range has no kernel of its own. Its floats are kept as they are rounded."""
        if op.definition is tfl.quantize:
            self.values[op.result] = _rounded(self.values[op.operands[0]], op.result.element)
        elif op.definition is tfl.dequantize and op.operands[0].defined_by(tfl.quantize):
            self.values[op.result] = self.values[op.operands[0]]
        else:
            super().run_op(op)


def _rounded(x, element):
    given, limits = element.quantization, np.iinfo(element.dtype)
    shape = [-1 if (axis, 1) in given.blocks else 1 for axis in range(x.ndim)]
    steps, zeros = np.reshape(given.scales, shape), np.reshape(given.zero_points, shape)
    levels = np.clip(np.rint(x / steps) + zeros, *given.storage_range or (limits.min, limits.max))
    return ((levels - zeros) * steps).astype(np.float32)


def _draws(arguments):
    """Inputs to try. Which sizes and integers a function accepts is not known."""
    for size, unranked, high in ((DYNAMIC_SIZE, (2, 3), 3), (1, (), 2), (2, (2, 2, 2, 2), 1)):
        shapes = [
            unranked if v.shape is None else [size if n is None else n for n in v.type.shape]
            for v in arguments
        ]
        if all(np.prod(shape, dtype=float) <= _MOST_ELEMENTS for shape in shapes):
            yield [
                random(*shape, dtype=value.element.dtype, high=high)
                for value, shape in zip(arguments, shapes, strict=True)
            ]


def compare_functions(before, after):
    """Assert that each function gives the same values in both. Returns how many could be run."""
    compared, changed = 0, func.functions(after)
    for name, function in func.functions(before).items():
        arguments = function.regions[0].arguments
        values = arguments + [result for op in function.walk() for result in op.results]
        if name not in changed or any(value.element.is_opaque for value in values):
            continue
        if [v.type for v in arguments] != [v.type for v in changed[name].regions[0].arguments]:
            continue  # It is specialised for its callers, which are compared.
        if not all(value.element.is_number for value in arguments):
            continue
        ran = False
        for inputs in _draws(arguments):
            try:
                expected = _Bounded(before).call(function, inputs)
                again = _Bounded(before).call(function, inputs)
            except Error:
                continue
            if any(str(a) != str(b) for a, b in zip(expected, again, strict=True)):
                break  # It is random.
            got = _Bounded(after).call(changed[name], inputs)
            for result, wanted in zip(got, expected, strict=True):
                assert_close(result, wanted, f"in @{name}")
            ran = True
        compared += ran
    return compared
