"""Layers that apply another layer."""

from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import Config, layer
from tflower.formats.keras.layers.core import refuse_training
from tflower.formats.keras.nests import flatten, map_leaves
from tflower.ir import Value


def _wrapped(config: Config) -> dict[str, Any]:
    return {"layer": config["layer"]}


def _steps_as_samples(x: Value) -> Value:
    batch, steps, *sizes = sizes_of(x)
    return reshape_to(x, [multiply([batch, steps]), *sizes])


@layer("TimeDistributed", sublayers=_wrapped, ignores="layer", autocast=False)
def _time_distributed(call: Call, inputs: Any, mask: Any = None) -> Any:
    inner = call.sublayer("layer")
    if any(each.config.get("stateful") for each in inner.walk()):
        raise Unsupported("a stateful layer inside it is not supported")
    if call.generation == 3:  # It calls the layer once for each step, which batch statistics show.
        refuse_training(call)
    leading = sizes_of(flatten(inputs)[0])[:2]
    samples = map_leaves(_steps_as_samples, inputs)
    knows_masks = call.version >= (2, 2) or not call.function.is_standalone
    loops_without_mask = call.function.is_standalone and call.function.has_fixed_batch
    if knows_masks and isinstance(mask, Value) and not loops_without_mask:
        samples = call.with_mask(samples, _steps_as_samples(mask))

    def as_steps(y: Value) -> Value:
        return reshape_to(y, [*leading, *sizes_of(y)[1:]])

    def with_its_mask(y: Value) -> Value:
        result = call.with_element(as_steps(y), call.element_of(y))
        if call.generation == 3 or not knows_masks:
            passed = mask if call.version < (3, 16) and isinstance(mask, Value) else None
            return call.with_mask(result, passed)
        if inner_mask := call.mask_of(y):
            return call.with_mask(result, as_steps(inner_mask))
        if isinstance(mask, Value):
            return call.with_mask(result, tf.Any(mask, list(range(2, rank_of(mask)))))
        return result

    return map_leaves(with_its_mask, call.apply(inner, samples))


@layer(
    "SpectralNormalization",
    weights="&kernel | vector_u",
    sublayers=_wrapped,
    ignores="layer power_iterations",
)
def _spectral_normalization(call: Call, inputs: Value) -> Any:
    """Training normalises the kernel in place."""
    refuse_training(call)
    y = call.apply("layer", inputs)
    return call.with_mask(y, call.mask_of(y))
