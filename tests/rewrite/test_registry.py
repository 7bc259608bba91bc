import pytest

from tests.harness import build, ops_of, tensor
from tflower import Error
from tflower.dialects import tf
from tflower.rewrite import Observer, observing, register_pass, run_passes


def test_an_observer_sees_passes_and_rewrites_in_order():
    events = []

    class Recorder(Observer):
        def before_pass(self, name, module):
            events.append((name, ops_of(module)))

        def on_rewrite(self, rule, op, replacements):
            events.append(rule.rpartition(".passes.")[2])

        after_pass = before_pass

    with observing(Recorder()):
        run_passes(build(tf.Identity, tensor(2)), ["tf-canonicalize"])
    assert events == [
        ("tf-canonicalize", ["Identity"]),
        "tf.identity.drop_identity[tf.Identity]",
        ("tf-canonicalize", []),
    ]


def test_names_must_be_known_and_unique():
    with pytest.raises(Error, match=r"no pass 'nope'; .*--list-passes"):
        run_passes(build(tf.Exp, tensor(2)), ["nope"])
    with pytest.raises(Error, match="already a pass named 'cse'"):
        register_pass("cse")(print)
