"""Write transformers and recurrent models of middling size, as cases: sequence_models.py FOLDER.

It runs in an environment with tensorflow-cpu and tf-keras. Weights are random.
"""

import json
import sys
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf_keras

VOCABULARY, WIDTH, LAYERS = 1000, 128, 4


def classifier(layers, ids, norm_first):
    def residual(x, block):
        if norm_first:
            return x + block(layers.LayerNormalization()(x))
        return layers.LayerNormalization()(x + block(x))

    x = layers.Embedding(VOCABULARY, WIDTH)(ids)
    for _ in range(LAYERS):
        x = residual(x, lambda y: layers.MultiHeadAttention(4, WIDTH // 4)(y, y))
        x = residual(x, lambda y: layers.Dense(WIDTH)(layers.Dense(4 * WIDTH, "gelu")(y)))
    return layers.Dense(5)(x[:, 0])


def stacked_lstm(layers, x):
    return layers.LSTM(256)(layers.LSTM(256, return_sequences=True)(x))


def two_way_gru(layers, x):
    return layers.Bidirectional(layers.GRU(128, return_sequences=True))(x)


MODELS = {
    "encoder_post_norm": (tf_keras, partial(classifier, norm_first=False), (None, 64), "int32"),
    "encoder_pre_norm": (keras, partial(classifier, norm_first=True), (1, 64), "int32"),
    "lstm_100_steps": (keras, stacked_lstm, (1, 100, 80), "float32"),
    "gru_400_steps": (keras, two_way_gru, (1, 400, 64), "float32"),
}


def write_case(folder, package, body, shape, dtype):
    rng = np.random.default_rng(0)
    package.utils.set_random_seed(0)
    x = package.Input(shape[1:], batch_size=shape[0], dtype=dtype, name="x")
    model = package.Model(x, body(package.layers, x))
    for weight in model.weights:
        if len(weight.shape) == 1:  # Ones and zeros would be optimised away.
            weight.assign(weight.numpy() + rng.normal(0, 0.1, weight.shape).astype(np.float32))
    path = str(folder / "saved_model")
    if package is keras:
        model.export(path, input_signature=[tf.TensorSpec(shape, dtype, "x")], verbose=False)
    else:
        tf.saved_model.save(model, path)
    sizes = (1, *shape[1:])
    sample = rng.integers(0, VOCABULARY, sizes) if dtype == "int32" else rng.normal(size=sizes)
    loaded = tf.saved_model.load(path)
    ((output, result),) = loaded.signatures["serving_default"](x=sample.astype(dtype)).items()
    np.savez(folder / "io.npz", in0=sample.astype(dtype), out0=result.numpy())
    facts = {"model": "saved_model", "signature": "serving_default"}
    (folder / "case.json").write_text(json.dumps(facts | {"inputs": ["x"], "outputs": [output]}))


if __name__ == "__main__":
    for name, recipe in MODELS.items():
        write_case(Path(sys.argv[1]) / name, *recipe)
