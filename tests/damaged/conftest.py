import pytest

from tests.damaged.runner import Mutant, Runner


@pytest.fixture(scope="session")
def runner():
    with Runner() as shared:
        yield shared


def _outcome(runner, name, data, output, call, options):
    data = data.encode() if isinstance(data, str) else data
    return runner.outcome(Mutant({name: data}, name, output, options, call=call))


@pytest.fixture
def refused(runner):
    """Gives the message with which a file is refused, under the runner's limits."""

    def refuse(name, data, output="out.tflite", call=None, **options):
        kind, message = _outcome(runner, name, data, output, call, options)
        assert kind == "error", (kind, message)
        return message

    return refuse


@pytest.fixture
def converted_size(runner):
    """Gives the size of the file that comes of one, under the runner's limits."""

    def convert(name, data, output="out.tflite", call=None, **options):
        assert _outcome(runner, name, data, output, call, options) == ("result", "")
        return runner.output_size

    return convert
