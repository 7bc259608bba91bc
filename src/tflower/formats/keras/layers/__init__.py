"""Keras's built-in layers, a file for each family. Importing one declares its kinds.

`preprocessing` is left for `catalog` to import.
"""

from tflower.formats.keras.layers import (
    activation,
    applications,
    attention,
    convolution,
    core,
    locally_connected,
    merging,
    models,
    normalization,
    pooling,
    recurrent,
    reshaping,
    wrappers,
)
