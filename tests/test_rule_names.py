from collections import Counter

from tests.harness.rewrite_checker import all_rules


def test_rule_names_are_unique():
    counts = Counter(rule.name for rule in all_rules())
    assert len(counts) > 100
    assert [name for name, count in counts.items() if count > 1] == []
