"""The words and numbers that the text and the page share."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from tflower.errors import inert
from tflower.inspection.figures import Figure
from tflower.inspection.findings import Conversion, Findings, Signature
from tflower.inspection.weights import Amount
from tflower.ir import TensorType
from tflower.ir.types import QuantizedType
from tflower.naming import type_name

_TARGETS = {None: "LiteRT", "micro": "LiteRT for Microcontrollers", "gpu": "LiteRT's GPU delegate"}


def plain(name: str, longest: int = 160) -> str:
    """A name from a model: inert, on one line and of bounded length, but not in quotes."""
    if len(name) > longest:
        name = f"{name[: longest // 2]}...{name[-longest // 2 :]}"
    return inert(name).replace("\n", "\\n")


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def rounded(count: int, unit: str = "") -> str:
    """To three digits, in powers of 1,000."""
    if count < 1000:
        return f"{count} {unit}".strip()
    for power, prefix in enumerate("kMGTPE", 1):
        if 2 * count < 1999 * 1000**power:
            return f"{count / 1000**power:#.3g}".rstrip(".") + f" {prefix}{unit}"
    return f"over 999 E{unit}"


def in_bytes(count: int) -> str:
    return rounded(count, "B")


def bounded(figure: Figure, spell: Callable[[int], str]) -> str:
    if figure.is_unknown:
        return "unknown"
    return "at least " * bool(figure.doubt) + spell(figure.value)


def shape_text(tensor: TensorType) -> str:
    if tensor.shape is None:
        return "any rank"
    return f"[{', '.join('?' if size is None else str(size) for size in tensor.shape)}]"


def type_text(tensor: TensorType) -> str:
    return plain(type_name(tensor.element) or "unknown")


def quantization_text(tensor: TensorType) -> str:
    if not isinstance(tensor.element, QuantizedType):
        return ""
    scales, zeros = tensor.element.quantization.scales, tensor.element.quantization.zero_points
    if len(scales) > 1:
        return counted(len(scales), "scale")
    return f"scale {scales[0]:.6g}, zero point {zeros[0]}"


def total_of(weights: Mapping[str, Amount]) -> Amount:
    return Amount(*map(sum, zip(*weights.values(), strict=True)))


def alike(signatures: Sequence[Signature]) -> Iterator[tuple[list[str], Signature]]:
    """Those that differ only in their keys, together."""
    groups: dict[object, list[Signature]] = {}
    for each in signatures:
        tensors = tuple(each.inputs.items()), tuple((each.outputs or {}).items())
        groups.setdefault((tensors, each.products, each.peak), []).append(each)
    for group in groups.values():
        yield [each.key for each in group if each.key is not None], group[0]


def back_end(findings: Findings, to: str) -> str:
    return _TARGETS[findings.target] if to == "tflite" else "StableHLO"


def verdict(conversion: Conversion) -> str:
    if conversion.ops is None:
        return "does not convert"
    size = "" if conversion.size is None else f" in {in_bytes(conversion.size)}"
    return f"converts, to {counted(sum(conversion.ops.values()), 'op')}{size}"


def memory_basis(findings: Findings) -> str:
    if findings.is_detail_converted:
        return "once converted for LiteRT"
    return "" if findings.oldest_runtime else "with no ops fused"
