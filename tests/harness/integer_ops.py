"""Small `tfl` graphs in integers, with each range just what one input gives.

No method of calibration takes part, so what remains is the error of the kernels.
"""

import numpy as np

from tests.harness.building import body_of, build
from tests.harness.quantizing import real, stored
from tests.harness.running import LiteRT, examples_of, interpret, to_bytes
from tflower import pipelines
from tflower.dialects import tfl
from tflower.dialects.tfl.schemes import Range
from tflower.interpreter import Interpreter
from tflower.passes.quantize.integers import to_integers
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import Graph, Role
from tflower.passes.quantize.preparing import prepare_for_integers
from tflower.rewrite import run_passes


class _Extents(Knowledge, Interpreter):
    def __init__(self, module, inputs):
        super().__init__(module)
        self.seen = {}
        self.run_region(body_of(module), inputs)

    def run_region(self, region, arguments=()):
        results = super().run_region(region, arguments)
        for value in (*region.arguments, *(result for op in region for result in op.results)):
            self.seen.setdefault(value, []).append(np.ravel(self.values[value]))
        return results

    def extent(self, value):
        values = np.concatenate(self.seen[value])
        return (
            Range(float(values.min(initial=np.inf)), float(values.max(initial=-np.inf)))
            if values.size
            else Range(0, 0)
        )


class InIntegers(LiteRT):
    """Its inputs and outputs are quantized too. `floats` says why ops are not, by their kinds."""

    def __init__(self, body, *inputs, bits, all_of_it=True, dialect=tfl.DIALECT):
        self.inputs = examples_of(inputs)
        self.source = build(body, *inputs, dialect=dialect)
        module = self.source.clone()
        run_passes(module, pipelines.FINISH if dialect is tfl.DIALECT else pipelines.TO_TFLITE)
        prepare_for_integers(module, bits, all_of_it)
        graph, extents = Graph(module), _Extents(module, self.inputs)
        self.module, precision, _ = to_integers(
            graph, dict.fromkeys(graph.nodes, bits), extents, {}, all_of_it
        )
        self.floats = {n.kind: why for n, why in precision.reasons.items() if n.role is Role.OP}
        run_passes(self.module, pipelines.FINISH)
        self.module.verify()
        super().__init__(to_bytes(self.module))

    def steps_off(self, *inputs):
        """The worst error on either kind of kernels, in steps of its output.

        It is against the float graph on the rounded inputs, clipped to what the output holds.
        """
        return max(
            steps
            for interpreter in self.interpreters
            for steps in self._errors(interpreter.get_signature_runner(), inputs or self.inputs)
        )

    def _errors(self, runner, inputs):
        taken, given = runner.get_input_details(), runner.get_output_details()
        fed = {f"in{i}": stored(x, taken[f"in{i}"]) for i, x in enumerate(inputs)}
        got = runner(**fed)
        expected = interpret(
            self.source, *(np.asarray(real(x, taken[name])) for name, x in fed.items())
        )
        for place, wanted in enumerate(expected):
            result, wanted = got[f"out{place}"], stored(wanted, given[f"out{place}"])
            assert result.shape == wanted.shape
            yield abs(result.astype(float) - wanted).max(initial=0)
