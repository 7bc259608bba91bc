import numpy as np

from tests.recorded.families.bitwise import each
from tests.recorded.recording import Fed, case, floats, op


def record():
    of_results = "SigmoidGrad TanhGrad SqrtGrad RsqrtGrad ReciprocalGrad InvGrad".split()
    case("Functions", each(*of_results), Fed([0, np.nan, 0.5, 2, -3]), Fed([0, 0, 3, -1, 2]))
    case("Complex", each(*of_results[:3]), Fed([1 + 2j], np.complex64), Fed([3 - 1j], np.complex64))
    activations = "Relu Relu6 LeakyRelu Elu Selu Softplus Softsign".split()
    case(
        "Activations",
        each(*(f"{name}Grad" for name in activations)),
        floats(7, low=1),
        Fed([-7, -0.5, 0, 3, 6, 100, np.nan]),
    )
    op("BiasAddGrad", floats(None, 2, 3))
    op("BiasAddGrad", floats(2, None, 3, 2), data_format="NCHW")
