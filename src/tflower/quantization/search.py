"""Finding a small set of layers that, in higher precision, bring the error under a bound."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

from tflower.errors import Error
from tflower.passes.quantize.nodes import Role
from tflower.quantization.bench import Bench
from tflower.quantization.calibration import Calibration
from tflower.quantization.distances import Errors, errors_of, overall, worst
from tflower.quantization.fitting import Fit
from tflower.quantization.options import Options
from tflower.quantization.progress import with_progress
from tflower.quantization.variants import Variant, Variants

_RANKED_ON = 16
"""Samples."""
_MOST_PARTS = 64
"""Each is tried alone, in a time that grows with the model. So more layers go in runs."""

_Numbers = frozenset[int]


def meet_error(
    fit: Fit, calibration: Calibration, variants: Variants, bench: Bench, options: Options
) -> Variant:
    bound = options.max_error
    assert bound is not None

    @cache
    def errors(widened: _Numbers, spared: _Numbers, count: int | None = None) -> Errors:
        calls, expected = calibration.kept[:count], calibration.expected[:count]
        module = variants.build(fit.graph, fit, widened, spared).module
        return errors_of(calls, expected, bench.run(module, calls, "the quantized model"))

    widened = spared = _Numbers()
    layers = _layers(variants.build(fit.graph, fit))
    widens = options.mode == "weight-only-int4" or (options.integer_only and options.bits == 8)
    if widens and worst(errors(widened, spared)) > bound:
        found = _fewest(layers, lambda some, count: errors(some, _Numbers(), count), bound)
        widened = _Numbers(layers) if found is None else found
    if not options.integer_only and worst(errors(widened, spared)) > bound:
        found = _fewest(layers, lambda some, count: errors(widened, some, count), bound)
        spared = _Numbers(layers) if found is None else found
    failure = f"no choice of layers meets --max-error {bound:g}"
    if (error := worst(errors(widened, spared))) > bound:
        highest = "16 bits" if options.integer_only else "float"
        raise Error(f"{failure}: with all of them in {highest}, the error is {error:.3g}")
    variant = variants.build(fit.graph, fit, widened, spared)
    if spared and not _layers(variant):
        error = worst(errors(_Numbers(), _Numbers()))
        raise Error(f"{failure}: all would stay in float; with none, the error is {error:.3g}")
    return variant


def _layers(variant: Variant) -> list[int]:
    """The quantized ops, but for those that only hand one tensor on."""
    return [
        node.number
        for node in variant.forms
        if node.role is Role.OP
        and not (node.scheme and node.scheme.selects and variant.types and len(node.uses) == 1)
    ]


def _fewest(
    layers: Sequence[int], errors: Callable[[_Numbers, int | None], Errors], bound: float
) -> _Numbers | None:
    """`errors` are those with some layers raised. None of the result can be left out."""
    everything = _Numbers(layers)

    def is_enough(parts: Sequence[_Numbers]) -> bool:
        return worst(errors(_Numbers().union(*parts), None)) <= bound

    def harm(part: _Numbers) -> float:
        """An op that is harmless among float ones may not be so among quantized ones."""
        usual, without, alone = (
            min(overall(errors(raised, _RANKED_ON)), 1e9) ** 2
            for raised in (_Numbers(), part, everything - part)
        )
        return max(alone, usual - without)

    if not layers or not is_enough([everything]):
        return None
    length = math.ceil(len(layers) / _MOST_PARTS)
    parts = [_Numbers(layers[start : start + length]) for start in range(0, len(layers), length)]
    harms = {part: harm(part) for part in with_progress(parts, "ranking", len(parts), "layers")}
    parts.sort(key=harms.__getitem__, reverse=True)
    chosen = parts[: bisect_left(range(len(parts)), True, key=lambda n: is_enough(parts[:n]))]
    for part in with_progress(chosen[::-1], "pruning", len(chosen), "layers"):
        if is_enough(others := [each for each in chosen if each is not part]):
            chosen = others
    return _Numbers().union(*chosen)
