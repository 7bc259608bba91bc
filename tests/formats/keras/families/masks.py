"""Masks on their way through several layers. A pooling layer shows the mask that reaches it."""

from tests.formats.keras.cases import case, floats, given, with_gaps

_TOKENS = given([[3, 1, 4, 0, 0], [0, 2, 0, 1, 3], [0, 0, 0, 0, 2]], "int32")


def _embedded(k, tokens):
    return k.layers.Embedding(5, 3, mask_zero=True)(tokens)


def _pooled(k, *sequences):
    return [k.layers.GlobalAveragePooling1D()(x) for x in sequences]


@case(_TOKENS)
def through_layers(k, tokens):
    x = _embedded(k, tokens)
    y = k.layers.LayerNormalization()(k.layers.Dense(3, "tanh")(x))
    y = k.layers.BatchNormalization()(k.layers.Dropout(0.5)(y))
    joined = k.layers.Concatenate()([k.layers.Add()([x, y]), x])
    spread = k.layers.TimeDistributed(k.layers.Dense(2))(x)
    return [k.layers.GRU(2)(joined), *_pooled(k, y, spread, k.layers.Conv1D(2, 1)(x))]


@case(_TOKENS, floats(3, 2))
def through_recurrent_layers(k, tokens, h):
    x = _embedded(k, tokens)
    simple = k.layers.SimpleRNN
    backward = simple(2, return_sequences=True, go_backwards=True)(x)
    both = k.layers.Bidirectional(simple(2, return_sequences=True))(x)
    resumed = simple(2, return_sequences=True)(x, initial_state=h)
    return [resumed, simple(2)(backward), *_pooled(k, both, resumed)]


@case(with_gaps(None, 9, 2))
def through_models(k, x):
    masking = k.Sequential([k.Input((9, 2)), k.layers.Masking(), k.layers.Dense(3)])
    inner = k.Input((9, 3))
    dense = k.Model(inner, k.layers.Dense(2)(inner))
    last = k.Sequential([k.Input((9, 2)), k.layers.LSTM(2)])
    y = dense(masking(x))
    return [last(y), *_pooled(k, y)]


@case(_TOKENS)
def through_a_transformer(k, tokens):
    """From Keras 3.8, the first attention layer that runs takes the mask off its inputs."""
    x, memory = _embedded(k, tokens), _embedded(k, tokens)
    dropped = k.layers.Dropout(0.5)(x)
    attended = k.layers.MultiHeadAttention(2, 2)(dropped, dropped)
    y = k.layers.LayerNormalization()(k.layers.Add()([x, attended]))
    crossed = [k.layers.MultiHeadAttention(1, 2)(y, memory) for _ in range(2)]
    return [*crossed, *_pooled(k, attended, y, memory, x)]


@case(_TOKENS)
def through_single_heads(k, tokens):
    x = _embedded(k, tokens)
    y = k.layers.Attention()([x, x], use_causal_mask=True)
    return _pooled(k, y, k.layers.AdditiveAttention()([y, x], use_causal_mask=True))


@case(floats(2, 5, 3), given([[0.5, 0, 1, 2, 0], [0, 0.25, 0, 1, 1]]))
def of_floats(k, x, mask):
    return k.layers.GlobalAveragePooling1D()(x, mask=mask)


def _augmented(k, x):
    layers = [k.layers.RandomFlip(), k.layers.RandomContrast(0.1), k.layers.RandomZoom(0.1)]
    layers += [k.layers.RandomCrop(2, 2) if k.__name__ == "keras" else k.layers.RandomWidth(0.1)]
    x = k.layers.Dense(3)(k.layers.Masking()(x))
    return [layer(x) for layer in (*layers, k.layers.RandomFlip(dtype="float64"))]


@case(with_gaps(None, 9, 3), suffixes=[".keras"], predicted=True)
def through_augmentation(k, x):
    return _pooled(k, *_augmented(k, x))


@case(with_gaps(None, 2, 3, 3), generations=[3], suffixes=[".keras"], predicted=True)
def through_augmentation_of_a_batch(k, x):
    return [k.layers.Multiply()([y, y]) for y in _augmented(k, x)]
