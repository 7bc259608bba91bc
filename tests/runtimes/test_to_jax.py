import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tflower
from tests.formats.tensorflow.graphs import FLOAT, graph, node, placeholder
from tests.harness import assert_close
from tests.models import calls_of, path_of

# The product overflows unless it is computed in 64 bits.
TEXT = """
func.func @main(%x: tensor<?x2xf32>, %y: tensor<?x2xf32>, %n: tensor<i64>)
    -> (tensor<?x2xf32>, tensor<i64>)
    attributes {tf.entry_function = {inputs = "x,scope/y,n", outputs = "less,half"}} {
  %less = stablehlo.subtract %x, %y : tensor<?x2xf32>
  %up = stablehlo.constant dense<1099511627776> : tensor<i64>
  %down = stablehlo.constant dense<2199023255552> : tensor<i64>
  %wide = stablehlo.multiply %n, %up : tensor<i64>
  %half = stablehlo.divide %wide, %down : tensor<i64>
  return %less, %half : tensor<?x2xf32>, tensor<i64>
}
"""
X = np.float32([[1, 2], [3, 4], [5, 6]])
EAGER_AND_JIT = pytest.mark.parametrize("wrap", [lambda f: f, jax.jit], ids=["eager", "jit"])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.mlir"
    path.write_text(TEXT)
    return tflower.to_jax(path)


@EAGER_AND_JIT
def test_a_saved_model_takes_any_batch(wrap):
    cnn = wrap(tflower.to_jax(path_of("keras3_cnn")))
    (images,), (scores,) = (part.values() for part in calls_of("keras3_cnn")["serve"])
    for size in (3, 1, 2, 3):
        assert_close(cnn(images[:size]), scores[:size])


def test_the_options_are_those_of_convert():
    inputs, outputs = calls_of("several_signatures")["project"]
    project = tflower.to_jax(
        str(path_of("several_signatures")), signature="project", input_shapes={"x": [3, 130]}
    )
    assert_close(project(**inputs), outputs["y"])
    with pytest.raises(tflower.Error, match=r"must be float32 \[3, 130\]"):
        project(inputs["x"][:1])
    inputs, outputs = calls_of("frozen_text")["serving_default"]
    best = tflower.to_jax(path_of("frozen_text"), inputs=["gain", "image"], outputs=["best"])
    assert_close(best(inputs["gain"], inputs["image"]), outputs["best"].astype(np.int32))


def test_dynamic_sizes_broadcast_or_are_refused_by_node(tmp_path):
    nodes = placeholder("a", -1), placeholder("b", -1), node("sum", "AddV2", "a", "b", T=FLOAT)
    (tmp_path / "graph.pb").write_bytes(graph(*nodes).SerializeToString())
    add = tflower.to_jax(tmp_path / "graph.pb")
    assert_close(add(X[:, 0], X[0, :1]), X[:, 0] + 1)
    with pytest.raises(tflower.Error, match=r"shapes \[3\], \[2\]: node 'sum': "):
        add(X[:, 0], X[0])


def test_a_tflite_is_refused(tmp_path):
    tflower.convert(path_of("tf1_sharded"), tmp_path / "m.tflite")
    with pytest.raises(tflower.Error, match=r"m\.tflite: .*LiteRT"):
        tflower.to_jax(tmp_path / "m.tflite")


@EAGER_AND_JIT
def test_inputs_and_outputs_go_by_position_or_by_name(model, wrap):
    outputs = wrap(model)(X, n=6, **{"scope/y:0": np.ones((3, 2))})
    less, half = outputs
    assert_close(less, X - 1)
    assert_close(half, np.int32(3))
    assert outputs["less"] is outputs[0] is less
    assert dict(outputs)["half"] is outputs[-1] is half
    assert jax.tree.map(jnp.negative, outputs)["half"] == -3
    assert pickle.loads(pickle.dumps(outputs))["half"] == 3
    with pytest.raises(KeyError, match="the outputs are 'less', 'half'"):
        outputs["more"]


@EAGER_AND_JIT
def test_64_bits_reach_the_edges_only_if_jax_has_them(model, wrap):
    assert_close(wrap(model)(X, X, 6)["half"], np.int32(3))
    with jax.enable_x64(True):
        assert_close(wrap(model)(X.astype(float), X, np.int32(6))["half"], np.int64(3))


def test_it_composes_with_jax_code_and_with_itself(model):
    @jax.jit
    def twice(x):
        once = model(jnp.square(x), x, 0)["less"]
        return jax.lax.fori_loop(0, 2, lambda n, rest: model(rest, x[:1], n)[0], once[:1])

    assert_close(twice(X), (X * X - 3 * X)[:1])


def test_it_runs_with_jit_disabled(model):
    with jax.disable_jit():
        assert_close(model(X, 2 * X, 0)["less"], -X)


@EAGER_AND_JIT
def test_vmap_maps_any_axes(model, wrap):
    stacked = np.stack([X, 2 * X], axis=1)
    less, half = wrap(jax.vmap(model, (1, None, 0)))(stacked, X, jnp.array([2, 8]))
    assert_close(less, np.stack([0 * X, X]))
    assert_close(half, np.int32([1, 4]))


def test_only_what_follows_it_can_be_differentiated(model):
    assert jax.grad(lambda scale: (scale * model(X, 0 * X, 0)[0]).sum())(1.0) == X.sum()
    with pytest.raises(tflower.Error, match="cannot be differentiated"):
        jax.grad(lambda x: model(x, X, 0)[0].sum())(X)


@EAGER_AND_JIT
@pytest.mark.parametrize(
    "arguments, named, message",
    [
        ((X, X), {}, "input 'n' is missing; the inputs are 'x', 'scope/y', 'n'"),
        ((X, X, 1, 1), {}, "4 arguments are too many"),
        ((X, X), {"m": 1}, "there is no input 'm'"),
        ((X, X, 1), {"x": X}, "input 'x' is given twice"),
        ((X.T, X, 1), {}, r"'x' must be float32 \[-1, 2\], but is float32 \[2, 3\]"),
        ((X, X, 1.5), {}, r"'n' must be int64 \[\], but is float"),
        ((X.astype(np.int16), X, 1), {}, "'x' must be float32 .* but is int16"),
        (([X, X[0]], X, 1), {}, "'x' must be an array of numbers"),
        ((X, X[:2], 1), {}, r"does not work for the shapes \[3, 2\], \[2, 2\], \[\]: .*subtract"),
    ],
)
def test_arguments_that_do_not_fit_are_refused(model, wrap, arguments, named, message):
    with pytest.raises(tflower.Error, match=message):
        wrap(model)(*arguments, **named)


def test_an_integer_that_jax_would_wrap_is_refused(model):
    with pytest.raises(tflower.Error, match="must be int32, which cannot hold 4294967296"):
        model(X, X, 2**32)


def test_a_symbolic_size_is_refused(model):
    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("rows, 2"), np.float32)
    with pytest.raises(tflower.Error, match="symbolic shape"):
        jax.export.export(jax.jit(model))(rows, rows, 1)


def test_a_refusal_tells_the_way_out(model):
    with pytest.raises(tflower.Error, match=r"model\(\*\*inputs\)"):
        model({"x": X}, X, 1)
    with pytest.raises(tflower.Error, match="jax_enable_x64"):
        model(X, X, 2**40)
