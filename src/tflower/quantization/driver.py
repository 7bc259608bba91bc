"""From a float module to a quantized one, and its report."""

import math

from tflower import pipelines
from tflower.dialects.tfl.runtime import restricted_to
from tflower.errors import Error, quote
from tflower.formats.tflite.precision import forget_precision
from tflower.formats.tflite.writer import size_of_tflite
from tflower.ir import Module
from tflower.passes.quantize.bounds import Bounds
from tflower.passes.quantize.expanding import expand_weights
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import Graph, Role
from tflower.passes.quantize.preparing import prepare_for_integers
from tflower.passes.quantize.trained import settle_trained_ranges
from tflower.quantization.bench import Bench
from tflower.quantization.calibration import calibrate
from tflower.quantization.choosing import choose
from tflower.quantization.distances import errors_of, greatest
from tflower.quantization.doubts import doubts_about, require_measurable
from tflower.quantization.fitting import Fit
from tflower.quantization.options import Options
from tflower.quantization.report import ALARMING_ERROR, Report
from tflower.quantization.reporting import by_name, layers_of, remarks_on
from tflower.quantization.samples import Samples, callees_of
from tflower.quantization.search import meet_error
from tflower.quantization.variants import Variant, Variants, edge_type
from tflower.quantization.wiping import wiped_out
from tflower.rewrite import run_passes
from tflower.telling import warn

_LISTED = 8


def quantize(module: Module, options: Options, bench: Bench | None) -> tuple[Module, Report]:
    size_before = size_of_tflite(module)
    forget_precision(module)
    if options.bits:
        settle_trained_ranges(module, options.bits)
    if expand_weights(module):
        with restricted_to(None):  # A target may hold ids in floats, which must not be rounded.
            run_passes(module, pipelines.REOPTIMIZE)
    if options.bits:
        prepare_for_integers(module, options.bits, options.integer_only)
    graph = Graph(module)
    variants = Variants(graph, options)
    knowledge: Knowledge
    if bench is None:
        if options.bits and not any(node.role is Role.TRAINED for node in graph.nodes):
            raise Error(f"--quantize {options.mode} needs --calibration: training left no ranges")
        knowledge, fit, errors, doubts = Bounds(graph), None, {}, []
        variant = variants.build(graph, knowledge)
        _require_what_was_asked(variant, options)
        remarks = ["the error of the outputs is not measured; for that, give --calibration"]
    else:
        samples = Samples(options.calibration, callees_of(module), warn)
        calibration = calibrate(graph, samples, bench)
        doubts = list(doubts_about(calibration, graph))
        if options.max_error is not None:
            require_measurable(calibration, module)
        trial = choose(graph, calibration, variants, bench, options.bits)
        if trial and options.max_error is not None:
            fit = trial.fit  # So that the bound is met on samples that it has not seen, too.
        else:
            fit = Fit(graph, calibration.of_all).using(trial.fit.methods if trial else ())
        knowledge, variant = fit, variants.build(fit.graph, fit)
        _require_what_was_asked(variant, options)
        if options.max_error is not None:
            variant = meet_error(variant, fit, calibration, variants, bench, options)
            _require_what_was_asked(variant, options)
        got = bench.run(variant.module, calibration.kept, "the quantized model")
        if trial and fit is not trial.fit:  # It has seen them all, so the trial must tell.
            fitted = errors_of(calibration.kept, calibration.expected, got)
            measured = greatest([fitted, trial.errors])
        else:
            measured = calibration.errors(got)
        errors = by_name(module, measured)
        remarks = list(remarks_on(fit, trial, calibration.count_of_samples, len(got)))
    warnings = [*doubts, *wiped_out(variant, knowledge, options), *_alarms(errors, options)]
    warnings += ["nothing could be quantized"] * (not variant.forms and not options.keep_float)
    for warning in warnings:
        warn(f"warning: {warning}")
    layers = list(layers_of(variant, fit))
    run_passes(variant.module, pipelines.FINISH_AND_SCHEDULE)
    sizes = size_before, size_of_tflite(variant.module)
    return variant.module, Report(options.mode, *sizes, errors, layers, warnings, remarks)


def _require_what_was_asked(variant: Variant, options: Options) -> None:
    floats = [(node, why) for node, why in variant.reasons.items() if node.is_builtin]
    if options.integer_only and floats:
        lines = [f"  {node.kind} {quote(node.name)}: {why}" for node, why in floats[:_LISTED]]
        lines += [f"  and {len(floats) - _LISTED} more"] * (len(floats) > _LISTED)
        raise Error("\n".join(["--integer-only cannot be met; these would stay in float:", *lines]))
    for node, reason in variant.reasons.items():
        if (wanted := edge_type(node, options)) not in (None, "float32"):
            raise Error(f"{node.kind} {quote(node.name)} cannot be {wanted}: {reason}")


def _alarms(errors: dict[str, float], options: Options) -> list[str]:
    return [
        f"output {quote(name)} is {_how_wrong(error)}. "
        "--max-error finds the layers that need more precision."
        for name, error in errors.items()
        if error > ALARMING_ERROR and options.max_error is None
    ]


def _how_wrong(error: float) -> str:
    if math.isinf(error):
        return "NaN or infinite where the float model's is not"
    return f"far from the float model's, by {error:.0%}"
