"""The findings on one screen."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from tflower.errors import inert, quote, quote_all
from tflower.inspection import wording
from tflower.inspection.figures import Figure
from tflower.inspection.findings import FORMATS, Findings, Signature
from tflower.inspection.obstacles import Obstacle
from tflower.inspection.wording import counted, in_bytes, plain

_WIDTH = 100
_MOST_SIGNATURES, _MOST_TENSORS, _MOST_KINDS, _MOST_OBSTACLES = 4, 6, 30, 8
_UNBROKEN = "\0"


def as_text(findings: Findings) -> str:
    title = f"{findings.path}: {FORMATS[findings.format]}, {in_bytes(findings.size)}"
    groups = list(wording.alike(findings.signatures))
    parts = [
        [title],
        *(_signature(findings, *group) for group in groups[:_MOST_SIGNATURES]),
        _more(len(groups) - _MOST_SIGNATURES, "signature"),
        [*_weights(findings), *_ops(findings.ops)],
        _conversions(findings),
    ]
    return inert("\n\n".join(filter(None, map("\n".join, parts))))


def _more(hidden: int, thing: str, indent: str = "") -> list[str]:
    return [f"{indent}and {counted(hidden, f'more {thing}')}; see --json"] if hidden > 0 else []


def _columns(rows: Sequence[Sequence[str]], right: int = -1) -> Iterator[str]:
    """From the column `right` on, if there is one, cells are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.rjust(width) if 0 <= right <= place else cell.ljust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield "  " + "  ".join(cells).rstrip()


def _signature(findings: Findings, keys: list[str], signature: Signature) -> Iterator[str]:
    yield f"signature{'s' * (len(keys) > 1)} {quote_all(keys)}" if keys else "no signature"
    roles = {"input": signature.inputs, "output": signature.outputs or {}}
    spellings = wording.type_text, wording.shape_text, wording.quantization_text
    yield from _columns(
        [
            (role, plain(name), *(spell(tensor) for spell in spellings))
            for role, tensors in roles.items()
            for name, tensor in list(tensors.items())[:_MOST_TENSORS]
        ]
    )
    for role, tensors in roles.items():
        yield from _more(len(tensors) - _MOST_TENSORS, role, "  ")
    batch = "for a batch of 1" * signature.is_batch_assumed
    products = wording.bounded(signature.products, "{:,}".format)
    yield _figure("multiply-accumulates", products, signature.products, batch)
    peak = wording.bounded(signature.peak, in_bytes)
    yield _figure(
        "peak activation memory", peak, signature.peak, batch, wording.memory_basis(findings)
    )


def _figure(label: str, value: str, figure: Figure, *conditions: str) -> str:
    under = "" if figure.is_unknown else ", ".join(filter(None, conditions))
    line = f"{label:24}{value} {under}".rstrip() + f": {figure.doubt}" * bool(figure.doubt)
    return _wrapped(line, 26)


def _wrapped(line: str, hanging: int) -> str:
    return textwrap.fill(
        line,
        _WIDTH,
        initial_indent="  ",
        subsequent_indent=" " * hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _weights(findings: Findings) -> Iterator[str]:
    if findings.weights is None:
        return
    count, size = wording.total_of(findings.weights)
    yield f"{counted(count, 'weight')} in {in_bytes(size)}"
    rows = [(plain(name), f"{n:,}", in_bytes(size)) for name, (n, size) in findings.weights.items()]
    yield from _columns(rows, right=1)


def _ops(ops: Mapping[str, int] | None) -> Iterator[str]:
    if ops is None:
        return
    yield counted(sum(ops.values()), "op")
    kinds = [f"{count:,}{_UNBROKEN}{plain(kind)}" for kind, count in ops.items()]
    if listed := kinds[:_MOST_KINDS] + _more(len(kinds) - _MOST_KINDS, "kind"):
        yield _wrapped(", ".join(listed), 2).replace(_UNBROKEN, " ")


def _conversions(findings: Findings) -> Iterator[str]:
    if findings.oldest_runtime:
        converted = ", once converted" * findings.is_detail_converted
        yield f"minimum runtime version: {findings.oldest_runtime}{converted}"
    earlier: Sequence[Obstacle] = ()
    for to, conversion in findings.conversions.items():
        line = f"{wording.back_end(findings, to)}: {wording.verdict(conversion)}"
        if earlier and conversion.obstacles == earlier:
            yield f"{line}, for the same reasons"
            continue
        yield line
        earlier = conversion.obstacles
        yield from map(_obstacle, earlier[:_MOST_OBSTACLES])
        yield from _more(len(earlier) - _MOST_OBSTACLES, "obstacle", "  ")


def _obstacle(obstacle: Obstacle) -> str:
    op, nodes, cause = obstacle
    if op is None:
        return "\n".join(_wrapped(line, 4) for line in cause.splitlines())
    which = "1 node," if len(nodes) == 1 else f"{len(nodes):,} nodes, such as"
    return _wrapped(f"{plain(op)} ({which} {quote(nodes[0])}): {cause}", 4)
