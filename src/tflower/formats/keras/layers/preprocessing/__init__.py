"""The layers that prepare numbers, images and sound."""

from tflower.formats.keras.layers.preprocessing import (
    audio,
    augmentation,
    contrast,
    encoding,
    lookup,
    resizing,
    scaling,
)
