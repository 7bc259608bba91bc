import pytest

from tests.harness import assert_close, interpret, ops_of, random, tensor
from tflower import Error
from tflower.dialects import func, tf
from tflower.ir import Location, Module, Region
from tflower.rewrite import run_passes


def define(module, name, body, *types, key=None, output="y"):
    region = Region(types)
    region.add(func.return_.build([body(*region.arguments)]))
    names = {"input_names": tuple("abc"[: len(types)]), "output_names": (output,)}
    return func.define(module, name, region, **({"signatures": (key,), **names} if key else {}))


def call(function, *arguments):
    return func.build_call(function, arguments, Location("call")).result


def test_nested_and_repeated_calls_are_written_out():
    module, vector = Module(), tensor(None)
    inner = define(module, "inner", tf.Sub, vector, vector)
    outer = define(module, "outer", lambda x: call(inner, tf.Exp(x), x), vector)
    define(module, "unused", tf.Cos, vector)
    define(module, "main", lambda x: call(inner, x, call(outer, x)), vector, key="k")
    x = random(4)
    (expected,) = interpret(module, x)
    run_passes(module, ["inline"])
    assert (list(func.functions(module)), ops_of(module)) == (["main"], ["Exp", "Sub", "Sub"])
    assert_close(interpret(module, x)[0], expected)


def test_two_copies_of_a_function_do_not_share_their_sizes():
    module, vector = Module(), tensor(None)
    callee = define(module, "callee", lambda x: tf.Pad(x, [[1, 0]]), vector)

    def body(a, b):
        return tf.BroadcastTo(call(callee, a), tf.Shape(call(callee, b)))

    define(module, "main", body, vector, vector, key="k")
    run_passes(module, ["inline", "tf-canonicalize"])
    assert "BroadcastTo" in ops_of(module)


def test_recursion_is_refused():
    module = Module()
    callee = define(module, "callee", tf.Exp, tensor())
    main = define(module, "main", lambda x: call(callee, x), tensor(), key="k")
    main.regions[0].first.attrs["callee"] = "main"
    with pytest.raises(Error, match="'main' calls itself"):
        run_passes(module, ["inline"])


def test_exponential_growth_is_refused_before_it_starts():
    module = Module()
    callee = define(module, "f", tf.Exp, tensor())
    for depth in range(40):
        twice = lambda x, f=callee: call(f, call(f, x))  # noqa: E731
        callee = define(module, f"f{depth}", twice, tensor(), key="k" if depth == 39 else None)
    with pytest.raises(Error, match="over 2,000,000 ops"):
        run_passes(module, ["inline"])


def test_signatures_that_differ_only_in_their_wrappers_merge():
    module = Module()
    models = [define(module, op.name, op, tensor()) for op in (tf.Exp, tf.Sin)]
    for key, model, output in [("a", 0, "y"), ("b", 0, "y"), ("c", 1, "y"), ("d", 0, "z")]:
        wrapper = define(module, f"{key} wrapper", lambda x, m=models[model]: call(m, x), tensor())
        define(module, key, lambda x, w=wrapper: call(w, x), tensor(), key=key, output=output)
    run_passes(module, ["merge-functions", "inline"])
    assert [f.attrs["signatures"] for f in func.entries(module)] == [("a", "b"), ("c",), ("d",)]
    assert ops_of(module) == ["Exp", "Sin", "Exp"]
