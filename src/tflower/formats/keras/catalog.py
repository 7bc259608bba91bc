"""Finding Keras's own kinds of layer. Those that few models have are imported when first sought."""

from importlib import import_module

from tflower.formats.keras import layers  # noqa: F401  (declares the usual kinds)
from tflower.formats.keras.kinds import KINDS, Kind

_PREPROCESSING = "audio augmentation contrast encoding lookup resizing scaling".split()
_SELDOM_USED = [*(f"layers.preprocessing.{family}" for family in _PREPROCESSING), "ops"]


def builtin_kind(key: str) -> Kind | None:
    if key not in KINDS:
        declare_every_kind()
    return KINDS.get(key)


def declare_every_kind() -> None:
    for module in _SELDOM_USED:
        import_module(f"{__package__}.{module}")
