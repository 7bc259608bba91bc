"""The conversion driver: rewrites the ops that a target forbids, and reports those left."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tflower.errors import Diagnosed, Error, quote
from tflower.ir import InvalidOp, Location, Module, Operation
from tflower.ir.locations import Fault
from tflower.rewrite.greedy import Rewriter
from tflower.rewrite.rules import Rule, RuleSet

_MOST_DIAGNOSTICS = 200


class Target(NamedTuple):
    name: str
    objection: Callable[[Operation], str | None]
    """Why an op is illegal: None if it is legal, and empty if there is nothing more to say."""
    is_consequence: Callable[[Operation], bool]
    """Whether an op is illegal only on account of another, so that naming it would mislead."""
    can_lower: Callable[[Operation], bool] = lambda _: True
    """Whether an illegal op has what all rules take for granted."""

    def accepts(self, op: Operation) -> bool:
        return self.objection(op) is None


class Unconverted(Error):
    """The ops that a target has no form for, a line for each kind, and each among `faults`."""

    def __init__(self, target: str, lines: list[str], faults: Sequence[Fault] = ()) -> None:
        super().__init__(target, lines)
        self.target, self.lines, self.faults = target, lines, faults

    def __str__(self) -> str:
        return "\n".join([f"these ops cannot be converted for {self.target}:", *self.lines])


class _Converter(Rewriter):
    def __init__(self, rules: RuleSet | None, target: Target) -> None:
        super().__init__(rules)
        self.target = target

    def rules_for(self, op: Operation) -> Sequence[Rule]:
        rules = super().rules_for(op)
        return rules if rules and not self.target.accepts(op) and self.target.can_lower(op) else ()

    def on_invalid(self, op: Operation, problem: InvalidOp) -> None:
        """The target has no op for such operands."""
        self.objections[op] = str(problem)

    def report(self, module: Module) -> None:
        groups: dict[tuple[str, str], dict[str, None]] = {}
        ops = module.body.walk()
        illegal = [(op, why) for op in ops if (why := self.target.objection(op)) is not None]
        causes = [(op, why) for op, why in illegal if not self.target.is_consequence(op)]
        reported = [(op, self.objections.get(op, why)) for op, why in causes or illegal]
        if reported and all(op.location.position for op, _ in reported):
            unknown = f"cannot be converted for {self.target.name}"
            # One op of the text may have become many.
            firsts: dict[object, tuple[Operation, str]] = {}
            for op, why in reported:
                firsts.setdefault(op.location.position, (op, why))
            shown = list(firsts.values())[:_MOST_DIAGNOSTICS]
            raise Diagnosed([op.location.diagnostic(why or unknown) for op, why in shown])
        faults = []
        for op, why in reported:
            kind = op.location.op_type or op.definition.name
            faults.append(Fault(Location(op.location.name, kind), why))
            groups.setdefault((kind, why), {})[op.location.name] = None
        if groups:
            lines = [_line(kind, why, list(nodes)) for (kind, why), nodes in sorted(groups.items())]
            raise Unconverted(self.target.name, lines, faults)


def apply_conversion(module: Module, rules: RuleSet, target: Target, partial: bool = False) -> None:
    """Make every op legal or, unless `partial`, raise one Error that lists all that are not."""
    converter = _Converter(rules, target)
    converter.run(module)
    if not partial:
        converter.report(module)


def require_legal(module: Module, target: Target) -> None:
    _Converter(None, target).report(module)


def _line(kind: str, why: str, nodes: list[str]) -> str:
    count = "1 node," if len(nodes) == 1 else f"{len(nodes)} nodes, such as"
    return f"  {quote(kind)[1:-1]} ({count} {quote(nodes[0])})" + (f": {why}" if why else "")
