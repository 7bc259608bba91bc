import pytest

from tests.harness import assert_close, body_of, build, interpret, ops_of, random, tensor
from tests.harness.regions import branch
from tflower import Error
from tflower.dialects import tf
from tflower.ir import UNKNOWN, InvalidOp, Value
from tflower.ir.types import BOOL, F32, I32
from tflower.rewrite import run_passes


def test_an_op_uses_its_operands_only_once_it_is_inserted():
    region = body_of(build(tf.Exp, tensor(2)))
    (x,) = region.arguments
    square = tf.Mul(x, x)
    assert x.has_one_use
    region.insert(square.op, before=region.terminator)
    assert x.users[square.op] == 2
    square.op.erase()
    assert x.has_one_use


def test_literals_take_the_type_that_the_op_needs():
    x = Value(I32, (2, 3))
    assert tf.Mul(x, 2).op.operands[1].element is I32
    assert tf.Mul(2, Value(F32, ())).op.operands[0].element is F32
    assert tf.Reshape(Value(F32, (6,)), [2, 3]).op.operands[1].element is I32


def test_no_op_is_built_from_operands_that_do_not_fit():
    with pytest.raises(InvalidOp, match=r"\[2\] and \[3\] do not broadcast"):
        tf.AddV2(Value(F32, (2,)), Value(F32, (3,)))


def test_partly_constant_shapes_are_tracked():
    x = Value(F32, (UNKNOWN, 4, 8))
    batch = tf.StridedSlice(tf.Shape(x), [0], [1], [1], shrink_axis_mask=1)
    target = tf.Pack(tf.Mul(batch, 4), 8)
    assert target.entries() == [x.shape[0] * 4, 8]
    assert tf.Reshape(tf.Reshape(x, target), [-1, 32]).shape == (x.shape[0], 32)


def test_a_run_time_integer_is_not_taken_for_a_size():
    """It could be -1."""
    given = Value(I32, ())
    assert tf.Reshape(Value(F32, (12,)), tf.Pack(given, 4)).shape == (3, 4)


def test_sizes_that_would_wrap_around_are_not_tracked():
    sizes = tf.Shape(Value(F32, (UNKNOWN, 1 << 20)))
    assert tf.Mul(sizes, sizes).entries()[1] is UNKNOWN


def test_captures_are_the_outer_values_that_a_region_uses():
    module = build(
        lambda c, x, y: branch(c, lambda: x * y + x, lambda: y),
        tensor(element=BOOL),
        *[tensor(2)] * 2,
    )
    _, x, y = body_of(module).arguments
    assert [region.captures() for region in body_of(module).first.regions] == [[x, y], [y]]


def test_a_clone_is_independent_and_shares_its_constants():
    weights, x = random(3, 3), random(2, 3)
    module = build(lambda x: tf.Identity(tf.MatMul(x, weights)), x)
    copy = module.clone()
    assert body_of(copy).first.result.constant is body_of(module).first.result.constant
    run_passes(module, ["tf-canonicalize"])
    copy.verify()
    assert (ops_of(module), ops_of(copy)) == (["MatMul"], ["MatMul", "Identity"])
    assert_close(interpret(copy, x)[0], x @ weights)


def swap_first_two(region):
    first = region.first
    first.unlink()
    region.insert(first, before=region.first.next)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (swap_first_two, "'node1' .Neg.: uses a value that is not defined before it"),
        (lambda region: region.arguments[0].users.clear(), "missing from the users"),
        (lambda region: setattr(region.first.result, "element", I32), "gives f32 .2., not"),
        (lambda region: region.first.attrs.update(alpha="x"), "attribute alpha has the wrong"),
        (lambda region: region.terminator.unlink(), "does not end in a terminator"),
        (lambda region: region.add(tf.Abs(*region.arguments).op), "must be the last"),
    ],
)
def test_the_verifier_rejects(damage, message):
    module = build(lambda x: -tf.LeakyRelu(x), tensor(2))
    damage(body_of(module))
    with pytest.raises(Error, match=message):
        module.verify()
