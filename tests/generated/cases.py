"""A generated GraphDef with the inputs to run it on, and its files."""

import hashlib
from typing import NamedTuple

import numpy as np

import tests.generated.steps  # noqa: F401  (registers them)
from tests.generated.drawing import BOOL, F32, I32, I64, INTEGERS, STEPS, Draw
from tests.generated.graph import CALLS, nodes_for
from tests.generated.graph_def import to_graph_def

_TRIES = 20


class Case(NamedTuple):
    graph: bytes
    outputs: list[str]
    calls: list[dict[str, np.ndarray]]

    @property
    def name(self):
        return hashlib.sha256(self.graph + " ".join(self.outputs).encode()).hexdigest()[:12]

    def __repr__(self):
        return f"<the graph {self.name}>"

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{self.name}.pb"
        path.write_bytes(self.graph)
        arrays = {f"{i}/{name}": x for i, call in enumerate(self.calls) for name, x in call.items()}
        np.savez(path.with_suffix(".npz"), outputs=self.outputs, **arrays)
        return path

    @staticmethod
    def load(path):
        with np.load(path.with_suffix(".npz")) as saved:
            calls = [
                {key[2:]: saved[key] for key in saved if key.startswith(f"{i}/")}
                for i in range(CALLS)
            ]
            return Case(path.read_bytes(), saved["outputs"].tolist(), calls)


def generate(random, steps=STEPS):
    """`random` is a `random.Random`: one that is seeded, or one that Hypothesis steers."""
    draw = Draw(random)
    x = _first_input(draw)
    ends, wanted = [], draw.pick([2, 3, 4, 5, 3, 4, 2, 8])
    if draw.chance(50):  # A few kinds of steps meet each other more often than all kinds do.
        kinds = list(dict.fromkeys(steps))
        steps = [draw.pick(draw.pick([steps, kinds])) for _ in range(draw.between(2, 6))]
    for _ in range(_TRIES):
        if ends and draw.chance(15):
            x = draw.pick([x, *(y for y in draw.pool if y.node.op != "Const")])
        if (result := draw.attempt(draw.pick(steps), x)) is not x:
            ends.append(result)
            x = result if result.always(np.size) or draw.chance(60) else x
        if len(ends) == wanted:
            break
    used = {operand for node in nodes_for(ends) for operand in node.operands}
    outputs = [y for y in ends if y not in used] or [x]
    outputs += [draw.pick(draw.pool) for _ in range(draw.pick([0, 0, 1, 2, 3]))]
    graph, inputs, names = to_graph_def(list(dict.fromkeys(outputs)))
    calls = [{name: y.arrays[call] for name, y in inputs.items()} for call in range(CALLS)]
    return Case(graph, names, calls)


def _first_input(draw):
    sizes = [draw.size() for _ in range(draw.pick([4, 2, 3, 4, 4, 1, 2, 3, 4, 5, 4, 0]))]
    if draw.chance(6):
        sizes = [draw.pick([2, 1, 2, 3]) for _ in range(draw.between(5, 7))]
    elif sizes and draw.chance(8):  # Longer than a kernel's vectors, and than its tiles.
        sizes[draw.pick([-1, -1, len(sizes) // 2])] = draw.pick([16, 17, 33, 70])
    if len(sizes) > 3 and draw.chance(50):
        sizes[0] = draw.pick([1, 2])
    for place, size in enumerate(draw.dynamic_sizes if sizes else ()):
        if not place or draw.chance(35):
            sizes[draw.between(0, len(sizes) - 1) if place or draw.chance(30) else 0] = size
    if not draw.dynamic_sizes and draw.chance(8):  # Then ops are folded, until one has an input.
        return draw.keep(draw.constant(sizes, draw.pick([F32, F32, I32])))
    if draw.has_wide_integers:
        return draw.input(sizes, draw.pick([I32, I64, *INTEGERS]))
    return draw.input(sizes, draw.pick([*[F32] * 24, I32, I32, I32, I64, BOOL, *INTEGERS]))
