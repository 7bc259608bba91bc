"""The attributes that say which axis of an operand plays which part."""

import re
from typing import ClassVar, Self

from tflower.ir.attributes import Structured

Axes = tuple[int, ...]

_INTEGER = r"-?[0-9]{1,18}"
_FIELD = re.compile(rf"\b(\w+)=({_INTEGER}|\[(?:{_INTEGER}(?:,{_INTEGER})*)?\])(?:,|$)")
_LIST = r"\[([\w,]+)\]"
_CONVOLUTION = re.compile(rf"#(?:stablehlo|mhlo)\.conv<{_LIST}x{_LIST}->{_LIST}>")


class _Fields(Structured):
    """Spelt as `#stablehlo.name<field = [0, 1], other = 2>`, without the lists that are empty."""

    name: ClassVar[str]

    @classmethod
    def parse(cls, text: str) -> Self | None:
        whole = re.fullmatch(rf"#(?:stablehlo|mhlo)\.{cls.name}<(.*)>", "".join(text.split()))
        if not whole or _FIELD.sub("", whole[1]):
            return None
        parsed, given = cls(), _FIELD.findall(whole[1])
        for field, spelt in given:
            numbers = tuple(map(int, re.findall(_INTEGER, spelt)))
            value = numbers if spelt.startswith("[") else numbers[0]
            if type(vars(parsed).get(field)) is not type(value):
                return None
            setattr(parsed, field, value)
        return parsed if len(dict(given)) == len(given) else None

    def spelling(self) -> str:
        fields = (
            f"{field} = {list(value) if isinstance(value, tuple) else value}"
            for field, value in vars(self).items()
            if value != ()
        )
        return f"#stablehlo.{self.name}<{', '.join(fields)}>"


class DotDimensions(_Fields):
    name = "dot"

    def __init__(
        self, batching: tuple[Axes, Axes] = ((), ()), contracting: tuple[Axes, Axes] = ((), ())
    ) -> None:
        self.lhs_batching_dimensions, self.rhs_batching_dimensions = batching
        self.lhs_contracting_dimensions, self.rhs_contracting_dimensions = contracting


class GatherDimensions(_Fields):
    name = "gather"

    def __init__(
        self,
        offset_dims: Axes = (),
        collapsed_slice_dims: Axes = (),
        operand_batching_dims: Axes = (),
        start_indices_batching_dims: Axes = (),
        start_index_map: Axes = (),
        index_vector_dim: int = 0,
    ) -> None:
        self.offset_dims = offset_dims
        self.collapsed_slice_dims = collapsed_slice_dims
        self.operand_batching_dims = operand_batching_dims
        self.start_indices_batching_dims = start_indices_batching_dims
        self.start_index_map = start_index_map
        self.index_vector_dim = index_vector_dim


class ScatterDimensions(_Fields):
    name = "scatter"

    def __init__(
        self,
        update_window_dims: Axes = (),
        inserted_window_dims: Axes = (),
        input_batching_dims: Axes = (),
        scatter_indices_batching_dims: Axes = (),
        scatter_dims_to_operand_dims: Axes = (),
        index_vector_dim: int = 0,
    ) -> None:
        self.update_window_dims = update_window_dims
        self.inserted_window_dims = inserted_window_dims
        self.input_batching_dims = input_batching_dims
        self.scatter_indices_batching_dims = scatter_indices_batching_dims
        self.scatter_dims_to_operand_dims = scatter_dims_to_operand_dims
        self.index_vector_dim = index_vector_dim


class _RawConvDimensions(_Fields):
    """The longer spelling, once its word `raw` is taken out."""

    name = "conv"

    def __init__(self) -> None:
        self.input_batch_dimension = self.input_feature_dimension = 0
        self.kernel_input_feature_dimension = self.kernel_output_feature_dimension = 0
        self.output_batch_dimension = self.output_feature_dimension = 0
        self.input_spatial_dimensions: Axes = ()
        self.kernel_spatial_dimensions: Axes = ()
        self.output_spatial_dimensions: Axes = ()

    def orders(self) -> tuple[Axes, Axes, Axes]:
        features = self.kernel_input_feature_dimension, self.kernel_output_feature_dimension
        return (
            (
                self.input_batch_dimension,
                *self.input_spatial_dimensions,
                self.input_feature_dimension,
            ),
            (*self.kernel_spatial_dimensions, *features),
            (
                self.output_batch_dimension,
                *self.output_spatial_dimensions,
                self.output_feature_dimension,
            ),
        )


class ConvDimensions(Structured):
    """Each is the transpose that gives NHWC or, of the kernel, HWIO; at any rank."""

    def __init__(self, image: Axes, kernel: Axes, result: Axes) -> None:
        self.image = image
        self.kernel = kernel
        self.result = result

    @classmethod
    def parse(cls, text: str) -> Self | None:
        text = "".join(text.split())
        if "<raw" in text and (raw := _RawConvDimensions.parse(text.replace("<raw", "<", 1))):
            orders = raw.orders()
            is_valid = all(sorted(order) == list(range(len(orders[0]))) for order in orders)
            return cls(*orders) if is_valid else None
        found = _CONVOLUTION.fullmatch(text)
        if not found:
            return None
        given = [labels.split(",") for labels in found.groups()]
        pairs = list(zip(given, _labels(len(given[0])), strict=True))
        if any(sorted(labels) != sorted(plain) for labels, plain in pairs):
            return None
        return cls(*(tuple(map(labels.index, plain)) for labels, plain in pairs))

    def spelling(self) -> str:
        image, kernel, result = (
            ", ".join(label for _, label in sorted(zip(order, plain, strict=True)))
            for order, plain in zip(vars(self).values(), _labels(len(self.image)), strict=True)
        )
        return f"#stablehlo.conv<[{image}]x[{kernel}]->[{result}]>"


def _labels(rank: int) -> list[list[str]]:
    spatial = list(map(str, range(rank - 2)))
    return [["b", *spatial, "f"], [*spatial, "i", "o"], ["b", *spatial, "f"]]
