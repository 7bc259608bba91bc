import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, bools, case, ints, raw, strings

NO_STRINGS = {"StableHLO": "StableHLO has no strings"}
WORDS = [[b"a", b"", b"ccc"], [b"dd", b"\xff\xfe", b"f"]]


def moved(name, *operands, **attrs):
    case(name, raw(name, **attrs), *operands, refused=NO_STRINGS)


def looked_up(name, function, *inputs):
    """On strings that are picked from constants at run time."""
    picks = ints(None, 3, low=0, high=3)

    def body(picks, *others):
        return function(*(tf.gather(row, picks) for row in WORDS), *others)

    case(name, body, picks, *inputs, refused=NO_STRINGS)


def record():
    looked_up("Reshape", lambda x, _: tf.reshape(x, [3, -1]))
    looked_up("Slice", lambda x, _: [tf.slice(x, [1, 1], [-1, 2]), x[::-1, None, 1]])
    looked_up("Tile", lambda x, _: tf.tile(x, [2, 3]))
    looked_up("Transpose", lambda x, _: tf.transpose(tf.tile(x, [1, 2])))
    looked_up("Split", lambda x, _: [tf.unstack(x, axis=1), tf.split(x, [1, 2], 1)])
    looked_up("ConcatV2", lambda x, y: [tf.concat([x, y, x], 1), tf.stack([y, x])])
    looked_up("SelectV2", lambda x, y, mask: tf.where(mask, x, y), bools(3))
    looked_up("Pad", lambda x, _: tf.pad(x, [[1, 0], [0, 2]], constant_values=""))
    looked_up("ZerosLike", lambda x, _: tf.raw_ops.ZerosLike(x=x))
    moved("GatherV2", WORDS, ints(None, low=0, high=3), 1)
    moved("GatherNd", WORDS, ints(None, 2, low=0, high=2))
    moved("Fill", Fed([2, 3], np.int32), b"word")
    moved("OneHot", ints(None, low=-1, high=4), 3, b"on", b"off")
    case("Pack", lambda x: tf.stack([x[1], x[0]]), strings(WORDS), refused=NO_STRINGS)
    case(
        "two_inputs",
        lambda x, y: tf.concat([x, y], 0),
        strings(WORDS),
        strings(WORDS),
        refused={"LiteRT": "CONCATENATION does not take !tf_type.string", **NO_STRINGS},
    )
