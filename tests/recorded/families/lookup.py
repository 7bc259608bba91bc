import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, ints, strings

raw = tf.raw_ops
WORDS = ["ant", "", "cat"]
ONLY_LITERT = {"StableHLO": "LookupTableFindV2 .* strings"}


def table_of(keys, values, default, fill=raw.LookupTableImportV2):
    def look_up(x):
        given = {"keys": tf.constant(keys), "values": tf.constant(values)}
        missing = tf.constant(default, given["values"].dtype)
        table = raw.HashTableV2(key_dtype=given["keys"].dtype, value_dtype=missing.dtype)
        with tf.control_dependencies([fill(table_handle=table, **given)]):
            found = raw.LookupTableFindV2(table_handle=table, keys=x, default_value=missing)
            return found, raw.LookupTableSizeV2(table_handle=table)

    return look_up


def record():
    extremes = [-(2**63), 2**63 - 1]
    far = np.random.default_rng(0).integers(-(2**62), 2**62, 40)
    case("close", table_of([4, -2, 9, 4], [1, 2, 3, 1], -7), ints(4, 5))
    case(
        "close",
        table_of([4, -2], [1.5, 2], 0.5, raw.InitializeTableV2),
        Fed([-(2**31), 2**31 - 1, 4], np.int32),
    )
    for count in (3, 40):
        asked = Fed([*far, *far + 1, *extremes], np.int64)
        case("far", table_of(far[:count], np.arange(count), -1), asked)
    case("constant", lambda x: table_of(WORDS, [1, 2, 3], 0)(["cat", "owl"])[0] + x, ints(2))
    asked = strings([["cat", "owl"], ["", "ant"]])
    for values, default in ((np.int64([5, 6, 7]), -1), ([0.5, 1, 2], -1), (WORDS[::-1], "?")):
        case("words", table_of(WORDS, values, default), asked, refused=ONLY_LITERT)
    for dtype in (np.int32, np.int64):
        asked = ints(None, low=0, high=5, dtype=dtype)
        case("numbers", table_of(dtype([3, 1, 2]), WORDS, "?"), asked, refused=ONLY_LITERT)
