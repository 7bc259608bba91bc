import pytest
from hypothesis import settings

from tests.harness.building import reseed
from tests.harness.rewrite_checker import RewriteChecker
from tflower.rewrite import observing

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")

_LAST = "test_every_rule_was_fired_and_checked"


@pytest.fixture(scope="session")
def fired_rules():
    return set()


@pytest.fixture(autouse=True)
def rewrite_checker(request, fired_rules):
    """Watches every pass that a test runs in this process."""
    reseed(request.node.nodeid)
    checker = RewriteChecker(fired_rules)
    with observing(checker):
        yield checker


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: item.name == _LAST)
    whole_suite = config.args_source is not pytest.Config.ArgsSource.ARGS and not (
        config.option.keyword or config.option.markexpr or config.getoption("lf", False)
    )
    if not whole_suite and items and items[-1].name == _LAST:
        items[-1].add_marker(pytest.mark.skip(reason="needs the whole suite"))
