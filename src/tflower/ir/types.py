"""Element types, which are interned so that `is` compares them, and tensor types."""

from __future__ import annotations

import enum
from functools import cache, cached_property
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

_NOT_IN_NUMPY = ("bfloat", "float8")


class Kind(enum.Enum):
    BOOL = enum.auto()
    INTEGER = enum.auto()
    FLOAT = enum.auto()
    COMPLEX = enum.auto()
    QUANTIZED = enum.auto()
    STRING = enum.auto()
    RESOURCE = enum.auto()
    VARIANT = enum.auto()
    ABSENT = enum.auto()
    UNKNOWN = enum.auto()


class ElementType:
    """The type of a tensor's elements. `name` is its MLIR spelling.

    Without `in_tensor`, it is the whole type of a value that is no tensor, such as `none`.
    """

    def __init__(
        self, name: str, kind: Kind, numpy_name: str = "object", in_tensor: bool = True
    ) -> None:
        self.in_tensor = in_tensor
        self.name = name
        self.kind = kind
        self.numpy_name = numpy_name
        self.is_float = kind is Kind.FLOAT
        self.is_integer = kind is Kind.INTEGER
        self.is_number = kind in (Kind.BOOL, Kind.INTEGER, Kind.FLOAT, Kind.COMPLEX)
        # Ordinary rewrites and kernels would misread such elements.
        self.is_opaque = kind in (Kind.QUANTIZED, Kind.UNKNOWN)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """How numpy holds such elements."""
        if self.numpy_name.startswith(_NOT_IN_NUMPY):
            import ml_dtypes  # Slow to import, and seldom needed.

            added: np.dtype[Any] = np.dtype(getattr(ml_dtypes, self.numpy_name))
            return added
        return np.dtype(self.numpy_name)

    def __repr__(self) -> str:
        return self.name


BOOL = ElementType("i1", Kind.BOOL, "bool")
I2, I4 = (ElementType(f"i{n}", Kind.INTEGER, "int8") for n in (2, 4))
U4 = ElementType("ui4", Kind.INTEGER, "uint8")
I8, I16, I32, I64 = (ElementType(f"i{n}", Kind.INTEGER, f"int{n}") for n in (8, 16, 32, 64))
U8, U16, U32, U64 = (ElementType(f"ui{n}", Kind.INTEGER, f"uint{n}") for n in (8, 16, 32, 64))
F16, F32, F64 = (ElementType(f"f{n}", Kind.FLOAT, f"float{n}") for n in (16, 32, 64))
BF16 = ElementType("bf16", Kind.FLOAT, "bfloat16")
F8_E4M3 = ElementType("f8E4M3FN", Kind.FLOAT, "float8_e4m3fn")
F8_E5M2 = ElementType("f8E5M2", Kind.FLOAT, "float8_e5m2")
C64 = ElementType("complex<f32>", Kind.COMPLEX, "complex64")
C128 = ElementType("complex<f64>", Kind.COMPLEX, "complex128")
STRING = ElementType("!tf_type.string", Kind.STRING)
VARIANT = ElementType("!tf_type.variant", Kind.VARIANT)
ABSENT = ElementType("none", Kind.ABSENT, in_tensor=False)
"""An optional operand that is left out."""
UNTYPED = ElementType("!tflower.unknown", Kind.UNKNOWN)
"""A result of an op that has no declaration, or of one that depends on such a result."""

HALVES = (F16, BF16)
NARROW_BITS = {I2: 2, I4: 4, U4: 4}
"""The integers that are narrower than the byte in which numpy holds each."""

_NUMBERS = (BOOL, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64, BF16, C64, C128)
_BY_NUMPY_NAME = {e.numpy_name: e for e in (*_NUMBERS, F8_E4M3, F8_E5M2, STRING)}
BY_NAME = {e.name: e for e in (*_BY_NUMPY_NAME.values(), *NARROW_BITS, VARIANT, ABSENT, UNTYPED)}


@cache
def element_of(dtype: np.dtype[Any]) -> ElementType:
    return _BY_NUMPY_NAME[dtype.name]


class TensorType(NamedTuple):
    """`shape` is None when unranked, and holds None for a dynamic size."""

    element: ElementType
    shape: tuple[int | None, ...] | None

    def either(self, other: TensorType) -> TensorType:
        """With the sizes that hold whichever of the two shapes a tensor has."""
        if self.shape is None or other.shape is None or len(self.shape) != len(other.shape):
            return TensorType(self.element, None)
        pairs = zip(self.shape, other.shape, strict=True)
        return TensorType(self.element, tuple(m if m == n else None for m, n in pairs))

    def both(self, other: TensorType) -> TensorType:
        """With the sizes that a compatible `other` adds."""
        if self.shape is None or other.shape is None:
            return TensorType(self.element, other.shape if self.shape is None else self.shape)
        pairs = zip(self.shape, other.shape, strict=True)
        return TensorType(self.element, tuple(n if m is None else m for m, n in pairs))

    def __repr__(self) -> str:
        if not self.element.in_tensor:
            return self.element.name
        if self.shape is None:
            return f"tensor<*x{self.element}>"
        sizes = "".join("?x" if size is None else f"{size}x" for size in self.shape)
        return f"tensor<{sizes}{self.element}>"


@cache
def foreign_type(name: str, in_tensor: bool = True) -> ElementType:
    """A type that is known only by its spelling."""
    return ElementType(name, Kind.UNKNOWN, in_tensor=in_tensor)


class Signature(ElementType):
    """The type of a function."""

    def __init__(
        self, name: str, inputs: tuple[TensorType, ...], results: tuple[TensorType, ...]
    ) -> None:
        super().__init__(name, Kind.UNKNOWN)
        self.inputs = inputs
        self.results = results


@cache
def signature_type(
    name: str, inputs: tuple[TensorType, ...], results: tuple[TensorType, ...]
) -> Signature:
    return Signature(name, inputs, results)


class ReferenceType(ElementType):
    """The elements of a TF1 variable that ops may write in place, such as `!tf_type.f32ref`."""

    def __init__(self, name: str, target: ElementType) -> None:
        super().__init__(name, Kind.UNKNOWN)
        self.target = target


@cache
def reference_type(name: str, target: ElementType) -> ReferenceType:
    return ReferenceType(name, target)


class ResourceType(ElementType):
    """A handle to a variable that holds a tensor of type `held`, if that is known."""

    def __init__(self, held: TensorType | None) -> None:
        super().__init__("!tf_type.resource" + (f"<{held}>" if held else ""), Kind.RESOURCE)
        self.held = held


@cache
def resource_type(held: TensorType | None) -> ResourceType:
    return ResourceType(held)


class Quantization(NamedTuple):
    """real = scale * (stored - zero_point), for each block of the tensor.

    `blocks` has an (axis, block size) pair for each axis along which the parameters vary: none
    is per tensor, one of size 1 is per axis. The parameters are in row-major order of blocks,
    whose counts are `grid` when there are several axes.
    """

    storage: ElementType
    expressed: ElementType
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    blocks: tuple[tuple[int, int], ...] = ()
    grid: tuple[int, ...] = ()
    storage_range: tuple[int, int] | None = None


class QuantizedType(ElementType):
    def __init__(self, quantization: Quantization) -> None:
        super().__init__("", Kind.QUANTIZED, quantization.storage.numpy_name)
        del self.name
        self.quantization = quantization

    @cached_property
    def name(self) -> str:  # type: ignore[override]
        """Spelling thousands of scales is slow, and seldom needed."""
        return _spell_quantized(self.quantization)


_quantized: WeakValueDictionary[Quantization, QuantizedType] = WeakValueDictionary()
"""Weak, since every trial of a quantization makes thousands of scales."""


def quantized_type(quantization: Quantization) -> QuantizedType:
    return _quantized.setdefault(quantization, QuantizedType(quantization))


def _spell_quantized(q: Quantization) -> str:
    storage = q.storage.name.replace("ui", "u")
    if q.storage_range:
        storage += f"<{q.storage_range[0]}:{q.storage_range[1]}>"
    parts = [
        np.format_float_scientific(scale, trim="0") + (f":{zero}" if zero else "")
        for scale, zero in zip(q.scales, q.zero_points, strict=True)
    ]
    axes = ""
    if q.blocks:
        per_axis = len(q.blocks) == 1 and q.blocks[0][1] == 1
        pairs = ", ".join(f"{axis}:{size}" for axis, size in q.blocks)
        axes = f":{q.blocks[0][0]}" if per_axis else f":{{{pairs}}}"
        for count in reversed(q.grid or (len(parts),)):
            parts = [f"{{{','.join(parts[i : i + count])}}}" for i in range(0, len(parts), count)]
    return f"!quant.uniform<{storage}:{q.expressed}{axes}, {parts[0]}>"


def float_limits(element: ElementType) -> np.finfo[Any]:
    if element.numpy_name.startswith(_NOT_IN_NUMPY):
        import ml_dtypes

        return ml_dtypes.finfo(element.dtype)  # type: ignore[no-untyped-call]
    return np.finfo(element.dtype)


def bits_of(element: ElementType) -> int:
    return NARROW_BITS.get(element, 8 * element.dtype.itemsize)
