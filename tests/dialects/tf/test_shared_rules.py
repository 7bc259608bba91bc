"""The rules that `tf` ops share, where text cannot show them: inference, devices and orders."""

import numpy as np
import pytest

from tests.harness import build, interpret, tensor
from tflower.dialects import tf
from tflower.dialects.tf.devices import device_type, gpus_in
from tflower.dialects.tf.identity import through_identities
from tflower.dialects.tf.layout import BETWEEN
from tflower.dialects.tf.permutations import inverse, permuted, permuted_type
from tflower.ir import InvalidOp, TensorType, Value
from tflower.ir.types import BOOL, F16, I32

UNRANKED = TensorType(F16, None)


def halves(*shape):
    return Value.of_type(tensor(*shape, element=F16))


@pytest.mark.parametrize("op", [tf.Equal, tf.NotEqual])
def test_equality_gives_booleans_in_the_broadcast_shape(op):
    assert op(halves(2, 1), halves(None, 1, 3)).type == (BOOL, (None, 2, 3))
    assert op(halves(2), Value.of_type(UNRANKED)).type == (BOOL, None)
    assert op(halves(2), halves(3), incompatible_shape_error=False).type == (BOOL, None)
    module = build(lambda a, b: op(a, b, incompatible_shape_error=False), tensor(2), tensor(3))
    assert interpret(module, np.zeros(2, "f"), np.zeros(3, "f")) == [op is tf.NotEqual]


@pytest.mark.parametrize("op", [tf.Sum, tf.Max, tf.Mean])
@pytest.mark.parametrize(
    ("axes", "dropped", "kept"),
    [
        ([-1, 2], (2, 3), (2, 3, 1)),
        (0, (3, 4), (1, 3, 4)),
        ([3], None, None),
        (Value(I32, (1,)), None, (None,) * 3),
    ],
)
def test_reduced_shapes(op, axes, dropped, kept):
    assert op(halves(2, 3, 4), axes).type == (F16, dropped)
    assert op(halves(2, 3, 4), axes, keep_dims=True).type == (F16, kept)
    assert op(Value.of_type(UNRANKED), axes, keep_dims=True).type == UNRANKED


def test_looking_through_identities_follows_each_result_to_its_operand():
    first, second = tf.Neg(halves(2)), tf.Snapshot(halves(2))
    results = tf.IdentityN.build([tf.Identity(first), second]).results
    assert [through_identities(tf.Identity(result)) for result in results] == [first, second]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("", ""),
        ("/job:j/replica:0/task:*", ""),
        ("/device:*:0", ""),
        ("/job:j/replica:0/task:0/device:GPU:0", "GPU"),
        ("/gpu:1", "GPU"),
        ("/device:XLA_GPU", "XLA_GPU"),
        ("GPU:0", None),
        ("/device:GPU:x", None),
    ],
)
def test_names_of_devices(name, kind):
    assert device_type(name) == kind


def test_without_a_gpu_none_lacks_tensor_cores():
    gpus = gpus_in(("/device:CPU:0",))
    assert (gpus.are_available, gpus.have_tensor_cores) == (False, True)


def test_permutations():
    assert inverse((2, 0, 3, 1)) == (1, 3, 0, 2)
    assert (BETWEEN["NHWC", "NCHW"], BETWEEN["NCHW", "NHWC"]) == ((0, 3, 1, 2), (0, 2, 3, 1))
    assert permuted("abcdef", (2, 0, 1), group=2) == tuple("efabcd")
    assert permuted((), (1, 0)) == ()
    assert permuted_type(TensorType(F16, (2, None, 4)), (2, 0, 1)) == (F16, (4, 2, None))
    assert permuted_type(UNRANKED, (1, 0)) == UNRANKED
    with pytest.raises(InvalidOp, match="needs 4 entries"):
        permuted((1, 2, 3), (1, 0), group=2)
