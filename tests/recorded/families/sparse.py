import numpy as np
import tensorflow as tf

from tests.recorded.recording import Drawn, Fed, case, floats, ints, op, raw, weights


def record():
    at, shape = np.int64([[2, 1], [0, 3], [2, 0], [2, 1]]), np.int64([3, 4])
    product = "SparseTensorDenseMatMul"
    op(product, at, weights(4), shape, floats(4, None))
    op(product, ints(None, 2, low=0, high=3), floats(None), shape, floats(4, 2))
    turned = Drawn((4,), np.complex64, -2, 2), shape, Drawn((2, 3), np.complex64, -2, 2)
    op(product, at, *turned, adjoint_a=True, adjoint_b=True)
    fed = Fed(at, np.int64)
    op("SparseReshape", fed, shape, np.int64([2, -1, 3]))
    op("SparseReshape", fed, Fed([3, 2**33], np.int64), Fed([-1], np.int64))
    op("SparseFillEmptyRows", fed, floats(4), np.int64([5, 4]), -1.0)
    fill = raw("SparseFillEmptyRows")
    case("SparseFillEmptyRows", lambda x: tf.reduce_sum(fill(at, x, shape, -1.0)[1]), floats(4))

    def embed(ids):
        return tf.nn.safe_embedding_lookup_sparse(
            tf.constant(weights(5, 2)), tf.sparse.from_dense(ids)
        )

    ids = Fed([[1, 0, 4], [0, 0, 0], [-1, 2, 2]], np.int64)
    case("safe_embedding_lookup_sparse", embed, ids, refused={"StableHLO": "depends on data"})
