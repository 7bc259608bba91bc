"""The gamma function's logarithm and its derivative, and the inverse of the error function."""

from tflower.dialects.tf.type_checks import declare_real
from tflower.kernels import special as k

Digamma = declare_real("Digamma", "x", k.DIGAMMA)
Erfinv = declare_real("Erfinv", "x", k.ERFINV)
Lgamma = declare_real("Lgamma", "x", k.LGAMMA)
Ndtri = declare_real("Ndtri", "x", k.NDTRI)
