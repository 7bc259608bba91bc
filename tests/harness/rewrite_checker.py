"""Evaluates both sides of every rewrite, and verifies the IR after every pass."""

import importlib
import itertools
import pkgutil

import numpy as np

import tflower.passes
from tests.harness.building import random, random_of
from tests.harness.comparing import assert_close
from tflower import Error
from tflower.dialects import func
from tflower.interpreter import Interpreter
from tflower.ir import Effect, Region, effects_of, is_static
from tflower.ir.types import STRING, UNTYPED
from tflower.kernels.control_flow import loop_body
from tflower.kernels.lists import TensorList
from tflower.rewrite import Observer, RuleSet
from tflower.rewrite.rules import has_opaque_values


def all_rules():
    modules = pkgutil.walk_packages(tflower.passes.__path__, "tflower.passes.")
    members = [v for m in modules for v in vars(importlib.import_module(m.name)).values()]
    return {rule for member in members if isinstance(member, RuleSet) for rule in member.rules}


class _NotRunnable(Exception):
    """The value depends on an op that has no declaration."""


class RewriteChecker(Observer):
    """Runs from the function's inputs, because rules may rely on what is known of sizes."""

    def __init__(self, fired):
        self.fired = fired
        self.examples = None
        # Text may hold ops that have no kernel, or that random inputs do not suit.
        self.source_may_fail = False
        self.module = None
        self.usual = _Draw(self)
        # A rule must not take two dynamic sizes for the same, nor forget that one may be 1.
        self.unusual = [_Draw(self, sizes) for sizes in ((2, 4, 5), (1, 3), (3, 1), (1,))]

    def expect_inputs_like(self, examples):
        """Sizes and integers must often be valid together, so they come from these arrays."""
        self.examples = examples

    def before_pass(self, name, module):
        self.module = module

    def after_pass(self, name, module):
        module.verify()
        if name == "tf-freeze-variables":  # Only now does what a read gives follow from the data.
            for draw in (self.usual, *self.unusual):
                draw.forget_state()
        if name == "tfl-mark-trained-ranges":  # What follows a QUANTIZE has no reference.
            for draw in (self.usual, *self.unusual):
                draw.values = {}

    def on_rewrite(self, rule, op, replacements):
        pairs = [(old, new) for old, new in zip(op.results, replacements, strict=True) if new]
        inputs = _function_of(op).regions[0].arguments
        dynamic = not all(is_static(value.shape) for value in inputs)
        for draw in (self.usual, *(self.unusual if dynamic else ())):
            try:
                expected = [draw.evaluate(old) for old, _ in pairs]
            except _NotRunnable:
                if self.source_may_fail and has_opaque_values(op):
                    break  # There is no reference for these, so the test's CHECK lines must do.
                return
            except Error:
                if draw is self.usual and (self.source_may_fail or _is_in_branch(op)):
                    return
                if draw is self.usual:
                    raise
                continue  # The source itself rejects these sizes.
            for (_, new), value in zip(pairs, expected, strict=True):
                _assert_same(draw.evaluate(new), value, f"{rule} at {op}")
        self.fired.add(rule)


class _Draw:
    """Every value of a function for one set of inputs, computed when first asked for."""

    def __init__(self, checker, dynamic_sizes=None):
        self.checker = checker
        self.dynamic_sizes = dynamic_sizes and itertools.cycle(dynamic_sizes)
        self.values = {}
        self.variables = {}

    def forget_state(self):
        if self.variables:
            self.values, self.variables = {}, {}

    def evaluate(self, root):
        todo = [(root, None)]
        while todo:
            value, inputs = todo.pop()
            if value in self.values:
                continue
            if value.element.is_opaque or (value.op is None and not _can_draw(value)):
                raise _NotRunnable
            if inputs is None:
                inputs = self._inputs(value)
                todo += [(value, inputs), *((operand, None) for operand in inputs)]
            elif value.op:
                self._run(value.op, inputs)
            else:
                self.values[value] = self.values[inputs[0]] if inputs else self._input(value)
        return self.values[root]

    def _inputs(self, value):
        if value.op:
            return value.op.inputs()
        region = _region_of(value)
        if region.owner.definition is func.func:
            return []
        if len(region.arguments) != len(region.owner.operands):
            raise _NotRunnable
        return [region.owner.operands[region.arguments.index(value)]]  # A loop's first turn.

    def _run(self, op, inputs):
        if any(r.element is UNTYPED for nested in op.walk() for r in nested.results):
            raise _NotRunnable
        interpreter = Interpreter(self.checker.module)
        # Both sides of a rule must start from the same variables.
        writes = effects_of(op) & Effect.WRITES
        interpreter.variables = dict(self.variables) if writes else self.variables
        interpreter.values = {value: self.values[value] for value in inputs}
        interpreter.run_op(op)
        self.values |= {result: interpreter.values[result] for result in op.results}

    def _input(self, value):
        arguments, examples = _region_of(value).arguments, self.checker.examples
        fits = examples is not None and len(examples) == len(arguments)
        example = np.asarray(examples[arguments.index(value)]) if fits else random_of(value.type)
        if self.dynamic_sizes:
            shape = [next(self.dynamic_sizes) if n is None else n for n in value.type.shape]
            example = np.resize(example, shape)
        if example.dtype.kind != "f" or example.size < 2 or not np.isfinite(example).all():
            return example
        return random(*example.shape, dtype=example.dtype, low=example.min(), high=example.max())


def _assert_same(got, expected, label):
    if not (isinstance(expected, np.ndarray) and isinstance(expected[()], TensorList)):
        return assert_close(got, expected, label)
    for ours, theirs in zip(got.item().items, expected.item().items, strict=True):
        assert (ours is None) == (theirs is None), label
        if ours is not None:
            assert_close(ours, theirs, label)


def _can_draw(argument):
    is_input = _region_of(argument).owner.definition is func.func
    return not is_input or (
        argument.shape is not None and (argument.element.is_number or argument.element is STRING)
    )


def _is_in_branch(op):
    """What it computes need be valid only when the branch is taken."""
    owner = op.parent.owner
    return owner.definition is not func.func and (not loop_body(owner) or _is_in_branch(owner))


def _function_of(op):
    while op.definition is not func.func:
        op = op.parent.owner
    return op


def _region_of(argument) -> Region:
    region = next(iter(argument.users)).parent
    while argument not in region.arguments:
        region = region.owner.parent
    return region
