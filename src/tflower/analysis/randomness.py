"""Which outputs depend on numbers that are drawn anew in each run."""

from collections.abc import Sequence
from contextlib import suppress

from tflower import pipelines
from tflower.analysis.calls import Call, entries_of, function_for
from tflower.analysis.evaluation import Evaluator, Unknown
from tflower.analysis.planning import inlined
from tflower.dialects import func, tf
from tflower.errors import Error
from tflower.ir import Effect, Module, Operation, TensorType, Value, effects_of
from tflower.rewrite import observing, run_passes
from tflower.telling import unlogged


class _Drawless(Evaluator):
    def can_compute(self, op: Operation) -> bool:
        return not _is_draw(op) and super().can_compute(op)


def random_results(module: Module, calls: Sequence[Call]) -> dict[tuple[int, int], TensorType]:
    """The types of such outputs, by call and position.

    Dropout that keeps everything does not count, nor a draw in a branch that is not taken.
    """
    if not any(map(_is_draw, module.body.walk())):
        return {}
    module = inlined(module)
    if any(_is_draw(op) and op.definition.dialect is tf.DIALECT for op in module.body.walk()):
        with unlogged(), observing(None):
            run_passes(module, pipelines.FRONT_END)
    suspects = _reached_by_draws(module)
    types = {
        (number, place): value.type
        for number, call in enumerate(calls)
        for place, value in enumerate(function_for(module, call.key).regions[0].yielded)
        if (call.key, place) in suspects
    }
    evaluator = _Drawless(module)
    with suppress(Error):  # A draw decides a branch, or the like. All that follows is in doubt.
        for number, call in enumerate(calls if types else ()):
            outputs = evaluator.call(function_for(module, call.key), call.inputs)
            for place, output in enumerate(outputs):
                if not isinstance(output, Unknown):
                    types.pop((number, place), None)
    return types


def _reached_by_draws(module: Module) -> set[tuple[str | None, int]]:
    tainted: set[Value] = set()
    is_state_tainted = False
    bodies = [function.regions[0] for function in func.entries(module)]
    for _ in range(2):  # What one call writes, an earlier op reads in the next.
        for op in (op for body in bodies for op in body):
            effects = effects_of(op)
            reads = is_state_tainted and effects & Effect.READS
            if reads or any(map(_is_draw, (op, *op.walk()))) or not tainted.isdisjoint(op.inputs()):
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


def _is_draw(op: Operation) -> bool:
    return "seed2" in op.attrs
