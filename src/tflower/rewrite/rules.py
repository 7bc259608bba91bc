"""Rewrite rules, and sets of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from operator import itemgetter
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

from tflower.ir import Dialect, OpDef, Operation, Region, Value
from tflower.ir.patterns import OpPattern
from tflower.rewrite.matching import Bindings, match_op

Replacement: TypeAlias = Value | Sequence[Value | None] | Region | None
"""What a rule returns: a value for each result (None for an unused one), a region whose ops
and yielded values take the op's place, or None if the rule does not apply."""

Arguments: TypeAlias = tuple[Any, ...]
_Function = TypeVar("_Function", bound=Callable[..., Replacement])


class Rule:
    """A pattern, and a function that makes the replacement for the pattern's root.

    The function's parameters are filled by name: from the pattern's captures, the root's
    operands and attributes, and `op` for the root itself.
    """

    def __init__(
        self,
        name: str,
        pattern: OpPattern,
        function: Callable[..., Replacement],
        dialect: Dialect,
        opaque: bool,
    ) -> None:
        self.name = name
        self.pattern = pattern
        self.function = function
        self.dialect = dialect
        self.opaque = opaque
        self.is_bare = pattern.operands is None and not (pattern.attrs or pattern.name)
        """Whether the pattern asks nothing of an op but its definition."""
        self.producers = [inner.definitions for _, inner in pattern.inner]
        """For each of these, one of its ops must give the root an operand."""
        code = function.__code__
        self.pick_arguments = _picker(code.co_varnames[: code.co_argcount])

    def matches(
        self, op: Operation, names: Bindings | None = None
    ) -> list[tuple[Arguments, tuple[Operation, ...]]]:
        """The function's arguments and the matched ops, for each way that `op` matches."""
        found = []
        for bindings, ops in match_op(self.pattern, op, ({}, ())):
            if self.opaque or not any(map(has_opaque_values, ops)):
                known = {**(names or names_in(op)), **bindings, "op": op}
                found.append((self.pick_arguments(known), ops))
        return found


def _picker(parameters: tuple[str, ...]) -> Callable[[Bindings], Arguments]:
    if len(parameters) > 1:
        return itemgetter(*parameters)
    if not parameters:
        return lambda _: ()
    (only,) = parameters
    return lambda known: (known[only],)


def names_in(op: Operation) -> Bindings:
    """What a rule's parameters may name, beside its pattern's captures."""
    if op.definition.variadic is not None:
        return {**op.attrs, **op.definition.named_operands(op.operands), "op": op}
    names = op.attrs.copy()
    for place, name in enumerate(op.definition.operand_names):
        names[name] = op.operands[place]
    names["op"] = op
    return names


def has_opaque_values(op: Operation) -> bool:
    for value in op.operands + op.results:  # noqa: SIM110  (a generator takes twice as long)
        if value.element.is_opaque:
            return True
    return False


class LazyFamily:
    """A module of rules that is imported when one of its `roots`, by short name, is first met."""

    def __init__(self, package: str, name: str, roots: str) -> None:
        self.module = f"{package}.{name}"
        self.roots = frozenset(roots.split())


class RuleSet:
    """Rules indexed by root op, tried in order. Arithmetic on values builds `dialect`'s ops."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._own: dict[OpDef, list[Rule]] = {}
        # A sum shares the indexes of its terms, so that making one costs next to nothing.
        self._parts: list[dict[OpDef, list[Rule]] | _LazyPart] = [self._own]

    def __call__(
        self, *roots: OpPattern | OpDef, name: str | None = None, opaque: bool = False
    ) -> Callable[[_Function], _Function]:
        """Decorates a rule's function. It sees quantized or untyped values only if `opaque`."""

        def register(function: _Function) -> _Function:
            for root in roots:
                pattern = OpPattern((root,)) if isinstance(root, OpDef) else root
                label = f"{function.__module__}.{name or function.__name__}"
                if len(roots) > 1:
                    label += f"[{pattern.definitions[0].name}]"
                rule = Rule(label, pattern, function, self.dialect, opaque)
                for definition in pattern.definitions:
                    self._own.setdefault(definition, []).append(rule)
            return function

        return register

    def __add__(self, other: RuleSet) -> RuleSet:
        total = RuleSet(self.dialect)
        total._parts[:0] = self._parts + other._parts
        return total

    @staticmethod
    def gathered(
        dialect: Dialect, families: Sequence[ModuleType | LazyFamily], name: str
    ) -> RuleSet:
        """The sets of this name in those of the families that have one."""
        total = RuleSet(dialect)
        for family in families:
            if isinstance(family, LazyFamily):
                total._parts.insert(-1, _LazyPart(family, name))
            elif hasattr(family, name):
                total._parts[-1:-1] = getattr(family, name)._parts
        return total

    def for_root(self, definition: OpDef) -> list[Rule]:
        """The rules for such an op, in order."""
        return [rule for part in self._parts for rule in part.get(definition, ())]

    @property
    def rules(self) -> list[Rule]:
        """All of them, for which every lazy family is imported."""
        lists = (rules for part in self._parts for rules in part.values())
        return list({rule: None for rules in lists for rule in rules})


class _LazyPart:
    """Stands for the index of one set of a lazy family."""

    def __init__(self, family: LazyFamily, name: str) -> None:
        self._family = family
        self._name = name

    def _loaded(self) -> RuleSet | None:
        return getattr(import_module(self._family.module), self._name, None)

    def get(self, definition: OpDef, default: Sequence[Rule]) -> Sequence[Rule]:
        rules = self._loaded() if definition.short_name in self._family.roots else None
        return rules.for_root(definition) if rules else default

    def values(self) -> list[list[Rule]]:
        rules = self._loaded()
        return [rules.rules] if rules else []
