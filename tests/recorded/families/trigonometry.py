import numpy as np

from tests.recorded.families.bitwise import each
from tests.recorded.recording import Fed, case, floats


def record():
    case("Bounded", each("Asin", "Acos", "Atanh"), Fed([-0.99, -0.5, 0, 0.25, 0.999, 2, np.nan]))
    case("Unbounded", each("Tan", "Atan", "Sinh", "Cosh", "Asinh"), floats(None, 5))
    case("Acosh", each("Acosh"), Fed([-1e30, 0.5, 1, 1.001, 7, 3e38, np.nan]))
