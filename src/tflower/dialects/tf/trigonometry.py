"""The tangent, the hyperbolic functions, and the inverses."""

import numpy as np

from tflower.dialects.tf.type_checks import declare_inexact
from tflower.kernels.elementwise import unary

Acos = declare_inexact("Acos", "x", unary(np.arccos))
Acosh = declare_inexact("Acosh", "x", unary(np.arccosh))
Asin = declare_inexact("Asin", "x", unary(np.arcsin))
Asinh = declare_inexact("Asinh", "x", unary(np.arcsinh))
Atan = declare_inexact("Atan", "x", unary(np.arctan))
Atanh = declare_inexact("Atanh", "x", unary(np.arctanh))
Cosh = declare_inexact("Cosh", "x", unary(np.cosh))
Sinh = declare_inexact("Sinh", "x", unary(np.sinh))
Tan = declare_inexact("Tan", "x", unary(np.tan))
