"""Which outputs depend on numbers that are drawn anew in each run."""

from collections.abc import Iterator

from tflower.analysis.calls import entries_of, function_for
from tflower.dialects import func
from tflower.ir import Effect, Module, Operation, Value, effects_of


def random_outputs(module: Module) -> set[tuple[str | None, int]]:
    """By key and position, in a module whose calls are inlined."""
    tainted: set[Value] = set()
    is_state_tainted = False
    bodies = [function.regions[0] for function in func.entries(module)]
    for _ in range(2):  # What one call writes, an earlier op reads in the next.
        for op in (op for body in bodies for op in body):
            effects = effects_of(op)
            reads = is_state_tainted and effects & Effect.READS
            if reads or any(_draws(op)) or not tainted.isdisjoint(op.inputs()):
                tainted.update(op.results)
                is_state_tainted |= bool(effects & Effect.WRITES)
        if not is_state_tainted:
            break
    return {
        (key, place)
        for key in entries_of(module)
        for place, value in enumerate(function_for(module, key).regions[0].yielded)
        if value in tainted
    }


def _draws(op: Operation) -> Iterator[bool]:
    return ("seed2" in inner.attrs for inner in (op, *op.walk()))
