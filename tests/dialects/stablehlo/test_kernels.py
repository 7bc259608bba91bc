"""The reference interpreter gives what XLA does, and infers the types that jaxlib does."""

import itertools
import zlib

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from tests.dialects.stablehlo.cases import CASES, Draw
from tests.dialects.stablehlo.xla import is_valid, run_on_xla
from tests.harness.building import build, random, type_of
from tests.harness.comparing import assert_close
from tests.harness.text import parse
from tflower import Error
from tflower.dialects import func
from tflower.dialects import stablehlo as hlo
from tflower.formats.mlir import print_module
from tflower.interpreter import Interpreter
from tflower.ir.sizes import compatible

_OFTEN = ("convert", "convolution", "dot_general", "gather", "pad", "reduce_window", "scatter")
_BATCHES = 8


def interpret(module, inputs):
    return Interpreter(module).call(func.entries(module)[0], inputs)


def joined(cases, types_of):
    """One module of all the cases, and the case that each of its results is of."""
    owners = []

    def body(*arguments):
        left, results = iter(arguments), []
        for label, (function, inputs) in cases.items():
            own = function(*itertools.islice(left, len(inputs)))
            results += own
            owners.extend([label] * len(own))
        return results

    return build(body, *(types_of(x) for _, inputs in cases.values() for x in inputs)), owners


def dynamic_type_of(x):
    return type_of(x)._replace(shape=(None,) * x.ndim)


@pytest.mark.parametrize("batch", range(_BATCHES))
def test_ops_agree_with_xla(batch):
    cases = {
        (name, seed): CASES[name](Draw([zlib.crc32(name.encode()), seed]))
        for name in list(CASES)[batch::_BATCHES]
        for seed in range(10 if name in _OFTEN else 3)
    }
    inputs = [x for _, own in cases.values() for x in own]
    module, owners = joined(cases, type_of)
    expected = run_on_xla(print_module(module), inputs)
    for built in (module, joined(cases, dynamic_type_of)[0]):
        text = print_module(built)
        assert is_valid(text)
        inferred = func.entries(built)[0].regions[0].yielded
        results = zip(owners, inferred, interpret(parse(text), inputs), expected, strict=True)
        for owner, value, got, wanted in results:
            assert compatible(value.shape, wanted.shape), owner
            assert_close(got, wanted, str(owner))


def test_every_op_has_cases():
    declared = {*hlo.DIALECT.ops, *(f"chlo.{name}" for name in hlo.chlo.DIALECT.ops)}
    assert declared - CASES.keys() == {"constant", "return", "composite"}


def gradient(x):
    def loss(weights):
        image = lax.conv(x.reshape(1, 1, 4, 6), weights, (1, 1), "SAME")
        pooled = lax.reduce_window(image, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")
        return jax.nn.logsumexp(jax.nn.gelu(pooled, approximate=False))

    return [jax.grad(loss)(x[:2, :4].reshape(2, 1, 2, 2))]


def indexing(x):
    best = jnp.argmax(x, axis=1)
    return [x.at[best].add(1), x.at[0, best].set(2), jnp.argsort(x), *lax.top_k(x, 2), x.cumsum(1)]


def control(x):
    total, steps = lax.scan(lambda total, row: (total + row, total), jnp.zeros(6), x)
    return [lax.cond(total.sum() > 0, jnp.sinh, jnp.square, total), steps]


def sampling(x):
    return [x + jax.random.normal(jax.random.key(0), x.shape), jnp.fft.rfft(x)]


def composites(x):
    return [lax.composite(lambda y: y * 2, "my.double")(x)]


def calls_in_a_body(x):
    return [lax.reduce(x, np.float32(0), jax.jit(lambda a, b: a + b), [1])]


@pytest.mark.parametrize(
    "function", [gradient, indexing, control, sampling, composites, calls_in_a_body]
)
def test_what_jax_writes_runs(function):
    x = random(4, 6)
    text = jax.jit(function).lower(x).as_text()
    for got, expected in zip(interpret(parse(text), [x]), run_on_xla(text, [x]), strict=True):
        assert_close(got, expected)


def run_one(op, tensor, result, x):
    text = f"""func.func @main(%x: {tensor}) -> {result} {{
        %0 = stablehlo.{op} : ({", ".join([tensor] * op.count("%"))}) -> {result}
        return %0 : {result} }}"""
    return interpret(parse(text), [x])[0]


def test_the_sign_of_a_zero_is_that_zero():
    signs = run_one("sign %x", "tensor<2xf32>", "tensor<2xf32>", np.float32([-0.0, 0.0]))
    assert np.signbit(signs).tolist() == [True, False]


@pytest.mark.parametrize(
    ("op", "element", "result", "message"),
    [
        ("add %x, %x", "i4", "i4", "no reference implementation for i4"),
        ("add %x, %x", *["!quant.uniform<i8:f32, 0.5:1>"] * 2, "no reference implementation"),
        ("convert %x", "!quant.uniform<i8:f32, 0.5:1>", "f32", "no reference implementation"),
        ("bitcast_convert %x", "i8", "8xi1", "no reference implementation for i1"),
        ("compare LT, %x, %x, UNSIGNED", "i8", "i1", "cannot compare int8 as UNSIGNED"),
        ("divide %x, %x", "i8", "i8", "division by zero"),
        ("remainder %x, %x", "i8", "i8", "divides an integer by zero"),
    ],
)
def test_what_would_be_a_guess_is_refused(op, element, result, message):
    with pytest.raises(Error, match=message):
        run_one(op, f"tensor<2x{element}>", f"tensor<2x{result}>", np.int8([0, 7]))
