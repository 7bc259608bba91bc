"""Finding the first op of a finished module on which its runtime parts from the reference."""

from bisect import bisect_left
from collections.abc import Sequence

from tflower.analysis.calls import Call, function_for
from tflower.analysis.evaluation import NoReference
from tflower.analysis.randomness import random_results
from tflower.analysis.runners import Runtimes
from tflower.analysis.standards import of_reference
from tflower.errors import Error
from tflower.ir import Module, Operation
from tflower.ir.attributes import List


def first_wrong_op(
    module: Module, calls: Sequence[Call], runtimes: Runtimes, runtime: str
) -> Operation | None:
    """Among the ops of the last call's entry. A loop or a branch counts as one."""
    key = calls[-1].key
    ops = list(function_for(module, key).regions[0])[:-1]

    def is_wrong_after(place: int) -> bool:
        start = _start_of(module, key, place + 1)
        if not function_for(start, key).regions[0].yielded:
            return False
        standard = of_reference(start, calls)._replace(random=random_results(start, calls))
        try:
            return not standard.accepts(runtimes.of_module(start.clone(), runtime).run(calls))
        except Error:
            return True

    try:
        place = bisect_left(range(len(ops)), True, key=is_wrong_after)
    except NoReference:
        return None
    return ops[place] if place < len(ops) else None


def _start_of(module: Module, key: str | None, count: int) -> Module:
    """The entry ends after `count` ops, and gives all that the others would have used."""
    module = module.clone()
    function = function_for(module, key)
    *ops, end = function.regions[0]
    kept, dropped = ops[:count], ops[count:]
    used = {value for op in (*dropped, end) for value in op.inputs()}
    computed = [value for op in kept if op.operands or op.regions for value in op.results]
    end.set_operands([value for value in computed if value in used and value.element.is_number])
    for op in reversed(dropped):
        op.erase()
    function.extra = {}
    if function.attrs["signatures"]:
        function.attrs["output_names"] = List(f"cut{n}" for n in range(len(end.operands)))
    function.attrs["output_tensors"] = List()
    return module
