"""Keras's built-in layers, a file for each family. Importing one declares its kinds."""

from tflower.formats.keras.layers import (
    activation,
    attention,
    core,
    models,
    preprocessing,
    recurrent,
)
