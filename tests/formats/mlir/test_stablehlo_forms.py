"""A custom form means what jaxlib's generic print of it does."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.interpreters import mlir
from jaxlib.mlir import ir

from tests.harness.text import parse
from tflower import Error
from tflower.formats.mlir import print_module
from tflower.formats.mlir.stablehlo_forms import FORMS

ARGUMENTS = {
    "s": "f32",
    "v": "4xf32",
    "m": "4x4xf32",
    "d": "?xf32",
    "image": "1x4x4x2xf32",
    "filter": "2x2x1x2xf32",
    "c": "4xcomplex<f32>",
    "p": "4xi1",
    "i": "i32",
    "n": "4xi32",
    "size": "1xi32",
    "state": "2xui64",
}
FLOAT_UNARY = (
    "abs cbrt ceil convert cosine exponential exponential_minus_one floor log log_plus_one "
    "logistic negate round_nearest_afz round_nearest_even rsqrt sign sine sqrt tan tanh"
)
FLOAT_BINARY = "add atan2 divide maximum minimum multiply power remainder subtract"
BITWISE = "and or xor shift_left shift_right_arithmetic shift_right_logical"
CHLO_UNARY = (
    "acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc lgamma sinh "
    "square tan"
)
ALGORITHM = (
    "algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, "
    "lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, "
    "allow_imprecise_accumulation = false>"
)
GROUPS = "batch_group_count = 1 : i64, feature_group_count"
# `$x` is the type of `%x`.
STABLEHLO = [
    *(f"{name} %v : $v" for name in FLOAT_UNARY.split()),
    *(f"{name} %v, %v : $v" for name in FLOAT_BINARY.split()),
    *(f"{name} %n, %n : $n" for name in BITWISE.split()),
    *(f"{name} %n : $n" for name in ("not", "popcnt", "count_leading_zeros")),
    *(f"{name} %c : ($c) -> $v" for name in ("abs", "real", "imag")),
    'add %v, // why\n %d {x.note = "a"} : ($v, $d) -> $v',
    "exponential %v {result_accuracy = #stablehlo.result_accuracy<ulps = 2, "
    "mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : $v",
    "constant() <{value = dense<1> : $n}> : () -> $n",
    "constant dense<[1, 2]> : tensor<2xi8>",
    "is_finite %v : ($v) -> $p",
    "bitcast_convert %v : ($v) -> $n",
    "compare LT, %v, %v : ($v, $v) -> $p",
    "compare  GE, %v, %v,  TOTALORDER : ($v, $v) -> $p",
    "select %p, %v, %v : $p, $v",
    "select %p, %v, %d : ($p, $v, $d) -> $v",
    "clamp %v, %v, %v : $v",
    "clamp %s, %v, %s : ($s, $v, $s) -> $v",
    "complex %v, %v : $c",
    "complex %v, %v : ($v, $v) -> $c",
    "broadcast %v, sizes = [4] : ($v) -> $m",
    "broadcast_in_dim %s, dims = [] : ($s) -> $m",
    "dynamic_broadcast_in_dim %d, %size, dims = [0] {known_expanding_dimensions = array<i64: 0>}"
    " : ($d, $size) -> $d",
    "reshape %m : ($m) -> tensor<16xf32>",
    "dynamic_reshape %m, %size : ($m, $size) -> $d",
    "transpose %m, dims = [1, 0] : ($m) -> $m",
    "reverse %m, dims = [0x1] : $m",
    "slice %m [0:4, 1:4:2] : ($m) -> tensor<4x2xf32>",
    "slice %s [] : ($s) -> $s",
    "dynamic_slice %m, %i, %i, sizes = [4, 4] : ($m, $i, $i) -> $m",
    "dynamic_update_slice %v, %v, %i : ($v, $v, $i) -> $v",
    "real_dynamic_slice %v, %size, %size, %size : ($v, $size, $size, $size) -> $d",
    "pad %v, %s, low = [-1], high = [-2], interior = [1] : ($v, $s) -> $v",
    "dynamic_pad %v, %s, %size, %size, %size : ($v, $s, $size, $size, $size) -> $d",
    "concatenate %v, %d, %v, dim = 0 : ($v, $d, $v) -> $d",
    "iota dim = 1 : $m",
    "dynamic_iota %size, dim = 0 : ($size) -> $d",
    "get_dimension_size %d, dim = 0 : ($d) -> $i",
    "set_dimension_size %v, %i, dim = 0 : ($v, $i) -> $d",
    "dot %m, %v : ($m, $v) -> $v",
    "dot %m, %v, precision = [HIGH, DEFAULT] : ($m, $v) -> $v",
    "dot_general %v, %v, contracting_dims = [] x [] : ($v, $v) -> $m",
    "dot_general %m, %m, batching_dims = [0] x [1], contracting_dims = [1] x [0], "
    "precision = [HIGHEST, HIGHEST] : ($m, $m) -> $v",
    f"dot_general %m, %m, contracting_dims = [0, 1] x [1, 0], {ALGORITHM} : ($m, $m) -> $s",
    'einsum %m, %v, config = "ab,b->a" : ($m, $v) -> $v',
    'unary_einsum %m, config = "ab->a" : ($m) -> $v',
    "convolution(%image, %filter) dim_numbers = [b, 0, 1, f]x[1,0,i,o] -> [b, 0, 1, f], window = "
    "{pad = [[2, 0], [-1, -1]], stride = [1, 1], lhs_dilate = [1, 2], rhs_dilate = [2, 1], "
    f"reverse = [true, 0]}} {{{GROUPS} = 2 : i64}} : ($image, $filter) -> $image",
    "convolution(%m, %m) dim_numbers = [b, f]x[i, o]->[f, b], window = {pad = []} "
    f"{{{GROUPS} = 1 : i64}} : ($m, $m) -> $m",
    "reduce(%m init: %s) applies stablehlo.maximum across dimensions = [1] : ($m, $s) -> $v",
    "reduce(%v init: %s), (%n init: %i) across dimensions = [0] : ($v, $n, $s, $i) -> ($s, $i)\n"
    "reducer(%a: $s, %b: $s) (%x: $i, %y: $i) { stablehlo.return %b, %x : $s, $i }",
    "while(%a = %v, %b = %i) : $v, $i attributes {x.note} cond {\n"
    "%more = stablehlo.compare LT, %b, %i : ($i, $i) -> tensor<i1>\n"
    "stablehlo.return %more : tensor<i1> } do { stablehlo.return %a, %b : $v, $i }",
    "while() cond { %more = stablehlo.constant dense<false> : tensor<i1>\n"
    "stablehlo.return %more : tensor<i1> } do { stablehlo.return }",
    "optimization_barrier %v, %i : $v, $i",
    "optimization_barrier()",
    'custom_call @"my target"(%v) {has_side_effect = true, version = 2} : ($v) -> ($v, $i)',
    'composite "my.op" %v {composite_attributes = {k = 1}, decomposition = @same, '
    "version = 2 : i32} : ($v) -> $v",
    "fft %c, type = IFFT, length = [4] : ($c) -> $c",
    "cholesky %m : $m",
    "cholesky %m, lower = true : $m",
    "reduce_precision %v, format = e5m10 : $v",
    "rng %s, %s, %size, distribution = NORMAL : ($s, $s, $size) -> $d",
    "rng_bit_generator %state, algorithm = PHILOX : ($state) -> ($state, tensor<4xui32>)",
    "tuple %v, %t : tuple<$v, tuple<$s>>",
    "tuple : tuple<>",
    "get_tuple_element %t[0] : (tuple<$s>) -> $s",
    "partition_id : tensor<ui32>",
    "replica_id : tensor<ui32>",
]
OPS = [
    *(f"stablehlo.{op}" for op in STABLEHLO),
    *(f"chlo.{name} %v : $v -> $v" for name in CHLO_UNARY.split()),
    *(f"chlo.is_{name} %v : $v -> $p" for name in ("inf", "neg_inf", "pos_inf")),
    *(f"chlo.{name} %v, %v : $v, $v -> $v" for name in ("next_after", "polygamma", "zeta")),
    "chlo.mulhi %n, %n : $n, $n -> $n",
    "chlo.top_k(%v, k = 4) : $v -> ($v, $n)",
]


def module_of(*ops):
    arguments = ", ".join(f"%{name}: ${name}" for name in ARGUMENTS)
    body = "\n".join(ops)
    text = f"""func.func private @same(%v: $v) -> $v {{ return %v : $v }}
        func.func @main({arguments}, %t: tuple<$s>) {{\n{body}\nreturn\n}}"""
    return re.sub(r"\$(\w+)", lambda name: f"tensor<{ARGUMENTS[name[1]]}>", text)


def printed(text):
    return print_module(parse(text, verify=False))


def assert_read_as_jaxlib_does(text):
    with mlir.make_ir_context():
        generic = ir.Module.parse(text).operation.get_asm(print_generic_op_form=True)
    assert printed(text).splitlines() == printed(generic).splitlines()


def test_every_form():
    assert_read_as_jaxlib_does(module_of(*OPS))
    tested = {re.match(r"[\w.]+", op)[0] for op in OPS}
    # jaxlib's context has no quantized types.
    assert {name for name in FORMS if not re.search("mhlo|quantize", name)} <= tested


def test_mhlo_has_the_same_forms():
    text = module_of(*OPS)
    as_mhlo = printed(re.sub(r"(?<!#)stablehlo\.", "mhlo.", text))
    assert as_mhlo.replace('"mhlo.', '"stablehlo.') == printed(text)


def layers(x):
    image = x.reshape(-1, 2, 2, 1)
    image = lax.conv_general_dilated(
        image, jnp.ones((2, 2, 1, 3)), (1, 2), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
    )
    image = lax.reduce_window(image, -jnp.inf, lax.max, (1, 2, 1, 1), (1, 1, 1, 1), "VALID")
    return jax.nn.softmax(jax.nn.gelu(image, approximate=False)), jnp.einsum("ab,cb->ac", x, x)


def indexing(x):
    best = jnp.argmax(x, axis=1)
    padded = jnp.pad(x[::-1, 1::2], ((1, 0), (0, 2)))
    return x[best], x.at[best].add(1), jnp.concatenate([padded, x]), jnp.sort(x), lax.top_k(x, 2)


def control(x):
    total, steps = lax.scan(lambda total, row: (total + row, total), jnp.zeros(4), x)
    return lax.cond(total.sum() > 0, jnp.sinh, jnp.cumsum, total), jnp.where(steps > 0, steps, 0)


def numerics(x):
    noise = jax.random.normal(jax.random.key(0), (4,))
    return jnp.fft.rfft(x + noise), jnp.linalg.cholesky(x.T @ x), jnp.tril(x).astype(jnp.bfloat16)


@pytest.mark.parametrize("function", [layers, indexing, control, numerics])
def test_what_jax_prints(function):
    lowered = jax.jit(function).lower(np.zeros((3, 4), np.float32))
    any_batch = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 4"), np.float32)
    assert_read_as_jaxlib_does(lowered.as_text())
    assert_read_as_jaxlib_does(lowered.as_text(debug_info=True))
    assert_read_as_jaxlib_does(jax.export.export(jax.jit(function))(any_batch).mlir_module())


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("add %v : $v", "stablehlo.add takes 2 operands, not 1"),
        ("add %v, %n : $v", "'%n' is used as tensor<4xf32>, but is tensor<4xi32>"),
        ("compare LESS, %v, %v", "expected one of EQ, NE, GE, GT, LE, LT, not 'LESS'"),
        ("complex %v, %v : $v", "expected a tensor of complex numbers, not tensor<4xf32>"),
        ("transpose %m, perm = [1, 0]", "expected 'dims', not 'perm'"),
        ("transpose %m, dims = [1.5]", "'1.5' is not a value of type i64"),
        ("iota dim = 99999999999999999999", "is not a value of type i64"),
        ("reduce_precision %v, format = half", "expected a format such as e8m23"),
        ("tuple %v : tuple<>", "there are 1 operands, but 0 types"),
        ("reduce(%v init: %s) applies stablehlo.divide", "expected a commutative op"),
        (
            "reduce(%v init: %s) across dimensions = [0] : ($v, $s) -> $s reducer(%a: $s) {}",
            "a reducer's arguments come in pairs",
        ),
        ("convolution(%m, %m) dim_numbers = [b, 1, f]", "must list b, f and the spatial"),
        *(
            (f"convolution(%m, %m) dim_numbers = [b, f]x[i, o]->[b, f], window = {window}", message)
            for window, message in [
                ("{pad = [[1]]}", "must be a pair"),
                ("{pad = [], pad = []}", "'pad' is given twice"),
                ("{strides = []}", "expected one of stride, pad"),
            ]
        ),
    ],
)
def test_a_malformed_form_is_diagnosed(op, message):
    with pytest.raises(Error, match=re.escape(message)):
        parse(module_of(f"stablehlo.{op}"), verify=False)


def test_a_form_that_is_cut_short_is_diagnosed():
    for op in STABLEHLO[len(f"{FLOAT_UNARY} {FLOAT_BINARY} {BITWISE}".split()) :]:
        for mark in re.finditer(r"[,:=([{]", op):
            with pytest.raises(Error):
                parse(module_of(f"stablehlo.{op[: mark.end()]}"), verify=False)
