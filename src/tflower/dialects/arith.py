"""The `arith` dialect: the constant that other dialects share."""

from tflower.ir import Dense, Dialect
from tflower.kernels import creation

DIALECT = Dialect("arith")

constant = DIALECT.constant = DIALECT.declare("constant", "", creation.CONSTANT, value=Dense)
