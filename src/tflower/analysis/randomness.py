"""Which outputs depend on numbers that are drawn anew in each run."""

from collections.abc import Iterator, Sequence

import numpy as np

from tflower.analysis.calls import Call, Results, entries_of, function_for
from tflower.analysis.evaluation import Evaluator
from tflower.dialects import func
from tflower.errors import Error
from tflower.ir import Effect, Module, Operation, TensorType, Value, effects_of

_RUNS = 12


def random_results(module: Module, calls: Sequence[Call]) -> dict[tuple[int, int], TensorType]:
    """The types of such outputs, by call and position. The module's calls must be inlined.

    Those that other seeds leave as they are do not count, as when a flag turns dropout off.
    """
    suspects = _reached_by_draws(module)
    types = {
        (number, place): value.type
        for number, call in enumerate(calls)
        for place, value in enumerate(function_for(module, call.key).regions[0].yielded)
        if (call.key, place) in suspects
    }
    steady = set(types)
    try:
        first = _with_seed(module, 1, calls) if steady else ()
        for seed in range(2, _RUNS + 1):
            if steady and (other := _with_seed(module, seed, calls)):
                steady = {(n, p) for n, p in steady if np.array_equal(first[n][p], other[n][p])}
    except Error:
        return types
    return {result: tensor for result, tensor in types.items() if result not in steady}


def _with_seed(module: Module, seed: int, calls: Sequence[Call]) -> Results:
    module = module.clone()
    for number, op in enumerate(module.body.walk()):
        if "seed2" in op.attrs:
            op.attrs |= {"seed": seed, "seed2": number}
    return Evaluator(module).run(calls)


def _reached_by_draws(module: Module) -> set[tuple[str | None, int]]:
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
