import pytest

from tflower.rewrite import observing


@pytest.fixture(autouse=True)
def unwatched(rewrite_checker, tmp_path, monkeypatch):
    """These tests plant faults, which the rewrite checker would find first."""
    monkeypatch.chdir(tmp_path)
    with observing(None):
        yield
