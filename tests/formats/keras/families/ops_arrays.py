import numpy as np
import tensorflow as tf

from tests.formats.keras.cases import case, floats, ints

TABLE = np.float32(np.arange(15).reshape(5, 3))


@case(floats(None, 3, 4), generations=[3])
def shapes(k, x):
    o = k.ops
    return [
        *(o.reshape(x, (-1, 2, 6)), o.ravel(x), o.expand_dims(x, (0, -1)), o.squeeze(x[:, :1], 1)),
        *(o.transpose(x), o.transpose(x, (0, -1, 1)), o.swapaxes(x, 0, -1), o.moveaxis(x, 0, 2)),
        *(o.flip(x), o.flip(x, 1), o.fliplr(x), o.flipud(x), o.broadcast_to(x[0, 0], (2, 4))),
        *(o.rot90(x, turns, (1, 2)) for turns in (1, 2, 3)),
        *(o.roll(x, 1, 1), o.roll(x, (1, -2), (1, 2)), o.roll(x, 5), o.tile(x, 2)),
        *(o.tile(x, (2, 1, 1, 2)), o.repeat(x, 2, 0), o.repeat(x, [1, 0, 2], 1), o.repeat(x, 2)),
        *(o.zeros_like(x), o.ones_like(x, "bool"), o.full_like(x, 2.5, "int32")),
    ]


@case(floats(None, None, 4), generations=[2], suffixes=[".h5"])
def shape_arithmetic(k, x):
    """Only an `.h5` file of Keras 2 can hold an ellipsis."""
    batch, length = tf.shape(x)[0], tf.shape(x)[1]
    halves = tf.reshape(x, [batch, length * 2, 2])
    return [
        *(k.layers.Dense(2)(halves), tf.reshape(x, tf.concat([tf.shape(x)[:2], [2, 2]], 0))),
        *(tf.tile(TABLE[None], [batch, 1, 1]), tf.broadcast_to(TABLE, [batch, 5, 3]), tf.size(x)),
        *(tf.zeros([batch, 2]), tf.ones((length,), "int32"), tf.fill([batch, 2], 1.5), tf.rank(x)),
        *(tf.range(length), tf.range(1, length, 2, tf.float32), tf.shape(x, tf.int64)),
        *(
            x[..., 1:],
            tf.linspace(-1.0, 1.0, length),
            x[:, length // 2 :],
            x[:, length - 1],
            tf.repeat(x[:, :1], length, 1),
        ),
        *(tf.pad(x, [[0, 0], [0, 12 - length], [0, 0]]), tf.slice(x, [0, 1, 0], [batch, 2, -1])),
        *(tf.stack(tf.unstack(tf.shape(x))[::-1]), tf.sequence_mask(tf.range(batch), length)),
    ]


@case(floats(None, 3, 4), ints(None, low=1, high=4), generations=[2])
def rearranging(_, x, lengths):
    return [
        *(
            tf.expand_dims(x, -1),
            tf.squeeze(x[:, :1], 1),
            tf.transpose(x),
            tf.transpose(x, [0, 2, 1]),
        ),
        *(tf.linalg.matrix_transpose(x), tf.reverse(x, [1]), tf.roll(x, [1, 2], [1, 2])),
        *(tf.repeat(x, [1, 0, 2], 1), tf.ensure_shape(x, [None, 3, 4]), tf.zeros_like(x)),
        *(tf.ones_like(x, tf.int32), tf.reverse_sequence(x, lengths, 1, 0)),
        tf.sequence_mask(lengths, 4, tf.float32),
    ]


@case(floats(None, 4, 6), ints(None, 4, 6))
def joining(k, x, i):
    if not hasattr(k, "ops"):
        outputs = [
            tf.concat([x, -x], -1),
            tf.stack([x, -x], 2),
            tf.concat([x[0], TABLE[:2].reshape(1, 6)], 0),
        ]
        return (
            outputs + tf.split(x, 2, 1) + tf.split(x, [1, -1, 2], axis=-1) + tf.unstack(x, axis=1)
        )
    o = k.ops
    outputs = [o.concatenate([x, i], -1), o.stack([x, i], 2), o.append(x, i), o.hstack([x, -x])]
    outputs += [
        o.vstack([x, -x]),
        *o.split(x, 2, 1),
        *o.split(x, [1, 4], -1),
        *o.unstack(x, axis=1),
    ]
    return outputs + o.meshgrid(x[0, 0], x[0, :, 0]) + o.meshgrid(x[0, 0], x[1, 0], indexing="ij")


@case(floats(None, 5, 4), ints(None, 2, high=4))
def slicing(k, x, i):
    outputs = [x[:, 0], x[:, :, 1:3], x[:, ::-2, None], x[-1, :-1, 2]]
    if hasattr(k, "ops"):
        o = k.ops
        return [
            *(
                *outputs,
                x[..., 1:],
                o.slice(x, [0, 1, 1], [2, 2, 3]),
                o.take(x, i - 2, 1),
                o.take(x, [7, -1]),
            ),
            *(o.take(TABLE, i, 0), o.take_along_axis(x, i[..., None] - 2, 1), o.diff(x, 2, 1)),
            *(o.take_along_axis(x[..., 0], i, -1), o.tril(x), o.triu(x, 1), o.diagonal(x, 1, 1, 2)),
            *(o.trace(x, -1, 1, 2), o.diag(x[0]), o.diag(x[0, 0], 1), o.one_hot(i, 4, 1)),
            *(o.one_hot(i, 3, dtype="int32"), o.multi_hot(i, 4)),
        ]
    return [
        *(*outputs, tf.strided_slice(x, [0, 1], [1, 4], [1, 2], end_mask=1), tf.gather(TABLE, i)),
        *(
            tf.gather(x, [3, 0], axis=-1),
            tf.gather(x, i, batch_dims=1),
            tf.gather_nd(TABLE, i // 2),
        ),
        *(tf.gather_nd(x, i, batch_dims=1), tf.nn.embedding_lookup(TABLE, i), tf.linalg.trace(x)),
        *(tf.linalg.band_part(x, 1, 0), tf.linalg.diag_part(x, k=1), tf.linalg.diag(x[:, 0])),
        *(tf.one_hot(i, 4), tf.one_hot(i, 3, 5, -1, axis=1), tf.one_hot(i, 3, dtype=tf.int32)),
    ]


@case(floats(None, 5, 2), generations=[2], StableHLO="depends on data")
def sizes_that_depend_on_values(_, x):
    kept = x[:, :, 0] > 0
    return [tf.where(kept), x[kept], tf.boolean_mask(x, kept[0], axis=1)]


@case(floats(None, 4, 3))
def padding(k, x):
    borders = [[0, 0], [2, 1], [0, 2]]
    module = getattr(k, "ops", tf)
    outputs = [module.pad(x, borders, mode) for mode in ("constant", "reflect", "symmetric")]
    outputs.append(module.pad(x, borders, constant_values=3))
    return outputs if module is tf else [*outputs, module.pad(x, 1), module.pad(x, (0, 1))]


@case(floats(None, 5, 3), ints(None, 6, low=-2, high=2))
def sorting(k, x, i):
    module = getattr(k, "ops", tf)
    outputs = [module.sort(x, 1), module.argsort(x), module.sort(i), module.argsort(i)]
    if module is tf:
        return [*outputs, tf.argsort(i, direction="DESCENDING"), *tf.math.top_k(x, 2)]
    return [*outputs, *module.top_k(x, 2)]


@case(floats(4, 3), floats(2, 3))
def scattering(k, x, rows):
    places, segments = np.int32([[3], [1]]), np.int32([1, 0, 1, 1])
    if hasattr(k, "ops"):
        o = k.ops
        outputs = [o.scatter_update(x, places, rows, how) for how in (None, "add")]
        outputs += [o.scatter(places, rows, (5, 3)), o.slice_update(x, [1, 0], rows)]
        return [*outputs, o.segment_sum(x, segments, 3), o.segment_max(x, segments, 2)]
    names = "update add sub max min".split()
    outputs = [getattr(tf, f"tensor_scatter_nd_{name}")(x, places, rows) for name in names]
    outputs += [tf.scatter_nd(places, rows, [5, 3]), tf.math.unsorted_segment_sum(x, segments, 3)]
    return [*outputs, tf.math.unsorted_segment_max(x, segments, 2)]


@case(floats(None, 2, 5), floats(None, 5, 3))
def products(k, x, y):
    module = getattr(k, "ops", tf)
    outputs = [x @ y, x @ TABLE, x[:, 0] @ TABLE, module.tensordot(x, TABLE, 1)]
    outputs += [module.tensordot(x, y, [[0, 2], [0, 1]]), module.tensordot(y, TABLE, 2)]
    if module is tf:
        outputs += [tf.matmul(y, x, True, True), tf.matmul(x[0], x[1], transpose_b=True)]
        return [*outputs, tf.linalg.matvec(x, y[:, :, 0]), tf.linalg.matvec(y, x[:, 0], True)]
    outputs += [x @ TABLE[:, 0], x[0, 0] @ y, module.dot(x, y), module.outer(x[0], y[0, 0])]
    outputs += [module.einsum("bij,bjk->bki", x, y), module.einsum("...kj,ja", x, TABLE)]
    return [*outputs, module.einsum("bij,bjk,lk->bil", x, y, TABLE), module.einsum("bij->jb", x)]


@case(floats(None, 2, 2), generations=[3], refused=r"Inv \('inv'\)")
def an_op_that_is_not_built_in(k, x):
    return k.ops.inv(x)


@case(floats(None, 2, 2), generations=[2], refused=r"tf\.einsum \(")
def einsum_whose_operands_keras_2_does_not_save(_, x):
    return tf.einsum("bij,bjk->bik", x, x)


@case(floats(None, 3), floats(3), generations=[3])
def choosing_and_stacking(k, x, y):
    o = k.ops
    return [
        *(o.select([x > 1, x > 0], [x, -x], 7), o.hypot(o.relu(x), o.relu(y))),
        *(o.dstack([x, -x]), o.dstack([y, -y]), o.digitize(x, np.array([-1, 0.5]))),
    ]


@case(floats(None, 3), generations=[2])
def new_axis(_, x):
    return [x[None], tf.nn.crelu(x)]
