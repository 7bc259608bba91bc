"""Which of the source's nodes went into an op.

A location names those that a rule's pattern matched. A rule may look further, as that for GELU
does, so what else a rewrite makes needless is noted beside the IR, which stays as it is.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tflower.ir import Location, Module, Operation, Value
from tflower.ir.locations import MOST_FUSED
from tflower.naming import is_operator, node_name
from tflower.passes.tf_to_tfl.trained_ranges import HAS_TRAINED_WEIGHTS, ROUNDS_IN_FLOAT
from tflower.rewrite.observation import Observer, current_observer, observing

Node = tuple[str, str]
"""Its name and its kind."""

_NOTES = (HAS_TRAINED_WEIGHTS, ROUNDS_IN_FLOAT)


class Lineage(Observer):
    def __init__(self) -> None:
        self._outer = current_observer.get() or Observer()
        self._absorbed: dict[Node, dict[Node, None]] = {}

    def sources_of(self, op: Operation) -> list[Node]:
        """Its own comes last."""
        own = _nodes(op.location)
        others = [other for node in own for other in self._absorbed.get(node, ())]
        return list(dict.fromkeys([*own, *others]))[: MOST_FUSED + 1][::-1]

    def on_rewrite(self, rule: str, op: Operation, replacements: Sequence[Value | None]) -> None:
        self._outer.on_rewrite(rule, op, replacements)
        makers = {value.op for value in replacements if value and value.op}
        heirs = [x for x in makers if is_operator(x) and x.location[:2] == op.location[:2]]
        if heirs and (own := _nodes(op.location)):
            absorbed = self._absorbed.setdefault(own[0], {})
            for needless in _needed_only_by(op, makers):
                if len(absorbed) < MOST_FUSED:
                    absorbed.update(dict.fromkeys(self.sources_of(needless)[::-1]))

    def before_pass(self, name: str, module: Module) -> None:
        self._outer.before_pass(name, module)

    def after_pass(self, name: str, module: Module) -> None:
        self._outer.after_pass(name, module)

    def on_warning(self, op: Operation, message: str) -> None:
        self._outer.on_warning(op, message)


@contextmanager
def tracing() -> Iterator[Lineage]:
    with observing(lineage := Lineage()):
        yield lineage


def _nodes(location: Location) -> list[Node]:
    parts = (part for part in (location, *location.fused) if part.op_type not in _NOTES)
    return [(name, part.op_type) for part in parts if (name := node_name(part))]


def _needed_only_by(root: Operation, kept: set[Operation]) -> Iterator[Operation]:
    gone, waiting = {root}, [root]
    while waiting and len(gone) <= MOST_FUSED:
        for op in [value.op for value in waiting.pop().operands if value.op]:
            is_new = is_operator(op) and op not in gone and op not in kept
            if is_new and all(gone.issuperset(result.users) for result in op.results):
                gone.add(op)
                waiting.append(op)
                yield op
