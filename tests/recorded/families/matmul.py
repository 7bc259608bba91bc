import tensorflow as tf

from tests.recorded.recording import case, floats, op, weights


def record():
    op("MatMul", floats(None, 3), weights(3, 2))
    op("MatMul", floats(3, 2), floats(4, 3), transpose_a=True, transpose_b=True)
    op("BatchMatMul", floats(2, 3, 2), floats(2, 3, 4), adj_x=True)
    op("BatchMatMulV2", floats(None, 1, 2, 3), floats(2, 4, 3), adj_y=True)
    op("BatchMatMulV3", floats(2, 2, 3), weights(3, 2), Tout=tf.float32)
    op("BatchMatMulV2", floats(None, 1, 2, 1, 2, 3), floats(None, 2, 1, 2, 3, 2))
    op("BatchMatMulV2", floats(None, 2, 0), floats(None, 0, 3))
    for equation, *operands in (
        ("abc,cde->abde", floats(None, 2, 3), weights(3, 2, 2)),
        ("aecd,abcd->acbe", floats(1, None, 2, 3), floats(1, None, 2, 3)),
        ("...ij,...jk->...ki", floats(2, 1, 2, 3), floats(3, 3, 2)),
        ("abc->ca", floats(2, 3, 4)),
        ("iji->j", floats(None, 2, None)),
        ("...iii,j->j...i", floats(2, 3, 3, 3), floats(None)),
        ("i->iii", floats(None)),
        ("...ij,jk->k...iki", floats(2, None, 3), floats(3, 2)),
    ):
        case("Einsum", lambda *xs, e=equation: tf.raw_ops.Einsum(inputs=xs, equation=e), *operands)
