"""Gathering the report of a quantized model."""

from collections.abc import Iterator

from tflower.dialects import func
from tflower.ir import Module
from tflower.passes.quantize.nodes import Role
from tflower.quantization.choosing import Trial
from tflower.quantization.distances import Errors, worst
from tflower.quantization.fitting import Fit
from tflower.quantization.noise import signal_to_noise
from tflower.quantization.report import Layer, percent
from tflower.quantization.variants import KEPT_FOR_ERROR, Variant
from tflower.runtimes.entry import entry_for


def layers_of(variant: Variant, fit: Fit | None) -> Iterator[Layer]:
    ratios = signal_to_noise(variant, fit)
    for node in variant.graph.nodes:
        if node in variant.forms and (node.role is Role.OP or node in ratios):
            reason = KEPT_FOR_ERROR if node.number in variant.widened else None
            yield Layer(node.name, node.kind, variant.forms[node], ratios.get(node), reason)
        elif node in variant.reasons and node.is_builtin:
            yield Layer(node.name, node.kind, "float32", None, variant.reasons[node])


def names_of_outputs(module: Module) -> list[list[str]]:
    entries = [entry_for(function) for function in func.entries(module)]
    prefixes = [f"{entry.key}/" if len(entries) > 1 else "" for entry in entries]
    pairs = zip(prefixes, entries, strict=True)
    return [[prefix + name for name in entry.outputs] for prefix, entry in pairs]


def by_name(module: Module, errors: Errors) -> dict[str, float]:
    names = names_of_outputs(module)
    return {names[entry][place]: error for (entry, place), error in sorted(errors.items())}


def remarks_on(fit: Fit, trial: Trial | None, samples: int, measured: int) -> Iterator[str]:
    on = "them" if measured == samples else f"{measured} of them"
    on += ", or on those held out if that is more" * bool(trial)
    yield f"calibrated on {samples:,} sample{'s' * (samples > 1)}; errors are relative RMS on {on}"
    if trial is None:
        yield "methods: min/max alone, since there are too few samples to hold some out"
    elif fit.methods:
        yield f"methods: {', '.join(method.value for method in fit.methods)}"
        before, after = percent(worst(trial.plain_errors)), percent(worst(trial.errors))
        yield f"  on {trial.samples} held out, the error is {after}; with min/max alone, {before}"
    else:
        yield f"methods: min/max alone, since no other won on the {trial.samples} held out"
        yield f"  on those, the error is {percent(worst(trial.errors))}"
