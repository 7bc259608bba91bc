"""From a float module to a quantized one, and its report."""

from collections.abc import Iterator
from contextlib import contextmanager

from tflower import pipelines
from tflower.errors import Error, quote
from tflower.ir import Module
from tflower.isolation import Worker
from tflower.passes.quantize.bounds import Bounds
from tflower.passes.quantize.expanding import expand_weights
from tflower.passes.quantize.nodes import Graph, Role
from tflower.passes.quantize.preparing import prepare_for_integers
from tflower.quantization.bench import Bench
from tflower.quantization.calibration import calibrate
from tflower.quantization.choosing import choose
from tflower.quantization.distances import errors_of, worst
from tflower.quantization.fitting import Method
from tflower.quantization.options import Options
from tflower.quantization.report import Report
from tflower.quantization.samples import Samples, callees_of
from tflower.quantization.variants import Variant, Variants
from tflower.rewrite import run_passes


@contextmanager
def bench_for(options: Options) -> Iterator[Bench | None]:
    """LiteRT can start while the model is read."""
    if options.calibration is None:
        yield None
    else:
        with Worker() as worker:
            yield Bench(worker)


def quantize(module: Module, options: Options, bench: Bench | None) -> tuple[Module, Report]:
    expand_weights(module)
    if options.bits:
        prepare_for_integers(module, options.bits)
    graph = Graph(module)
    variants = Variants(graph, options)
    error = None
    if bench is None:
        if options.bits and not any(node.role is Role.TRAINED for node in graph.nodes):
            raise Error(f"--quantize {options.mode} needs --calibration: training left no ranges")
        variant = variants.build(graph, Bounds(graph))
    else:
        calibration = calibrate(
            graph, Samples(options.calibration, callees_of(module), print), bench
        )
        offered = [Method.BIAS, Method.ROUNDING]
        fit = choose(graph, calibration, variants, bench, offered).fit
        variant = variants.build(fit.graph, fit)
        expected = bench.run(module, calibration.kept, "the model")
        got = bench.run(variant.module, calibration.kept, "the quantized model")
        error = worst(errors_of(calibration.kept, expected, got))
    _require_what_was_asked(variant, options)
    run_passes(variant.module, pipelines.FINISH)
    floats = [(n.name, n.kind, why) for n, why in variant.reasons.items() if n.role is Role.OP]
    return variant.module, Report(error, floats)


def _require_what_was_asked(variant: Variant, options: Options) -> None:
    for node, reason in variant.reasons.items():
        if node.is_edge and options.bits:
            raise Error(f"{node.kind} {quote(node.name)} cannot be {options.io_type}: {reason}")
        if options.integer_only and node.role is Role.OP:
            raise Error(f"--integer-only: {node.kind} {quote(node.name)} stays in float: {reason}")
