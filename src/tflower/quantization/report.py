"""What quantization did to a model, and that as text."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tflower.errors import quote, quote_all

ALARMING_ERROR = 0.25
_WORST_LAYERS = 5


@dataclass(frozen=True)
class Layer:
    """`snr` is in decibels. `reason` says why it has more precision than the mode gives."""

    name: str
    kind: str
    precision: str
    snr: float | None
    reason: str | None


@dataclass(frozen=True)
class Report:
    """Sizes are in bytes. `errors` are relative, by output, and empty without calibration."""

    mode: str
    size_before: int
    size_after: int
    errors: Mapping[str, float]
    layers: Sequence[Layer]
    warnings: Sequence[str]
    _remarks: Sequence[str] = field(default=(), repr=False, compare=False)

    def __str__(self) -> str:
        share = self.size_after / self.size_before
        lines = [f"{self.mode}: {self.size_before:,} -> {self.size_after:,} bytes ({share:.0%})"]
        return "\n".join([*lines, *self._errors(), *self._noisiest(), *self._exceptions()])

    def _errors(self) -> Iterator[str]:
        for name, error in self.errors.items():
            yield f"error of output {quote(name)}: {percent(error)}"
        yield from self._remarks

    def _noisiest(self) -> Iterator[str]:
        ranked = sorted((x.snr, x.kind, x.name) for x in self.layers if x.snr is not None)
        if worst := ranked[:_WORST_LAYERS]:
            yield "noisiest layers, by signal-to-noise ratio:"
            width = max(len(kind) for _, kind, _ in worst)
            yield from (
                f"  {snr:5.1f} dB  {kind:{width}}  {quote(name)}" for snr, kind, name in worst
            )

    def _exceptions(self) -> Iterator[str]:
        groups: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for layer in self.layers:
            if layer.reason:
                groups[layer.precision, layer.reason, layer.kind].append(layer.name)
        heading = None
        for (precision, reason, kind), names in sorted(groups.items()):
            if heading != (heading := f"in {precision}: {reason}"):
                yield heading
            yield f"  {len(names)} {kind}: {quote_all(dict.fromkeys(names))}"
        if not any(layer.precision == "float32" for layer in self.layers):
            yield (
                "nothing is left in float"
                if self.mode.startswith("int")
                else "every layer's weights are quantized"
            )


def percent(share: float) -> str:
    if math.isinf(share):
        return "not finite"
    return f"{100 * share:.3g}%" if share < 9 else f"{100 * share:,.0f}%"
