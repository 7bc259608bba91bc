"""Quantized versions of one model, which differ in what is known and in what is spared."""

from collections.abc import Callable, Mapping, Sequence, Set
from fnmatch import fnmatchcase
from typing import NamedTuple

from tflower.errors import Error, quote, quote_all, suggestion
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
        nodes = [n for n in graph.nodes if edge_type(n, options) != "float32"]
        if options.bits is None:
            usual = Storage(options.mode)
            storages = {n: Storage.INT8 if n.number in widened else usual for n in nodes}
            stored = to_storage(graph, storages, knowledge, kept)
            return Variant(
                graph, stored.module, stored.forms, stored.reasons, widened, stored.noise, {}, None
            )
        widened = _with_moves(graph, widened)
        unsigned = {node for node in nodes if edge_type(node, options) == "uint8"}
        while True:
            widths = {node: 16 if node.number in widened else options.bits for node in nodes}
            module, precision, types = to_integers(
                graph, widths, knowledge, kept, options.integer_only, unsigned
            )
            if not (lacking := widened & _first_floats(graph, precision.reasons)):
                break
            widened -= lacking  # An op that has no wider kernel keeps the one it has.
        forms = {node: f"int{bits}" for node, bits in precision.widths.items()}
        return Variant(
            graph, module, forms, precision.reasons, widened, {}, precision.widths, types
        )


def edge_type(node: Node, options: Options) -> str | None:
    """The type that is asked of an input or an output."""
    return {Role.INPUT: options.input_type, Role.OUTPUT: options.output_type}.get(node.role)


def _with_moves(graph: Graph, widened: Set[int]) -> Set[int]:
    """Otherwise the first op that hands a wider tensor on would round it to 8 bits."""
    found, pending = set(widened), [graph.nodes[number] for number in widened]
    while pending:
        for sink in graph.sinks(pending.pop()):
            if sink.shares_scale and sink.role is not Role.TRAINED and sink.number not in found:
                found.add(sink.number)
                pending.append(sink)
    return found


def _first_floats(graph: Graph, floats: Mapping[Node, str]) -> set[int]:
    """Without those that only hand on what an op in float gave."""
    following = (n for n in floats if n.shares_scale and floats.keys() & graph.sources(n))
    return {node.number for node in floats.keys() - following or floats}


def _named(graph: Graph, patterns: Sequence[str]) -> set[int]:
    """Letter case counts only if that leaves a match: `conv2d` is a layer, and `Conv2D` all."""
    ops = [node for node in graph.nodes if node.role is Role.OP]
    numbers: set[int] = set()
    for pattern in patterns:
        ways = ({n.number for n in ops if _matches(n, pattern, fold)} for fold in (str, str.lower))
        if not (found := next(filter(None, ways), None)):
            raise Error(f"--keep-float {quote(pattern)} matches no op{_choices(ops, pattern)}")
        numbers |= found
    return numbers


def _matches(node: Node, pattern: str, fold: Callable[[str], str]) -> bool:
    """A pattern stands for an op's kind in any case, or for whole parts of a name."""
    pattern = pattern.strip()
    wanted = _in_slashes(fold(pattern))
    names = (_in_slashes(fold(name)) for name in node.names() if name)
    is_named = any(wanted in name or fnmatchcase(name, f"*{wanted}*") for name in names)
    return is_named or fnmatchcase(node.kind.lower(), pattern.lower())


def _in_slashes(name: str) -> str:
    """TensorFlow's converter joins the names of fused nodes with semicolons."""
    return f"/{name.replace(';', '/').strip('/')}/"


def _choices(ops: Sequence[Node], pattern: str) -> str:
    names = (name for node in ops for name in (node.kind, *node.names()))
    parts = (part for name in names for part in (name, *_in_slashes(name).split("/")) if part)
    listed = quote_all(dict.fromkeys(node.name or node.kind for node in ops))
    return suggestion(pattern, parts) or f"; the ops are {listed}"
