"""Records the family of the older release that is installed: `release_keras_2_2_4`, for example.

    python -m tests.formats.keras.record_release keras|tf

`keras` is the package of that name, and `tf` is `tf.keras`. This runs on Python 3.7 too. Keras 2.3
and older need TensorFlow 1.15 and h5py 2.
"""

import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf

from tests.formats.keras import archive
from tests.formats.keras.cases import CASES, case, floats, given, with_gaps

PACKAGE = sys.argv[1]
k = tf.keras if PACKAGE == "tf" else __import__("keras")
layers = k.layers
VERSION = tuple(map(int, re.findall(r"\d+", (tf if PACKAGE == "tf" else k).__version__)))
TOKENS, OTHER_TOKENS = (
    given(rows, "int32")._replace(shape=(None, 5))
    for rows in (
        [[3, 1, 4, 0, 0], [0, 2, 0, 1, 3], [0, 0, 0, 0, 2]],
        [[0, 1, 2, 3, 0], [1, 2, 3, 0, 0], [4, 0, 0, 1, 2]],
    )
)


def keras_from(first, end=(4,)):
    return PACKAGE == "keras" and first <= VERSION < end


def tf_from(first, end=(3,)):
    return PACKAGE == "tf" and first <= VERSION < end


IF_SHARED = {"refused": "did not tell the calls of"} if keras_from((3, 2), (3, 3)) else {}


def block(*inner, shape=(4,)):
    x = y = k.Input(shape)
    for layer in inner:
        y = layer(y)
    return k.models.Model(x, y)


@case(floats(None, 4), **IF_SHARED)
def shared(x):
    """The first call of each is not part of the model."""
    dense, inner = layers.Dense(4, activation="hard_sigmoid"), block(layers.Dense(4))
    inner(dense(k.Input((4,))))
    return [inner(dense(inner(dense(x)))), dense(x)]


@case(floats(None, 4))
def frozen(_):
    base = block(layers.Dense(4), layers.BatchNormalization(), layers.Dense(4))
    base.trainable = False
    first = k.models.Sequential([layers.Dense(4, input_shape=(4,))])
    return k.models.Sequential([first, block(base, layers.Dropout(0.5), layers.Dense(2))])


@case(floats(None, 4, 5, 2))
def images(x):
    is_custom = keras_from((2, 0), (2, 1, 5))
    depthwise = (k.applications.mobilenet if is_custom else layers).DepthwiseConv2D
    y = layers.BatchNormalization()(depthwise(2)(layers.Conv2D(3, 2, padding="same")(x)))
    outputs = [layers.Activation(tf.nn.softmax)(layers.Conv2DTranspose(2, 3, strides=2)(y))]
    if keras_from((2, 2, 3)) or tf_from((1, 15)):
        outputs.append(layers.UpSampling2D((2, 3), interpolation="bilinear")(x))
    if keras_from((2, 0), (3,)):
        outputs.append(layers.BatchNormalization(trainable=False)(x, training=True))
        outputs.append(block(layers.Activation("tanh"), shape=(3, 4))(layers.Conv2D(1, 2)(x)))
    if keras_from((3, 0)):
        outputs.append(layers.UnitNormalization()(layers.Rescaling(1e-7)(x)))
        outputs.append(k.ops.einsum("azcb", x))
    return outputs


@case(TOKENS, OTHER_TOKENS, **IF_SHARED)
def masks(*tokens):
    x, y = map(layers.Embedding(5, 3, mask_zero=True), tokens)
    both = layers.Bidirectional(layers.LSTM(2, return_sequences=True))
    sequences = [layers.Multiply()([x, y]), both(x)]
    if hasattr(layers, "ReLU") and not tf_from((1,), (1, 14)):
        sequences.append(layers.ReLU()(x))
    if keras_from((2, 1, 3), (3,)) or tf_from((1,), (2, 4)):
        sequences.append(layers.Softmax()(x))
    if keras_from((3, 0), (3, 4)) or tf_from((2, 10)):
        sequences.append(layers.Attention()([x, y], use_causal_mask=True))
    if keras_from((3, 0)) or tf_from((2, 10)):
        sequences.append(layers.MultiHeadAttention(2, 2)(x, y))
    if keras_from((2, 0), (3,)):
        words = layers.Reshape((5, 1))(tokens[0])
        embedded = layers.TimeDistributed(layers.Embedding(5, 2, mask_zero=True))(words)
        sequences.append(layers.TimeDistributed(layers.GRU(2))(embedded))
    if keras_from((2, 2, 3)) or tf_from((1, 13)):
        return [layers.GlobalAveragePooling1D()(each) for each in sequences]
    return [layers.SimpleRNN(2)(each) for each in sequences]


if keras_from((2, 1), (3,)):

    @case(with_gaps(None, 6, 2))
    def stacked_cells(x):
        masked = layers.RNN([layers.LSTMCell(2), layers.GRUCell(2)], return_sequences=True)
        unequal = layers.RNN([layers.LSTMCell(3), layers.GRUCell(2)], return_state=True)
        return [masked(layers.Masking()(x)), *unequal(x)]


if tf_from((1, 15), (2, 9)):

    @case(floats(None, 4, 4, 3))
    def tensorflow_ops(x):
        """Up to 2.3 these are nodes of a graph, and a softmax has an empty constant."""
        outputs = [x[..., 1:] / 255, tf.reduce_mean(x, [1, 2]), tf.image.resize(x, (6, 8))]
        return [*outputs, tf.nn.softmax(x, 2)] if tf_from((2,)) else outputs[:2]


if keras_from((2, 3), (3,)):

    @case(floats(None, 4))
    def shared_between_models(x):
        dense = layers.Dense(4)
        return block(block(layers.Dense(4), dense), block(dense, layers.Dense(4)))(x)

    @case(TOKENS._replace(shape=(3, 5)))
    def words_of_a_fixed_batch(tokens):
        embedded = layers.Embedding(5, 2, mask_zero=True)(layers.Reshape((5, 1))(tokens))
        return layers.TimeDistributed(layers.GRU(2))(embedded)


if tf_from((1, 15), (2,)):

    @case(floats(None, 3), refused="differ on a frozen layer")
    def frozen_in_training(x):
        return layers.BatchNormalization(trainable=False)(x, training=True)

    @case(floats(None, 2, 3, 3), refused="more than three axes")
    def dot_of_images(x):
        return layers.Dot(3)([x, x])


if tf_from((2, 3), (2, 4)):

    @case(TOKENS, refused="whether its input is masked")
    def softmax_of_scores(tokens):
        steps = layers.Embedding(5, 1, mask_zero=True)(tokens)
        return layers.Softmax()(block(layers.Activation("tanh"), shape=(5,))(steps))


if keras_from((3, 0), (3, 2)):

    @case(floats(None, 2, 3, 4), refused="resized to a wrong size")
    def up_sampling_channels_first(x):
        return layers.UpSampling2D(2, "channels_first", "bilinear")(x)


if keras_from((3, 9), (3, 16)):

    @case(floats(None, 4), refused="wrong sparsemax")
    def sparsemax(x):
        return layers.Activation("sparsemax")(x)

    @case(floats(None, 3, 4), refused="scrambled a half turn")
    def half_turn(x):
        return k.ops.rot90(x, 2, (1, 2))


if keras_from((2, 0), (3,)):

    @case(with_gaps(4, 6, 2), floats(4, 2), floats(4, 2))
    def masked_steps(x, h, c):
        x = layers.Masking()(x)
        return [
            layers.LSTM(2, return_sequences=True)(x, initial_state=[h, c]),
            layers.GRU(2, return_sequences=True, unroll=True)(x, initial_state=h),
            layers.Bidirectional(layers.SimpleRNN(2, return_sequences=True))(x),
        ]

    @case(floats(2, 3, 2), floats(2, 2), floats(2, 2, 3, 3, 1), StableHLO="variable")
    def stateful(x, h, frames):
        return [
            layers.GRU(2, stateful=True)(x, initial_state=h),
            layers.ConvLSTM2D(2, 2, stateful=True)(frames),
        ]


if keras_from((3, 3)):
    from tests.formats.keras.families import attention
    from tests.formats.keras.families import masks as of_masks

    _BORROWED = (
        attention.multi_head_masks,
        of_masks.through_layers,
        of_masks.through_recurrent_layers,
    )
    for name, each in list(CASES.items()):
        if each.build in _BORROWED:
            CASES[name] = each._replace(build=partial(each.build, k))
        elif each.build.__module__ != __name__:
            del CASES[name]


if keras_from((3, 0), (3, 15)):

    @case(floats(None, 3, 3, 2), refused="did not save its output_padding")
    def output_padding(x):
        return layers.ReLU()(layers.Conv2DTranspose(2, 3, strides=2, output_padding=1)(x))

    @case(floats(None, 3, 3, 2), refused="did not save its output_padding")
    def output_padding_in_a_sequential(x):
        grow = layers.Conv2DTranspose(2, 3, strides=2, output_padding=1)
        return k.Sequential([k.Input(x.shape[1:]), grow, layers.Conv2D(1, 1)])


if keras_from((3, 6), (3, 7)):

    @case(floats(None, 3, 4))
    def grouped_attention(x):
        return layers.GroupQueryAttention(2, 4, 2)(x, x)


if tf_from((1, 13), (1, 14)):

    @case(floats(None, 4))
    def batch_normalization_2(x):
        from tensorflow.python.keras.layers.normalization import BatchNormalizationV2

        return BatchNormalizationV2()(x)


def suffixes(case):
    """Early releases of Keras 3 cannot write most nested layers to `.h5`."""
    if keras_from((3,), (3, 6)) or (keras_from((3,)) and case.expectations):
        return [".keras"]
    return [".keras", ".h5"] if keras_from((3,)) or tf_from((2, 12)) else [".h5"]


def record(case):
    k.backend.clear_session()
    random = np.random.default_rng(0) if keras_from((3,)) else np.random.RandomState(0)
    inputs = [k.Input(batch_shape=spec.shape, dtype=spec.dtype) for spec in case.inputs]
    model = case.build(*inputs)
    model = model if isinstance(model, k.models.Model) else k.models.Model(inputs, model)
    # A variance starts as ones, and stays positive.
    model.set_weights([w + random.uniform(-0.7, 0.7, w.shape) for w in model.get_weights()])
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        for suffix in suffixes(case):
            path = Path(folder, "model" + suffix)
            is_new = tf_from((2, 12), (2, 13)) and suffix == ".keras"
            model.save(str(path), **({"save_format": "keras_v3"} if is_new else {}))
            files[suffix] = path.read_bytes()
    calls = []
    for _ in range(2):
        fed = [s.make(random, [n or 3 for n in s.shape]).astype(s.dtype) for s in case.inputs]
        outputs = model.predict_on_batch(fed if fed[1:] else fed[0])
        calls.append((fed, outputs if isinstance(outputs, list) else [outputs]))
    return archive.Recording(files, calls, case.expectations)


if __name__ == "__main__":
    family = "_".join(["release", PACKAGE, *map(str, VERSION)])
    archive.save(family, {name: record(each) for name, each in CASES.items()})
