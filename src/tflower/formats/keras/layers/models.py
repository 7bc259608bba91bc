"""Sequential and functional models, which may be layers of other models."""

from itertools import pairwise
from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.sizes import ranked_shape
from tflower.errors import Unsupported, quote
from tflower.formats.keras.calls import Call
from tflower.formats.keras.inputs import input_layers, input_type
from tflower.formats.keras.kinds import Config, layer
from tflower.formats.keras.nests import flatten, map_leaves, unwrapped
from tflower.formats.keras.serialization import Reference
from tflower.formats.keras.tree import Layer
from tflower.ir import Value


def _layers(config: Config) -> dict[str, Any]:
    return {"layers": list(config["layers"])}


def _conformed(call: Call, x: Value | None, mask: Value | None, declared: Layer) -> Value | None:
    """Keras casts to an input's type, and adds or drops a last axis of size 1."""
    if x is None:  # An optional input.
        return None
    element, shape = input_type(declared)
    mask = mask or call.mask_of(x)
    if call.version < (2, 3) or call.function.is_standalone:  # These leave the axes alone.
        shape = None
    if shape is not None and x.rank == len(shape) + 1 and ranked_shape(x)[-1] == 1:
        x = tf.Squeeze(x, squeeze_dims=(-1,))
    elif shape is not None and x.rank == len(shape) - 1 and shape[-1] == 1:
        x = tf.ExpandDims(x, -1)
    return call.with_mask(call.typed(x, element), mask)


def _as_it_is(call: Call, outputs: Any) -> Any:
    def keep(y: Value) -> Value:
        return call.with_mask(call.with_element(y, call.element_of(y)), call.mask_of(y))

    return map_leaves(keep, outputs)


def _check_padding(call: Call, source: Layer, y: Any, saved_shape: Any) -> None:
    """Until 3.15, Keras 3 lost this option. The shape that the next layer was given shows it."""
    is_unsaved = source.class_name.endswith("DTranspose") and "output_padding" not in source.config
    if not (is_unsaved and call.generation == 3 and saved_shape):
        return
    pairs = zip(ranked_shape(y)[1:], saved_shape[1:], strict=False)
    gaps = [abs(a - b) for a, b in pairs if isinstance(a, int) and isinstance(b, int)]
    # A larger gap is that of a layer that was first used on another size.
    if 0 < max(gaps, default=0) < max(source.config["strides"]):
        raise source.location.error("the Keras that saved it did not save its output_padding")


@layer("InputLayer", ignores="batch_shape sparse ragged optional type_spec", autocast=False)
def input_layer(call: Call, inputs: Value, mask: Value | None = None) -> Value | None:
    return _conformed(call, inputs, mask, call.layer)


@layer("Pipeline", sublayers=_layers, requires="layers", autocast=False, since=(3,))
@layer("Sequential", sublayers=_layers, ignores="layers build_input_shape", autocast=False)
def sequential(call: Call, inputs: Any, mask: Any = None) -> Any:
    if isinstance(inputs, Value) and isinstance(mask, Value):
        inputs = call.with_mask(inputs, mask)
    for before, inner in pairwise([call.layer, *call.sublayers("layers")]):
        _check_padding(call, before, inputs, inner.built_for)
        inputs = call.apply(inner, inputs)
    return _as_it_is(call, inputs)


@layer("Functional Model", sublayers=_layers, ignores="layers output_layers", autocast=False)
def functional(call: Call, inputs: Any, mask: Any = None, *, input_layers: Any) -> Any:
    wiring = call.layer.wiring
    assert wiring
    results = {
        reference[:2]: [value]
        for reference, value in zip(flatten(wiring.inputs), _fed(call, inputs, mask), strict=True)
    }

    def resolve(leaf: Any) -> Any:
        if not isinstance(leaf, Reference):
            return leaf
        value = results[leaf[:2]][leaf.output]
        _check_padding(call, layers[leaf.layer], value, leaf.shape)
        return value

    layers = {inner.name: inner for inner in call.sublayers("layers")}
    for step in wiring.steps:
        args, kwargs = map_leaves(resolve, [step.args, step.kwargs])
        if (3,) <= call.version < (3, 16):  # There, a model's `training` overrides its layers'.
            kwargs.pop("training", None)
        results[step.layer, step.node] = flatten(call.apply(layers[step.layer], *args, **kwargs))
    return _as_it_is(call, unwrapped(map_leaves(resolve, wiring.outputs)))


def _fed(call: Call, inputs: Any, mask: Any) -> list[Value | None]:
    structure = input_layers(call.layer)
    declared = flatten(structure)
    if type(inputs) is dict:
        names = sorted(structure) if type(structure) is dict else [x.name for x in declared]
        if missing := [name for name in names if name not in inputs]:
            raise Unsupported(f"it is not given its input {quote(missing[0])}")
        inputs = [inputs[name] for name in names]
        mask = [mask.get(name) for name in names] if type(mask) is dict else mask
    values = flatten(inputs)
    if len(values) != len(declared):
        raise Unsupported(f"it has {len(declared)} inputs, but is given {len(values)}")
    masks = [None] * len(values) if mask is None else flatten(mask)
    return [_conformed(call, *each) for each in zip(values, masks, declared, strict=True)]
