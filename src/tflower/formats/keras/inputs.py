"""The inputs that a model declares."""

from typing import Any

from tflower.errors import Unsupported, quote
from tflower.formats.keras.nests import flatten, is_sequence, map_leaves
from tflower.formats.keras.serialization import element_named
from tflower.formats.keras.tree import Layer, blaming
from tflower.ir import TensorType
from tflower.ir.types import F32
from tflower.kernels.checks import HIGHEST_RANK


def input_type(layer: Layer) -> TensorType:
    """That of an `InputLayer`, or in Keras 2 of the first layer of a Sequential."""
    config = layer.config
    with blaming(layer.location):
        if config.get("sparse") or config.get("ragged"):
            raise Unsupported("sparse and ragged inputs are not supported")
        name = config.get("dtype") or "float32"
        element = element_named(name) if isinstance(name, str) else F32
        return TensorType(
            element, _shape(config.get("batch_shape", config.get("batch_input_shape")))
        )


def input_layers(model: Layer) -> Any:
    """In the structure in which a functional model takes its inputs."""
    assert model.wiring
    by_name = {layer.name: layer for layer in model.children()}
    return map_leaves(lambda reference: by_name[reference.layer], model.wiring.inputs)


def declared_inputs(model: Layer) -> list[tuple[str, TensorType]]:
    if model.wiring:
        layers = input_layers(model)
        names = keys_of(layers) or [layer.name for layer in flatten(layers)]
        return list(zip(names, map(input_type, flatten(layers)), strict=True))
    shape = model.config.get("build_input_shape") or model.built_for
    if not (model.class_name == "Sequential" and model.children()):
        return [("input", TensorType(F32, _shape(shape)))]
    first = model.children()[0]
    if first.class_name == "InputLayer":
        return [(first.name, input_type(first))]
    if first.config.get("batch_input_shape"):
        return [(f"{first.name}_input", input_type(first))]
    if first.wiring or (shape is None and "layers" in first.sublayers):
        return [(f"{first.name}_input", tensor) for _, tensor in declared_inputs(first)]
    return [(f"{first.name}_input", TensorType(F32, _shape(shape)))]


def keys_of(nest: Any) -> list[str]:
    """The names that a plain dict gives to a model's inputs or outputs."""
    is_plain = type(nest) is dict and len(flatten(nest)) == len(nest)
    return sorted(nest) if is_plain else []


def _shape(sizes: Any) -> tuple[int | None, ...] | None:
    if sizes is None:
        return None
    is_list = is_sequence(sizes) and len(sizes) <= HIGHEST_RANK
    if is_list and all(size is None or (type(size) is int and 0 <= size < 2**31) for size in sizes):
        return tuple(sizes)
    raise Unsupported(f"{quote(str(sizes))} is not the shape of one input")
