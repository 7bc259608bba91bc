"""The layers that prepare numbers, images and sound."""

from tflower.formats.keras.layers.preprocessing import scaling
