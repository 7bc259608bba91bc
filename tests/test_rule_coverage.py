import importlib
import pkgutil
from collections import Counter

import tflower.passes
from tflower.rewrite import RuleSet


def all_rules():
    modules = pkgutil.walk_packages(tflower.passes.__path__, "tflower.passes.")
    members = [v for m in modules for v in vars(importlib.import_module(m.name)).values()]
    return {rule for member in members if isinstance(member, RuleSet) for rule in member.rules}


def test_rule_names_are_unique():
    counts = Counter(rule.name for rule in all_rules())
    assert len(counts) > 100
    assert [name for name, count in counts.items() if count > 1] == []


def test_every_rule_was_fired_and_checked(fired_rules):
    never_fired = sorted({rule.name for rule in all_rules()} - fired_rules)
    assert not never_fired, "\n".join(["no test fires:", *never_fired])
