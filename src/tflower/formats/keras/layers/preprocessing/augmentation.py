"""The layers that change images only in training."""

from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.layers.core import refuse_training
from tflower.formats.keras.layers.preprocessing.casting import passed_on
from tflower.ir import Value

_COMMON = "data_format bounding_box_format rng_type value_range interpolation fill_mode fill_value "

# By class: the first generation that has it, the options that it always has, and any others.
_LAYERS = {
    "RandomBrightness RandomContrast RandomRotation RandomHeight RandomWidth": (2, "factor", ""),
    "RandomTranslation RandomZoom": (2, "height_factor width_factor", ""),
    "RandomFlip": (2, "mode", ""),
    "AugMix": (3, "factor num_chains chain_depth alpha", "all_ops"),
    "CutMix RandomGrayscale RandomColorDegeneration RandomHue RandomInvert RandomPosterization "
    "RandomSaturation RandomSharpness": (3, "factor", ""),
    "Equalization Solarization": (3, "value_range", "bins addition_factor threshold_factor"),
    "MaxNumBoundingBoxes": (3, "max_number", ""),
    "MixUp": (3, "alpha", ""),
    "Mosaic": (3, "offset", ""),
    "RandAugment": (3, "factor num_ops", ""),
    "RandomColorJitter": (3, "brightness_factor contrast_factor saturation_factor hue_factor", ""),
    "RandomElasticTransform RandomErasing RandomPerspective": (3, "factor scale", ""),
    "RandomGaussianBlur": (3, "factor kernel_size sigma", ""),
    "RandomShear": (3, "x_factor y_factor", ""),
}


def _unchanged(call: Call, inputs: Value) -> Value:
    refuse_training(call)
    keeps_integers = call.layer.class_name in ("RandomHeight", "RandomWidth")
    if call.generation == 2 and keeps_integers and not inputs.element.is_float:
        return call.with_mask(inputs, call.mask_of(inputs))
    return passed_on(call, inputs)


for _names, (_first, _always, _others) in _LAYERS.items():
    _declare = layer(
        _names, since=(_first,), autocast=False, requires=_always, ignores=_COMMON + _others
    )
    _declare(_unchanged)
