import gc

import pytest
from hypothesis import settings

from tests.harness.building import reseed
from tests.harness.rewrite_checker import RewriteChecker, all_rules
from tflower.rewrite import observing

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")

_fired = set()


@pytest.fixture(autouse=True)
def rewrite_checker(request):
    """Watches every pass that a test runs in this process."""
    reseed(request.node.nodeid)
    checker = RewriteChecker(_fired)
    with observing(checker):
        yield checker


def pytest_collection_finish():
    gc.freeze()  # Else each full collection would walk all the tests and their modules.


def pytest_unconfigure():
    gc.unfreeze()  # IREE reports as leaks what is not collected at the end.


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    _fired.update(getattr(node, "workeroutput", {}).get("fired", ()))


def pytest_sessionfinish(session, exitstatus):
    """A run of the whole suite fails if it leaves a rule unfired."""
    config, option = session.config, session.config.option
    if hasattr(config, "workeroutput"):
        config.workeroutput["fired"] = sorted(_fired)
        return
    is_part = config.args_source is pytest.Config.ArgsSource.ARGS or option.collectonly
    if is_part or option.keyword or option.markexpr or config.getoption("lf", False):
        return
    if exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        for name in sorted({rule.name for rule in all_rules()} - _fired):
            config.get_terminal_writer().line(f"\nFAILED: no test fires {name}", red=True)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
