"""Measuring one module, in any dialect."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from tflower import pipelines
from tflower.dialects import func
from tflower.errors import Error
from tflower.inspection.activations import Memory
from tflower.inspection.figures import Figure
from tflower.inspection.naming import is_operator, kind_of, sources_of
from tflower.inspection.weights import Amount, Sharing, by_type, by_user, weights_of
from tflower.inspection.work import Work
from tflower.ir import Module, Operation, TensorType, Value
from tflower.rewrite import observing, run_passes
from tflower.runtimes.entry import Entry, entry_for


class Row(NamedTuple):
    """An op. `place` names its function and the loops and branches that it is in."""

    number: int
    kind: str
    sources: list[tuple[str, str]]
    place: str
    results: list[TensorType]
    weight_bytes: int
    products: Figure

    @property
    def name(self) -> str:
        return self.sources[-1][0] if self.sources else ""


class Call(NamedTuple):
    """One call of an entry function, which has an `Entry` for each of its keys."""

    entries: list[Entry]
    is_batch_assumed: bool
    products: Figure
    peak: Figure
    course: list[tuple[Row, int]]
    """The bytes that are live at each op."""


class Survey(NamedTuple):
    calls: list[Call]
    rows: list[Row]
    weights: Mapping[str, Amount]

    @property
    def ops(self) -> dict[str, int]:
        return most_first(Counter(row.kind for row in self.rows))


def most_first(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


def survey(module: Module, sharing: Sharing) -> Survey:
    """The module is left as it is."""
    with observing(None):
        measured, has_batch_of_one = _prepared(module)
    work, weights = Work(), weights_of(measured, sharing)
    bodies = [function.regions[0] for function in func.entries(measured)]
    products = list(map(work.of_region, bodies))
    claimed = by_user(measured, weights)
    rows = {
        op: Row(
            number,
            kind_of(op),
            sources_of(op),
            place,
            [result.type for result in op.results],
            claimed.get(op, 0),
            work.by_op.get(op, Figure(0)),
        )
        for number, (op, place) in enumerate(_operators(measured))
    }
    calls = []
    for function, body, figure in zip(func.entries(module), bodies, products, strict=True):
        entries = [entry_for(function, key) for key in function.attrs["signatures"] or [None]]
        is_assumed = has_batch_of_one and bool(_with_dynamic_batch(function))
        memory = Memory(body)
        steps = zip(memory.ops, memory.course(), strict=True)
        course = [(rows[op], size) for op, size in steps if op in rows]
        calls.append(Call(entries, is_assumed, figure, memory.peak(), course))
    return Survey(calls, list(rows.values()), by_type(w for ws in weights.values() for w in ws))


def _prepared(module: Module) -> tuple[Module, bool]:
    """A copy with its calls inlined, and a batch of 1 unless its ops cannot take that."""
    for has_batch_of_one in (True, False):
        with suppress(Error):
            copy = module.clone()
            for function in func.entries(copy) if has_batch_of_one else ():
                for value in _with_dynamic_batch(function):
                    value.refine((1, *(value.shape or ())[1:]))
            run_passes(copy, (*pipelines.INLINE, "tf-shape-inference"))
            return copy, has_batch_of_one
    return module, False


def _with_dynamic_batch(function: Operation) -> list[Value]:
    return [x for x in function.regions[0].arguments if x.shape and type(x.shape[0]) is not int]


def _operators(module: Module) -> Iterator[tuple[Operation, str]]:
    """Each before those in its regions."""
    functions = func.functions(module)
    for name, function in functions.items():
        label = ", ".join(function.attrs["signatures"]) or name
        todo = [(op, label * (len(functions) > 1)) for op in function.regions[0]][::-1]
        while todo:
            op, place = todo.pop()
            if is_operator(op):
                yield op, place
            inside = f"{place} > {kind_of(op)}" if place else kind_of(op)
            todo += [(inner, inside) for region in op.regions for inner in region][::-1]
