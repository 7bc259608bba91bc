"""Finding the pass, the rewrite and the node at which a conversion goes wrong.

The conversion is run again, and its module is checked between steps just as the file was.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tflower.analysis.calls import Runner
from tflower.analysis.evaluation import Evaluator, NoReference
from tflower.analysis.kernel_search import first_wrong_op
from tflower.analysis.rounding import steps_allowed
from tflower.analysis.runners import LITERT, Runtimes
from tflower.analysis.standards import Standard
from tflower.analysis.traces import first_changed_node
from tflower.errors import Error, quote
from tflower.ir import Location, Module, Operation, Value
from tflower.ir.module import clone_region
from tflower.loading import LITERT_DIALECTS, dialects_of
from tflower.rewrite import Observer, observing
from tflower.rewrite.greedy import FOLD


class _Enough(BaseException):
    """Ends a conversion early. No pass or plugin takes it for a failure of its own."""


class _Rewrite(NamedTuple):
    rule: str
    location: Location
    before: Module
    after: Module | None


class Blame:
    """`convert` gives the finished module anew. `standard` is what the file has failed."""

    def __init__(
        self, convert: Callable[[], Module], standard: Standard, runtimes: Runtimes
    ) -> None:
        self._convert, self._standard, self._runtimes = convert, standard, runtimes
        self._most_steps = float("inf")

    def explain(self, source: Module, runner: Runner) -> str:
        if self._is_wrong(source):
            return (
                f"the values part before the first pass: as tflower reads the model, it does not "
                f"give {self._standard.name}. If those are this model's, the importer is at fault"
            )
        passes = _Passes(self._is_wrong)
        if finished := self._watch(passes):
            op = first_wrong_op(finished, self._standard.calls, self._runtimes, runner.name)
            where = f"at the {op.definition.name} of {op.location.describe()}, " if op else ""
            culprit = f"the writer or in {runner.name} itself"
            return f"the values part after the last pass, {where}in {culprit}"
        *unchecked, last = passes.since_right
        if unchecked:
            return f"the values part in one of the passes {', '.join(passes.since_right)}"
        return f"the values part in the pass {last}{self._within(passes)}"

    def _within(self, passes: "_Passes") -> str:
        def is_wrong_after(number: int) -> bool:
            rewrite = self._rewrite(passes.count, number)
            return not rewrite or not rewrite.after or self._is_wrong(rewrite.after) is not False

        number = bisect_left(range(passes.rewrites), True, key=is_wrong_after)
        rewrite = self._rewrite(passes.count, number) if number < passes.rewrites else None
        if rewrite and self._is_wrong(rewrite.before) is False:
            if rewrite.after and self._is_wrong(rewrite.after) is None:
                return ""
            rule = rewrite.rule.removeprefix("tflower.passes.")
            what = "a constant fold" if rewrite.rule == FOLD else f"the rewrite {rule}"
            return f", at {what} of {_nodes(rewrite.location)}"
        assert passes.before and passes.after
        node = first_changed_node(
            passes.before, passes.after, self._standard.calls, self._most_steps
        )
        return f", at {node.describe()}" if node else ""

    def _rewrite(self, pass_number: int, number: int) -> _Rewrite | None:
        catcher = _Catcher(pass_number, number)
        self._watch(catcher)
        return catcher.caught

    def _watch(self, observer: Observer) -> Module | None:
        with observing(observer), suppress(_Enough):
            return self._convert()
        return None

    def _is_wrong(self, module: Module) -> bool | None:
        """None if nothing can run the module as it is now."""
        calls, evaluator = self._standard.calls, Evaluator(module, self._most_steps)
        try:
            try:
                results = evaluator.run(calls)
                self._most_steps = min(self._most_steps, steps_allowed(evaluator.steps))
            except NoReference:
                if not dialects_of(module) <= LITERT_DIALECTS:
                    return None
                results = self._runtimes.of_module(module.clone(), LITERT).run(calls)
        except Error:
            return True
        return not self._standard.accepts(results)


class _Counter(Observer):
    """Numbers the passes, and the rewrites in each. Some passes also try things on a copy."""

    def __init__(self) -> None:
        self.count = self.rewrites = 0
        self.module = Module()

    def before_pass(self, name: str, module: Module) -> None:
        self.count, self.rewrites, self.module = self.count + 1, 0, module

    def on_rewrite(self, rule: str, op: Operation, replacements: Sequence[Value | None]) -> None:
        region = op.parent
        while region and region.owner:
            region = region.owner.parent
        if region is self.module.body:
            self.on_counted(rule, op, replacements)
            self.rewrites += 1

    def on_counted(self, rule: str, op: Operation, replacements: Sequence[Value | None]) -> None:
        pass

    def on_warning(self, op: Operation, message: str) -> None:
        pass


class _Passes(_Counter):
    """Stops after the first pass that leaves the module wrong."""

    def __init__(self, is_wrong: Callable[[Module], bool | None]) -> None:
        super().__init__()
        self._is_wrong = is_wrong
        self.since_right: list[str] = []
        self.before: Module | None = None
        self.after: Module | None = None

    def before_pass(self, name: str, module: Module) -> None:
        super().before_pass(name, module)
        self.before = module.clone()

    def after_pass(self, name: str, module: Module) -> None:
        self.since_right.append(name)
        if is_wrong := self._is_wrong(module):
            self.after = module
            raise _Enough
        if is_wrong is not None:
            self.since_right = []


class _Catcher(_Counter):
    """Stops at one rewrite, with the module on both sides of it."""

    def __init__(self, pass_number: int, number: int) -> None:
        super().__init__()
        self._wanted = pass_number, number
        self.caught: _Rewrite | None = None

    def on_counted(self, rule: str, op: Operation, replacements: Sequence[Value | None]) -> None:
        if (self.count, self.rewrites) != self._wanted:
            return
        pairs = [(old, new) for old, new in zip(op.results, replacements, strict=True) if new]
        twins: dict[Value, Value] = {}
        after: Module | None = None
        with suppress(Error):  # The new ops are not even valid.
            after = Module(clone_region(self.module.body, twins), self.module.attrs)
            for old, new in pairs:
                twins[old].replace_uses(twins[new])
            if op.results and (replaced := twins[op.result].op):
                replaced.erase()
        fresh = [new.op for _, new in pairs if new.op]
        while fresh:  # What nothing uses yet may still fail, or write.
            unused = fresh.pop()
            if unused.parent and not any(result.users for result in unused.results):
                fresh += [value.op for value in unused.operands if value.op]
                unused.erase()
        self.caught = _Rewrite(rule, op.location, self.module, after)
        raise _Enough


def _nodes(location: Location) -> str:
    others = dict.fromkeys(inner.name for inner in location.fused if inner.name != location.name)
    fused = f", into which {', '.join(map(quote, list(others)[:3]))} went" * bool(others)
    return location.describe() + fused
