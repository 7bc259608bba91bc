"""Computing with a complex tensor as two real ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from operator import mul
from typing import Any

from tflower.dialects import tf
from tflower.ir import Array, Dense, ElementType, Value, dense
from tflower.ir.types import Kind

Product = Callable[[Value, Value], Value]


def is_complex(x: Value) -> bool:
    return x.element.kind is Kind.COMPLEX


@dataclass(frozen=True)
class Parts:
    """`real` has the shape of the whole, and `imag` broadcasts to it. None stands for zeros."""

    real: Value
    imag: Value | None = None

    @staticmethod
    def of(x: Value) -> Parts:
        """Where `x` was just joined, they are the values that it was joined from."""
        if not is_complex(x):
            return Parts(x)
        if joining := x.defined_by(tf.Complex):
            real, imag = joining.operands
            is_real = imag.constant is not None and imag.constant.splat() == 0
            full_imag = None if is_real else _expanded(imag, real, x)
            return Parts(_expanded(real, imag, x), full_imag)
        is_real = x.constant is not None and not _elements_of(x.constant).imag.any()
        return Parts(tf.Real(x), None if is_real else tf.Imag(x))

    @staticmethod
    def constant(values: Array, element: ElementType) -> Parts:
        """`element` is the type of each part."""
        make = tf.DIALECT.make_constant
        return Parts(make(dense(values.real, element)), make(dense(values.imag, element)))

    def both(self) -> tuple[Value, Value]:
        return self.real, self.imag or tf.ZerosLike(self.real)

    def joined(self) -> Value:
        return tf.Complex(self.real, self.imag or 0)

    def map(self, linear: Callable[[Value], Value]) -> Parts:
        real, imag = linear(self.real), self.imag and linear(self.imag)
        if imag and self.imag and self.imag.has_shape_of(self.real):
            imag.refine(real.shape)
        return Parts(real, imag)

    def conjugate(self) -> Parts:
        return Parts(self.real, self.imag and -self.imag)

    def times(self, other: Parts, product: Product = mul) -> Parts:
        """`product` may be anything that is linear in each of its operands."""
        (a, b), (c, d) = (self.real, self.imag), (other.real, other.imag)
        if b and d:
            return Parts(product(a, c) - product(b, d), product(a, d) + product(b, c))
        return Parts(product(a, c), product(b, c) if b else d and product(a, d))


def _expanded(part: Value, other: Value, whole: Value) -> Value:
    if part.has_shape_of(whole):
        return part
    own, others = tf.Shape(part), tf.Shape(other)
    shape = others if other.has_shape_of(whole) else tf.BroadcastArgs(own, others)
    expanded = tf.BroadcastTo(part, shape)
    expanded.refine(whole.shape)
    return expanded


def _elements_of(constant: Dense) -> Any:
    """A splat may claim any size."""
    return constant.array() if constant.splat() is None else constant.splat()
