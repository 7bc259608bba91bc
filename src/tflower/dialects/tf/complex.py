"""Making complex numbers, and taking them apart."""

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import declare_numeric
from tflower.kernels import complex as k
from tflower.kernels.elementwise import unary

Complex = declare("Complex", "real imag", k.COMPLEX)
Real = declare("Real", "x", k.REAL)
Imag = declare("Imag", "x", k.IMAG)
ComplexAbs = declare("ComplexAbs", "x", k.COMPLEX_ABS)
Angle = declare("Angle", "x", k.ANGLE)
Conj = declare_numeric("Conj", "x", unary(np.conj))
