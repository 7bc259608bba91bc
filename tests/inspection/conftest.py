import json

import pytest

from tests.analysis.conftest import unwatched  # noqa: F401
from tflower.cli import main


@pytest.fixture
def command(capsys):
    def run(*words):
        capsys.readouterr()
        return main(list(map(str, words))), *capsys.readouterr()

    return run


@pytest.fixture
def inspected(command):
    def run(*words):
        status, out, err = command("inspect", "--json", *words)
        assert status == 0, err
        return json.loads(out)

    return run
