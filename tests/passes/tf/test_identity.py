import pytest

from tests.harness import body_of, build, ops_of, rewritten, tensor
from tflower.dialects import tf
from tflower.ir.types import BOOL
from tflower.rewrite import run_passes


@pytest.mark.parametrize(
    "identity",
    [
        tf.Identity,
        tf.Snapshot,
        tf.StopGradient,
        tf.PreventGradient,
        tf.CheckNumerics,
        lambda x: tf.PlaceholderWithDefault(x, shape=tensor(None)),
        lambda x: tf.EnsureShape(x, shape=tensor(3)),
        lambda x: tf.IdentityN.build([tf.Sin(x), x]).results[1],
    ],
)
def test_identities_go(identity):
    assert rewritten("tf-canonicalize", lambda x: tf.Exp(identity(x)), tensor(None)) == ["Exp"]


def test_an_assertion_goes_with_what_it_checks():
    module = build(lambda x, _: tf.Exp(x), tensor(2), tensor(element=BOOL))
    body = body_of(module)
    negated = tf.LogicalNot(body.arguments[1])
    for op in (negated.op, tf.Assert.build([negated])):
        body.insert(op, before=body.terminator)
    run_passes(module, ["tf-canonicalize"])
    assert ops_of(module) == ["Exp"]
