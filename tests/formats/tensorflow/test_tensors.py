import ml_dtypes
import numpy as np
import pytest
from tensorboard.compat.proto.tensor_pb2 import TensorProto

from tests.formats.tensorflow.graphs import shape
from tflower.formats.tensorflow import protos
from tflower.formats.tensorflow.tensors import read_tensor
from tflower.ir import InvalidOp

LISTED = [
    ("DT_FLOAT", "float_val", [1.5, -np.inf], np.float32([1.5, -np.inf])),
    ("DT_FLOAT_REF", "float_val", [-0.0, np.nan], np.float32([-0.0, np.nan])),
    ("DT_DOUBLE", "double_val", [0.1, 1e300], np.float64([0.1, 1e300])),
    ("DT_HALF", "half_val", [0x3C00, 0xC100], np.float16([1, -2.5])),
    ("DT_BFLOAT16", "half_val", [0x3F80, 0xC020], np.array([1, -2.5], ml_dtypes.bfloat16)),
    ("DT_INT8", "int_val", [-128, 127], np.int8([-128, 127])),
    ("DT_INT16", "int_val", [-32768, 7], np.int16([-32768, 7])),
    ("DT_INT32", "int_val", [-(2**31), 2**31 - 1], np.int32([-(2**31), 2**31 - 1])),
    ("DT_INT64", "int64_val", [-(2**63), 2**63 - 1], np.int64([-(2**63), 2**63 - 1])),
    ("DT_UINT8", "int_val", [1, 255], np.uint8([1, 255])),
    ("DT_UINT16", "int_val", [1, 65535], np.uint16([1, 65535])),
    ("DT_UINT32", "uint32_val", [1, 2**32 - 1], np.uint32([1, 2**32 - 1])),
    ("DT_UINT64", "uint64_val", [1, 2**64 - 3], np.array([1, 2**64 - 3], np.uint64)),
    ("DT_BOOL", "bool_val", [False, True], np.array([False, True])),
    ("DT_COMPLEX64", "scomplex_val", [1, 2, 3, -4], np.complex64([1 + 2j, 3 - 4j])),
    ("DT_COMPLEX128", "dcomplex_val", [0.1, 2, 3, -4], np.complex128([0.1 + 2j, 3 - 4j])),
]
each_type = pytest.mark.parametrize(
    "dtype, field, listed, pair", LISTED, ids=[row[0] for row in LISTED]
)


def read(dtype, sizes, **fields):
    written = TensorProto(dtype=dtype, tensor_shape=shape(*sizes), **fields).SerializeToString()
    return read_tensor(protos.TensorProto.FromString(written), None).array()


def bits(array):
    return array.dtype, array.shape, array.tobytes()


@each_type
def test_listed_values_and_raw_bytes_give_the_same_bits(dtype, field, listed, pair):
    assert bits(read(dtype, [2], **{field: listed})) == bits(pair)
    assert bits(read(dtype, [1, 2], tensor_content=pair.tobytes())) == bits(pair[None])


@each_type
@pytest.mark.parametrize("sizes", [(2, 3), (200, 100)])
def test_a_short_list_is_filled_up(dtype, field, listed, pair, sizes):
    expected = np.full(sizes, pair[1])
    assert bits(read(dtype, sizes, **{field: listed[len(listed) // 2 :]})) == bits(expected)
    expected[0, 0] = pair[0]
    assert bits(read(dtype, sizes, **{field: listed})) == bits(expected)
    assert bits(read(dtype, sizes)) == bits(np.zeros_like(expected))


@pytest.mark.parametrize("listed", [[], [1.0]])
def test_an_empty_tensor_may_list_a_value(listed):
    assert read("DT_FLOAT", [0, 3], float_val=listed).shape == (0, 3)


def test_strings_keep_their_bytes():
    assert read("DT_STRING", [3], string_val=[b"a\0", b"\xff"]).tolist() == [
        b"a\0",
        b"\xff",
        b"\xff",
    ]
    assert read("DT_STRING", [], string_val=[b"a\0"]).tolist() == b"a\0"
    assert read("DT_STRING", [2]).tolist() == [b"", b""]


def test_strings_may_be_packed():
    assert read("DT_STRING", [3], tensor_content=b"\2\0\1abc").tolist() == [b"ab", b"", b"c"]


def test_a_huge_splat_takes_no_memory():
    splat = read("DT_FLOAT", [2**13, 2**14], float_val=[3])
    assert (splat.strides, splat[-1, -1]) == ((0, 0), 3)


@pytest.mark.parametrize(
    "dtype, sizes, fields, message",
    [
        ("DT_FLOAT", [2], {"tensor_content": bytes(7)}, "cannot have 7 bytes"),
        ("DT_STRING", [1], {"tensor_content": bytes(8)}, "do not fill it"),
        ("DT_STRING", [9], {"tensor_content": bytes(8)}, "cut short"),
        ("DT_INT32", [2**28], {"int_val": [3, 4]}, "limit of 512 MiB"),
        ("DT_STRING", [2**20], {"string_val": [bytes(1024)]}, "limit of 512 MiB"),
        ("DT_FLOAT", [2], {"float_val": [1, 2, 3]}, "has 3 values"),
        ("DT_COMPLEX64", [2], {"scomplex_val": [1, 2, 3]}, "half a value"),
        ("DT_FLOAT", [-1], {}, "impossible shape"),
        ("DT_FLOAT", [2**40, 2**40], {}, "impossible shape"),
        ("DT_FLOAT", [1] * 100, {}, "impossible shape"),
        ("DT_VARIANT", [], {}, "variant is not supported"),
        ("DT_INT4", [], {}, "int4 is not supported"),
        (201, [], {}, "number 201 is not supported"),
        (-99, [], {}, "number -99 is not supported"),
    ],
)
def test_a_malformed_tensor_is_refused(dtype, sizes, fields, message):
    with pytest.raises(InvalidOp, match=message):
        read(dtype, sizes, **fields)
