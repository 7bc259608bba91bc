"""Finding a small set of layers that, in higher precision, bring the error under a bound."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from tflower.dialects.tfl.releases import NEWEST
from tflower.dialects.tfl.runtime import needs_release
from tflower.errors import Error
from tflower.passes.quantize.layers import layer_of
from tflower.passes.quantize.nodes import Node, Role
from tflower.quantization.bench import Bench
from tflower.quantization.calibration import Calibration
from tflower.quantization.distances import Errors, overall, worst
from tflower.quantization.fitting import Fit
from tflower.quantization.options import Options
from tflower.quantization.variants import Variant, Variants
from tflower.telling import with_progress

_RANKED_ON = 16
"""Samples."""
_MOST_PARTS = 64
"""Each is tried alone, in a time that grows with the model. So more layers go in runs."""

_Numbers = frozenset[int]
_NONE = _Numbers()


def meet_error(
    usual: Variant,
    fit: Fit,
    calibration: Calibration,
    variants: Variants,
    bench: Bench,
    options: Options,
) -> Variant:
    """In the `usual` variant, no layer is raised."""
    bound = options.max_error
    assert bound is not None

    def build(widened: _Numbers, spared: _Numbers) -> Variant:
        return variants.build(fit.graph, fit, widened, spared)

    @cache
    def errors(widened: _Numbers, spared: _Numbers, count: int | None) -> Errors:
        module, calls = build(widened, spared).module, calibration.kept[:count]
        return calibration.errors(bench.run(module, calls, "the quantized model"))

    if (usual_error := worst(errors(_NONE, _NONE, None))) <= bound:
        return usual
    costs = _costs(_layers(usual))
    layers, spared = _Numbers(costs), _NONE
    widens = options.mode == "weight-only-int4" or (options.integer_only and options.bits == 8)
    if widens and options.bits and (too_new := needs_release(NEWEST, "to mix 8 and 16 bits")):
        raise Error(f"--max-error with --integer-only {too_new}")
    wider = layers if widens else _NONE
    failure = f"no choice of layers meets --max-error {bound:g}"

    def sparing(some: _Numbers, count: int | None = None) -> Errors:
        return errors(wider, some, count)

    def leaves_nothing(some: _Numbers) -> bool:
        return all(map(_only_moves, _layers(build(wider, some))))

    if not options.integer_only:
        weightless = _Numbers(n.number for n in _layers(usual) if not layer_of(n.op))
        spared = _cheapest(layers, weightless, costs, sparing, bound)
    if (error := worst(sparing(spared))) > bound:
        raise Error(f"{failure}: {_at_best(options, error)}")
    if spared and leaves_nothing(spared):
        # With no weights among them, the other ops stay in float too. So one layer must not.
        rests = [rest for n in sorted(spared) if not leaves_nothing(rest := layers - {n})]
        if rests:
            best = min(rests, key=lambda rest: worst(sparing(rest, _RANKED_ON)))
            spared = _fewest(best, costs, sparing, bound)
        if leaves_nothing(spared) or worst(sparing(spared)) > bound:
            without = f"without it, the error is {usual_error:.3g}"
            raise Error(f"{failure}: all of them would have to stay in float; {without}")
    widened = _fewest(wider - spared, costs, lambda some, n: errors(some, spared, n), bound)
    return build(widened, spared)


def _at_best(options: Options, error: float) -> str:
    highest = "16 bits" if options.integer_only else "float"
    inputs, outputs = options.input_type, options.output_type
    edges = f", but {inputs} inputs and {f'{outputs} ' * (outputs != inputs)}outputs"
    edges *= options.has_integer_edges
    return f"with all of them in {highest}{edges}, the error is {error:.3g}"


def _only_moves(node: Node) -> bool:
    takes_one = len(node.uses) == len(node.activations) == 1
    return takes_one and bool(node.scheme and node.scheme.selects)


def _layers(variant: Variant) -> list[Node]:
    """The quantized ops, but for those that hand on what another gave, in that one's precision."""
    return [
        node
        for node in variant.forms
        if node.role is Role.OP
        if not _only_moves(node) or all(x.is_edge for x in variant.graph.sources(node))
    ]


def _costs(layers: Sequence[Node]) -> dict[int, float]:
    """Raising a layer costs its share of the layers, and its share of the weights."""
    constants = ([use.value.constant for use in node.uses] for node in layers)
    sizes = [sum(each.size for each in own if each is not None) for own in constants]
    total = sum(sizes) or 1
    return {n.number: 1 / len(layers) + size / total for n, size in zip(layers, sizes, strict=True)}


def _cheapest(
    layers: _Numbers,
    weightless: _Numbers,
    costs: Mapping[int, float],
    errors: Callable[[_Numbers, int | None], Errors],
    bound: float,
) -> _Numbers:
    """Sums along a residual path help only all together, so ranking them singly misses them."""

    def cost(some: _Numbers) -> float:
        return sum(costs[number] for number in some)

    found = _fewest(layers, costs, errors, bound)
    if not weightless or cost(found) <= cost(weightless):
        return found
    more = _fewest(layers - weightless, costs, lambda x, n: errors(x | weightless, n), bound)
    return min(found, _fewest(weightless | more, costs, errors, bound), key=cost)


def _fewest(
    layers: _Numbers,
    costs: Mapping[int, float],
    errors: Callable[[_Numbers, int | None], Errors],
    bound: float,
) -> _Numbers:
    """`errors` are those with some layers raised. It gives all if even they are not enough."""

    def is_enough(parts: Sequence[_Numbers]) -> bool:
        return worst(errors(_NONE.union(*parts), None)) <= bound

    def worth(part: _Numbers) -> float:
        """An op that is harmless among float ones may not be so among quantized ones."""
        usual, without, alone = (
            min(overall(errors(raised, _RANKED_ON)), 1e9) ** 2
            for raised in (_NONE, part, layers - part)
        )
        return max(alone, usual - without) / sum(costs[number] for number in part)

    if is_enough([]):
        return _NONE
    if not layers or not is_enough([layers]):
        return layers
    length, ordered = math.ceil(len(layers) / _MOST_PARTS), sorted(layers)
    parts = [_Numbers(ordered[start : start + length]) for start in range(0, len(layers), length)]
    worths = {part: worth(part) for part in with_progress(parts, "ranking", len(parts), "layers")}
    parts.sort(key=worths.__getitem__, reverse=True)
    chosen = parts[: bisect_left(range(len(parts)), True, key=lambda n: is_enough(parts[:n]))]
    for part in with_progress(chosen[::-1], "pruning", len(chosen), "layers"):
        if is_enough(others := [each for each in chosen if each is not part]):
            chosen = others
    found = _NONE.union(*chosen)
    has_finer_parts = math.ceil(len(found) / _MOST_PARTS) < length
    return _fewest(found, costs, errors, bound) if has_finer_parts else found
