import numpy as np

from tests.recorded.families.bitwise import each
from tests.recorded.recording import Fed, case


def record():
    case("Gamma", each("Lgamma", "Digamma"), Fed([-7.3, -0.5, 0.01, 1, 2, 2.5, 40, np.nan]))
    case("Quantiles", each("Erfinv", "Ndtri"), Fed([-0.9, 0.001, 0.3, 0.5, 0.999, 2, np.nan]))
