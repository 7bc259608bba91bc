"""Mutants of `.mlirbc` files. Each takes a second, since jaxlib reads it in a new process."""

from tests import models
from tests.damaged.originals import converted
from tests.damaged.runner import Mutant, damage

_PER_ORIGINAL = 50


def mutants(random):
    while True:
        name = random.choice(models.NAMES)
        data = converted(models.path_of(name), None, "out.mlirbc")
        for _ in range(_PER_ORIGINAL if data else 0):
            yield Mutant({"in.mlirbc": damage(data, random)}, "in.mlirbc", "out.mlir", note=name)
