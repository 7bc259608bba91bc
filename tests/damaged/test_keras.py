from itertools import islice
from random import Random

from tests.damaged import keras
from tests.damaged.runner import run


def test_each_mutant_converts_or_is_refused():
    outcomes = run(islice(keras.mutants(Random(0)), 250))
    assert not outcomes.failures, str(outcomes)
    assert min(outcomes.counts["result"], outcomes.counts["error"]) > 50
