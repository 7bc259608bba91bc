"""The layers that prepare numbers, images and sound."""

from tflower.formats.keras.layers.preprocessing import (
    augmentation,
    contrast,
    encoding,
    lookup,
    resizing,
    scaling,
)
