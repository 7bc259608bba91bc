"""What `keras.ops`, and in Keras 2 the functions of TensorFlow, leave in a model."""

from tflower.formats.keras.ops import (
    activation,
    casting,
    colors,
    convolution,
    creation,
    detection,
    diagonal,
    elementwise,
    image,
    joining,
    matmul,
    node_def,
    normalization,
    padding,
    reduction,
    scatter,
    shape,
    signal,
    slicing,
    sorting,
)
