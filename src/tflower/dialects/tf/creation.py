"""Ops that make a tensor from a few numbers."""

import numpy as np

from tflower.dialects.tf.dialect import DIALECT, declare
from tflower.dialects.tf.type_checks import with_ranks
from tflower.ir import Dense
from tflower.kernels import creation as k
from tflower.kernels.elementwise import unary

Const = declare("Const", "", k.CONSTANT, value=Dense)
DIALECT.constant = Const.loose_form = Const
Fill = declare("Fill", "dims value", k.FILL)
OneHot = declare(
    "OneHot", "labels depth on off", with_ranks(k.ONE_HOT, depth=[0], on=[0], off=[0]), axis=-1
)
OnesLike = declare("OnesLike", "x", unary(np.ones_like))
Range = declare("Range", "start limit delta", k.RANGE)
ZerosLike = declare("ZerosLike", "x", unary(lambda x: np.full_like(x, k.zero_of(x.dtype))))
