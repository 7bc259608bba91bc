"""Measuring one module, in any dialect."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tflower.dialects import func
from tflower.formats.tflite import notes
from tflower.inspection.activations import Memory
from tflower.inspection.figures import Figure
from tflower.inspection.lineage import Lineage, Node
from tflower.inspection.preparing import prepared, with_dynamic_batch
from tflower.inspection.products import COUNTS, is_unknown
from tflower.inspection.weights import Amount, Sharing, by_type, by_user, weights_of
from tflower.inspection.work import Work
from tflower.ir import Module, Operation, Region, TensorType, Value
from tflower.naming import is_operator, kind_of
from tflower.runtimes.entry import Entry, entry_for


class Row(NamedTuple):
    """An op. `place` names its function and the loops and branches that it is in."""

    number: int
    kind: str
    sources: list[Node]
    place: str
    results: list[TensorType]
    weight_bytes: int
    products: Figure

    @property
    def name(self) -> str:
        """A layer is better known by its convolution than by its activation, which comes last."""
        if not self.sources:
            return ""
        products = (name for name, kind in self.sources if f"tf.{kind}" in COUNTS)
        return next(products, self.sources[0 if self.products.value else -1][0])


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


def survey(module: Module, sharing: Sharing, lineage: Lineage | None = None) -> Survey:
    """The module is left as it is."""
    measured, has_batch_of_one = prepared(module)
    lineage = lineage or Lineage()
    work, weights = Work(), weights_of(measured, sharing)
    bodies = [function.regions[0] for function in func.entries(measured)]
    products = list(map(work.of_region, bodies))
    claimed = by_user(measured, weights)
    rows = {
        op: Row(
            number,
            kind_of(op),
            lineage.sources_of(op),
            place,
            [result.type for result in op.results],
            claimed.get(op, 0),
            work.by_op.get(op, Figure(0)),
        )
        for number, (op, place) in enumerate(_operators(measured))
    }
    calls = []
    for function, body, figure in zip(func.entries(module), bodies, products, strict=True):
        is_assumed = has_batch_of_one and bool(with_dynamic_batch(function))
        entries = _entries(function, function.regions[0] if is_assumed else body)
        memory = Memory(body)
        course = [(rows[op], size) for op, size in memory.steps() if op in rows]
        calls.append(Call(entries, is_assumed, figure, memory.peak(), course))
    return Survey(calls, list(rows.values()), by_type(w for ws in weights.values() for w in ws))


def _entries(function: Operation, body: Region) -> list[Entry]:
    """With the types of the outputs of `body`, which may be better known than the function's."""
    types = list(map(_output_type, body.yielded))
    entries = (entry_for(function, key) for key in function.attrs["signatures"] or [None])
    return [x._replace(outputs=dict(zip(x.outputs, types, strict=True))) for x in entries]


def _output_type(value: Value) -> TensorType:
    """Of a custom op's result, only its file tells the shape."""
    if value.shape is not None or not value.op:
        return value.type
    details = notes.listed(value.op.extra, notes.TENSORS, Mapping)[value.op.results.index(value) :]
    said = details and (details[0].get("shape_signature") or details[0].get("shape"))
    if not (is_unknown(value.op) and said and all(isinstance(size, int) for size in said)):
        return value.type
    return TensorType(value.element, tuple(None if size < 0 else int(size) for size in said))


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
