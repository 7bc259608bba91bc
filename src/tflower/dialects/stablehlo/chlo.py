"""The `chlo` ops that jax writes beside StableHLO's, and that XLA expands into those."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tflower.dialects.stablehlo.elementwise import FLOATS, INEXACT, on_elements, total_order
from tflower.dialects.stablehlo.numbers import arithmetic
from tflower.ir import Array, Dialect, Inferred, Semantics, Value
from tflower.ir.types import I32
from tflower.kernels import elementwise as k
from tflower.kernels import special
from tflower.kernels.checks import require

DIALECT = Dialect("chlo")
DIALECT.omits_defaults = DIALECT.has_exact_types = True

_OF_INEXACT: dict[str, Callable[[Array], Any]] = {
    "acos": np.arccos,
    "acosh": np.arccosh,
    "asin": np.arcsin,
    "asinh": np.arcsinh,
    "atan": np.arctan,
    "atanh": np.arctanh,
    "cosh": np.cosh,
    "sinh": np.sinh,
    "square": np.square,
    "tan": np.tan,
}


def _infer_top_k(x: Value, k: int, **_: bool) -> list[Inferred]:
    require(x.rank != 0, "its input must not be a scalar")
    last = x.shape[-1] if x.shape else None
    fits = k >= 0 and not (isinstance(last, int) and k > last)
    require(fits, f"cannot take the top {k} of {x.type}")
    shape = x.shape and (*x.shape[:-1], k)
    return [(x.element, shape), (I32, shape)]


def _top_k(x: Array, k: int, **_: bool) -> list[Array]:
    require(k <= x.shape[-1] and x.dtype.kind != "c", f"cannot take the top {k} of this input")
    keys = x if x.dtype.kind in "biu" else total_order(x)
    places = np.argsort(~keys, kind="stable")[..., :k]
    return [np.take_along_axis(x, places, -1), places]


for _name, _kernel in _OF_INEXACT.items():
    DIALECT.declare(_name, "x", on_elements(INEXACT, k.unary(_kernel)))
DIALECT.declare("erf", "x", on_elements(FLOATS, k.ERF))
DIALECT.declare("erfc", "x", on_elements(FLOATS, k.ERFC))
DIALECT.declare("erf_inv", "x", on_elements(FLOATS, special.ERFINV))
DIALECT.declare("lgamma", "x", on_elements(FLOATS, special.LGAMMA))
DIALECT.declare("next_after", "x y", on_elements(FLOATS, k.binary(np.nextafter)))
DIALECT.declare("top_k", "x", arithmetic(Semantics(_infer_top_k, _top_k)), k=int, is_stable=True)
