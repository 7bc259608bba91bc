"""The sections on where size, compute, memory and precision go."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from xml.etree.ElementTree import Element

from tflower.errors import quote_all
from tflower.inspection.page.charts import Bar, bars, columns
from tflower.inspection.page.elements import note, section, table, tag
from tflower.inspection.survey import Call, Row, Survey
from tflower.inspection.wording import counted, in_bytes, plain, rounded, total_of
from tflower.quantization.report import Layer, Report, percent

_MOST_BARS = 10


def size_section(detail: Survey) -> Element:
    charts = _shares(detail.rows, lambda row: row.weight_bytes, in_bytes)
    if not charts:
        return section("size", "Size", note("No op has weights."))
    types = ", ".join(f"{in_bytes(size)} of {plain(t)}" for t, (_, size) in detail.weights.items())
    about = f"The weights take {in_bytes(total_of(detail.weights).size)}: {types}. "
    return section(
        "size", "Size", note(about, "A shared one counts for its first user."), charts[0]
    )


def compute_section(detail: Survey) -> Element:
    charts = _shares(detail.rows, lambda row: row.products.value, rounded)
    about = "Multiply-accumulates of convolutions and matrix products, in one call"
    about += " of each signature." if len(detail.calls) > 1 else "."
    if doubt := next(filter(None, (call.products.doubt for call in detail.calls)), ""):
        about += f" This is not the whole: {doubt}. An op that may run is counted once."
    elif not charts:
        about += " There are none."
    return section("compute", "Compute", note(about), *charts)


def _shares(
    rows: Sequence[Row], amount: Callable[[Row], int], spell: Callable[[int], str]
) -> list[Element]:
    """By kind and by op, side by side. Nothing if the total is 0."""
    rows = sorted(filter(amount, rows), key=amount, reverse=True)
    if not (whole := sum(map(amount, rows))):
        return []

    def bar(label: str, value: int, row: int | None = None) -> Bar:
        share = f"{value / whole:.0%}" if 100 * value >= whole else "<1%"
        return Bar(label, value, f"{spell(value)} · {share}", row)

    by_kind: Counter[str] = Counter()
    for row in rows:
        by_kind[row.kind] += amount(row)
    kinds = [bar(plain(kind), value) for kind, value in by_kind.most_common()]
    if len(kinds) > _MOST_BARS:
        rest = [value for _, value in by_kind.most_common()[_MOST_BARS - 1 :]]
        kinds[_MOST_BARS - 1 :] = [bar(counted(len(rest), "other kind"), sum(rest))]
    ops = [bar(plain(row.name or row.kind), amount(row), row.number) for row in rows[:_MOST_BARS]]
    largest = f"The largest {len(ops)} of {len(rows):,} ops" if len(rows) > len(ops) else "By op"
    return [tag("div", bars("By kind of op", kinds), bars(largest, ops), class_="pair")]


def memory_section(detail: Survey, basis: str) -> Element:
    about = " ".join(["The tensors that are live while each op runs", basis]).strip()
    charts = [part for call in detail.calls for part in _course(call, len(detail.calls) > 1)]
    return section("memory", "Activation memory", note(f"{about}. Weights are left out."), *charts)


def _course(call: Call, is_named: bool) -> Iterator[Element]:
    keys = quote_all(entry.key for entry in call.entries if entry.key is not None)
    if call.course and call.peak.value:
        steps = [
            Bar(f"{plain(row.kind)} {plain(row.name)}", size, in_bytes(size), row.number)
            for row, size in call.course
        ]
        sizes = [size for _, size in call.course]
        title = f"Over the run of {keys}" if is_named else "Over the run"
        ticks = in_bytes(max(sizes)), in_bytes(max(sizes) // 2), "0"
        yield columns(title, steps, sizes.index(max(sizes)), ticks)
    if call.peak.doubt:
        yield note(
            "It is not known: " if call.peak.is_unknown else "It may be more: ",
            call.peak.doubt,
            ".",
        )


def quantization_section(report: Report, detail: Survey) -> Element:
    before, after = in_bytes(report.size_before), in_bytes(report.size_after)
    errors = [(plain(name), percent(error)) for name, error in report.errors.items()]
    kept: dict[tuple[str, str], list[str]] = {}
    for layer in report.layers:
        if layer.reason:
            kept.setdefault((layer.precision, layer.reason), []).append(layer.name)
    spared = [(quote_all(dict.fromkeys(names)), *key) for key, names in kept.items()]
    return section(
        "quantization",
        "Quantization",
        note(
            f"With {report.mode}, the file went from {before} to {after}. A layer's error is the "
            "noise that it adds, as a share of its signal (RMS), and not what reaches the output."
        ),
        *(tag("p", warning, class_="warning") for warning in report.warnings),
        *_noise(report.layers, detail.rows),
        table(("Output", "Relative error on the samples"), errors) if errors else None,
        table(("Layers", "Kept in", "Because"), spared) if spared else None,
    )


def _noise(layers: Sequence[Layer], rows: Sequence[Row]) -> Iterator[Element]:
    by_name = {(row.sources[-1][0], row.kind): row for row in reversed(rows) if row.sources}
    steps = []
    for layer in layers:
        if layer.snr is not None and math.isfinite(layer.snr):
            error, row = 10 ** (-layer.snr / 20), by_name.get((layer.name, layer.kind))
            label, number = (row.name, row.number) if row else (layer.name, None)
            steps.append(Bar(plain(label), error, f"{percent(error)} · {layer.snr:.1f} dB", number))
    if steps:
        worst = sorted(steps, key=lambda step: -step.value)
        ticks = percent(worst[0].value), percent(worst[0].value / 2), "0"
        yield tag(
            "div",
            columns("Error by layer", steps, steps.index(worst[0]), ticks),
            bars("The noisiest layers", worst[:_MOST_BARS]),
            class_="pair",
        )
