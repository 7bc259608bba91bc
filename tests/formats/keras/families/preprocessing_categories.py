from functools import partial

import numpy as np

from tests.formats.keras.cases import Input, case, floats, given, ints

predicted = partial(case, predicted=True)
MODES = "int", "multi_hot", "count"
WORDS = ["", "[UNK]", "pear", "fig", "žir", "plum"]


def adapted(layer, data):
    layer.adapt(np.asarray(data))
    return layer


def words(*shape):
    encoded = [word.encode() for word in WORDS]
    return Input(shape, "string", lambda random, sizes: random.choice(encoded, sizes))


@predicted(
    ints(None, None), ints(None, 1, dtype="int64"), floats(None, low=0, high=5), floats(None, None)
)
def category_encoding(k, rows, column, vector, weights):
    make = partial(k.layers.CategoryEncoding, 5)
    return [
        *(make(mode)(x) for mode in MODES[1:] for x in (rows, vector)),
        *(make("one_hot")(x) for x in (column, vector)),
        make("count")(rows, count_weights=weights),
        make("count", dtype="int32")(column),
    ]


@predicted(ints(None, 3, 2, high=7, dtype="uint8"), floats(None, 3, 2), generations=[3])
def category_encoding_of_higher_rank(k, x, weights):
    make = partial(k.layers.CategoryEncoding, 5)
    plain = [make(mode)(x) for mode in ("one_hot", "multi_hot", "count")]
    return [*plain, make("count")(x, count_weights=weights)]


@predicted(ints(None, 4), ints(4), floats(None, 4))
def category_encoding_of_short_rows(k, rows, vector, weights):
    make = partial(k.layers.CategoryEncoding, 5)
    return [make()(rows), make("count")(vector), make("count")(rows, count_weights=weights)]


@predicted(floats(None, None), floats(None, 1), ints(None, 4, low=-3), given([[-1, 0, 0.5, 0.4]]))
def discretization(k, rows, column, whole, on_boundaries):
    make = partial(k.layers.Discretization, [-1.0, 0.0, 0.5])
    return [
        *(make(output_mode=mode)(rows) for mode in MODES),
        make(output_mode="one_hot")(column),
        make()(whole),
        make()(on_boundaries),
    ]


@predicted(floats(None, 9))
def adapted_discretization(k, x):
    data = np.random.default_rng(0).normal(size=300).astype("float32")
    make = k.layers.Discretization
    return [adapted(make(num_bins=n), data[:count])(x) for n, count in ((7, 300), (5, 3))]


@case(floats(None, 3), generations=[3], refused="truncates its inputs in predict")
def discretization_that_truncates(k, x):
    return k.layers.Discretization([0.5], dtype="int64")(x)


@predicted(floats(None, 9, low=-1, high=4), generations=[3])
def discretization_at_whole_numbers(k, x):
    return k.layers.Discretization([1, 3], dtype="int64")(x)


@predicted(ints(None, None, low=-3, high=8, dtype="int64"), ints(None, 1, low=-1, high=8))
def integer_lookup(k, x, column):
    make = partial(k.layers.IntegerLookup, vocabulary=[7, 2, 5, -2])
    padded = {"max_tokens": 8, "pad_to_max_tokens": True}
    return [
        make()(x),
        make(vocabulary=[0, -1, 5, 10**12, 3], mask_token=0)(x),
        make(num_oov_indices=3, mask_token=1)(x),
        make(num_oov_indices=0, vocabulary=list(range(8, -4, -1)))(x),
        make(invert=True, mask_token=9, num_oov_indices=2, oov_token=-7)(x),
        make(output_mode="one_hot")(column),
        make(output_mode="multi_hot", **padded)(x),
        make(output_mode="count", mask_token=0, num_oov_indices=2)(x),
        make(output_mode="tf_idf", idf_weights=[0.1, 0.2, 0.4, 0.8], **padded)(x),
    ]


DATA = [[5, 7, 7], [2, 2, 7], [1, 7, 1]]


@predicted(ints(None, 6, high=9), suffixes=[".keras"])
def adapted_integer_lookup(k, x):
    options = {"mask_token": 0}, {"output_mode": "tf_idf"}
    return [adapted(k.layers.IntegerLookup(**each), DATA)(x) for each in options]


@case(ints(None, 6), generations=[3], suffixes=[".h5"], refused="vocabulary is not in the file")
def lookup_that_lost_its_vocabulary(k, x):
    return adapted(k.layers.IntegerLookup(), DATA)(x)


@predicted(words(None, 6), ints(None, 6, high=7), suffixes=[".keras"], StableHLO="string")
def string_lookup(k, x, indices):
    make = partial(k.layers.StringLookup, vocabulary=WORDS[2:5])
    return [
        make()(x),
        make(output_mode="count", mask_token="")(x),
        adapted(k.layers.StringLookup(mask_token=""), WORDS[3:] + WORDS[4:])(x),
        make(invert=True, mask_token="-")(indices),
    ]


@case(words(None, 2), refused="hashes unknown strings")
def string_lookup_that_hashes(k, x):
    return k.layers.StringLookup(vocabulary=["a"], num_oov_indices=2)(x)
