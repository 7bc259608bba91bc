"""The top of the page: the main figures, the signatures, and whether the model converts."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from tflower.errors import quote_all
from tflower.inspection import wording
from tflower.inspection.findings import Findings
from tflower.inspection.page.elements import note, section, table, tag
from tflower.inspection.wording import counted, in_bytes, plain, rounded

_MOST_NODES = 5


def _tile(label: str, value: str, remark: str = "") -> Element:
    return tag("div", tag("dt", label), tag("dd", value), tag("dd", remark, class_="note"))


def tiles(findings: Findings) -> Element:
    return tag("dl", *_tiles(findings), class_="tiles")


def _tiles(findings: Findings) -> Iterator[Element]:
    if findings.ops is not None:
        yield _tile("Ops", f"{sum(findings.ops.values()):,}", counted(len(findings.ops), "kind"))
    if findings.weights is not None:
        count, size = wording.total_of(findings.weights)
        yield _tile("Weights", in_bytes(size), counted(count, "value"))
    if groups := [signature for _, signature in wording.alike(findings.signatures)]:
        batch = "for a batch of 1" * any(signature.is_batch_assumed for signature in groups)
        most = "in the costliest signature" * (len(groups) > 1)
        for label, figures, spell, basis in (
            ("Multiply-accumulates", [each.products for each in groups], rounded, ""),
            (
                "Peak activations",
                [each.peak for each in groups],
                in_bytes,
                wording.memory_basis(findings),
            ),
        ):
            figure = max(figures)._replace(doubt=max(each.doubt for each in figures))
            remarks = [figure.doubt] if figure.is_unknown else filter(None, (batch, most, basis))
            yield _tile(label, wording.bounded(figure, spell), ", ".join(remarks))
    if findings.oldest_runtime:
        remark = wording.memory_basis(findings) or "of TensorFlow Lite"
        yield _tile("Minimum runtime", findings.oldest_runtime, remark)


def conversion_section(findings: Findings) -> Element:
    parts = []
    for to, conversion in findings.conversions.items():
        verdict = tag("b", wording.back_end(findings, to)), f": {wording.verdict(conversion)}"
        parts.append(tag("p", *verdict, class_="refused" if conversion.obstacles else "converts"))
        if rows := [
            (plain(op), _nodes(list(nodes)), cause)
            for op, nodes, cause in conversion.obstacles
            if op is not None
        ]:
            parts.append(table(("Op", "Nodes", "Cause"), rows))
        parts += [note(cause) for op, _, cause in conversion.obstacles if op is None]
    return section("conversion", "Conversion", *parts)


def _nodes(names: list[str]) -> Element:
    lines = [tag("div", plain(name)) for name in names]
    if len(lines) <= _MOST_NODES:
        return tag("div", *lines)
    return tag("details", tag("summary", counted(len(lines), "node")), *lines)


def signatures_section(findings: Findings) -> Element:
    parts = []
    spellings = wording.type_text, wording.shape_text, wording.quantization_text
    for keys, signature in wording.alike(findings.signatures):
        rows = [
            (role, plain(name), *(spell(tensor) for spell in spellings))
            for role, tensors in (("input", signature.inputs), ("output", signature.outputs or {}))
            for name, tensor in tensors.items()
        ]
        headings = ["Role", "Name", "Type", "Shape"] + ["Quantization"] * any(r[-1] for r in rows)
        parts += [
            tag("h3", quote_all(keys)) if keys else None,
            table(headings, (row[: len(headings)] for row in rows)),
        ]
    return section("signatures", "Signatures", *parts)


def kinds_section(findings: Findings) -> Element:
    """For a model whose ops cannot be listed one by one."""
    rows = [(plain(kind), f"{count:,}") for kind, count in (findings.ops or {}).items()]
    return section("kinds", "Kinds of op", table(("Kind", "Count"), rows))
