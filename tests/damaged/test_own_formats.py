"""Each mutant of a file that we write gives a result or a short error."""

from itertools import islice
from random import Random

import pytest

from tests.damaged import arrays, portable, text, tflite
from tests.damaged.runner import run


@pytest.mark.parametrize(("family", "count"), [(text, 1000), (tflite, 600), (arrays, 400)])
def test_mutants(family, count):
    outcomes = run(islice(family.mutants(Random(0)), count))
    assert not outcomes.failures, str(outcomes)
    assert min(outcomes.counts["result"], outcomes.counts["error"]) > count / 20


def test_mutants_of_a_portable_artifact():
    outcomes = run(islice(portable.mutants(Random(0)), 3))
    assert not outcomes.failures, str(outcomes)
    assert outcomes.counts["error"]
