"""Train the shape classifier and export it to saved_model/. Needs TensorFlow."""

from pathlib import Path

import keras
import numpy as np
from drawing import NAMES, SIZE, draw
from keras import layers


def build():
    x = image = keras.Input((SIZE, SIZE, 1), name="image")
    for filters in (12, 24, 32):
        x = layers.Conv2D(filters, 3, padding="same", use_bias=False)(x)
        x = layers.BatchNormalization(momentum=0.9)(x)
        x = layers.MaxPooling2D()(layers.ReLU()(x))
    x = layers.GlobalAveragePooling2D()(x)
    return keras.Model(image, {"probabilities": layers.Dense(len(NAMES), "softmax")(x)})


def main():
    keras.utils.set_random_seed(0)
    images, labels = draw(8000, np.random.default_rng(0))
    epochs, batch_size = 6, 50
    rate = keras.optimizers.schedules.CosineDecay(0.01, epochs * len(images) // batch_size)
    model = build()
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    model.fit(images, {"probabilities": labels}, batch_size, epochs, verbose=2)

    trained = build()  # Without the optimiser, whose state would be exported too.
    trained.set_weights(model.get_weights())
    trained.export(Path(__file__).parent / "saved_model", verbose=False)


if __name__ == "__main__":
    main()
