"""Quantized versions of one model, which differ in what is known and in what is spared."""

from collections.abc import Mapping, Sequence, Set
from fnmatch import fnmatchcase
from typing import NamedTuple

from tflower.errors import Error, quote, quote_all
from tflower.ir import Module
from tflower.passes.quantize.integers import to_integers
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import Graph, Node, Role
from tflower.passes.quantize.propagation import Types
from tflower.passes.quantize.storage import Storage, to_storage
from tflower.quantization.options import Options

KEPT_BY_PATTERN = "--keep-float names it"
KEPT_FOR_ERROR = "kept to meet --max-error"


class Variant(NamedTuple):
    """`forms` names the precision of each quantized node, and `reasons` explain the others."""

    graph: Graph
    module: Module
    forms: Mapping[Node, str]
    reasons: Mapping[Node, str]
    widened: Set[int]
    weight_noise: Mapping[Node, float]
    widths: Mapping[Node, int]
    types: Types | None


class Variants:
    """Nodes go by number, which is the same in an equalised copy of the graph."""

    def __init__(self, graph: Graph, options: Options) -> None:
        self._options = options
        self._named = _named(graph, options.keep_float)

    def build(
        self,
        graph: Graph,
        knowledge: Knowledge,
        widened: Set[int] = frozenset(),
        spared: Set[int] = frozenset(),
    ) -> Variant:
        """Nodes that are `widened` get twice the bits, and those `spared` stay in float."""
        options = self._options
        kept = {graph.nodes[number]: KEPT_FOR_ERROR for number in spared}
        kept |= {graph.nodes[number]: KEPT_BY_PATTERN for number in self._named}
        nodes = [n for n in graph.nodes if not n.is_edge or options.io_type != "float32"]
        if options.bits is None:
            usual = Storage(options.mode)
            storages = {n: Storage.INT8 if n.number in widened else usual for n in nodes}
            stored = to_storage(graph, storages, knowledge, kept)
            return Variant(
                graph, stored.module, stored.forms, stored.reasons, widened, stored.noise, {}, None
            )
        widths = {node: 16 if node.number in widened else options.bits for node in nodes}
        module, precision, types = to_integers(
            graph, widths, knowledge, kept, options.integer_only, options.io_type == "uint8"
        )
        forms = {node: f"int{bits}" for node, bits in precision.widths.items()}
        return Variant(
            graph, module, forms, precision.reasons, widened, {}, precision.widths, types
        )


def _named(graph: Graph, patterns: Sequence[str]) -> set[int]:
    ops = [node for node in graph.nodes if node.role is Role.OP]
    numbers = set()
    for pattern in patterns:
        if not (found := {node.number for node in ops if _matches(node, pattern)}):
            names = quote_all(dict.fromkeys(node.name for node in ops))
            raise Error(f"--keep-float {quote(pattern)} matches no op; the ops are {names}")
        numbers |= found
    return numbers


def _matches(node: Node, pattern: str) -> bool:
    """A pattern stands for an op's kind, or for whole parts of a name between slashes."""
    pattern = pattern.strip().strip("/").lower()
    names = [f"/{name.lower()}/" for name in node.names()]
    is_named = any(f"/{pattern}/" in name or fnmatchcase(name, f"*/{pattern}/*") for name in names)
    return is_named or fnmatchcase(node.kind.lower(), pattern)
