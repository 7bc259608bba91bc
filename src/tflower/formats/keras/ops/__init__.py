"""What `keras.ops`, and in Keras 2 the functions of TensorFlow, leave in a model."""

from tflower.formats.keras.ops import creation, elementwise, joining, reduction, shape, slicing
