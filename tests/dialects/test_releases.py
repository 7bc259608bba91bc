"""What current LiteRT, and each older release, is known to refuse."""

import pytest

from tests.harness.text import parse
from tflower import Error
from tflower.dialects import tfl
from tflower.dialects.tfl.releases import NEWEST, first_release
from tflower.dialects.tfl.runtime import parse_release, targeting
from tflower.rewrite import run_passes

OLDER, CURRENT = "2.4", None
PLAIN = 'fused_activation_function = "NONE"'
QUANTIZED = {
    "qi8": "!quant.uniform<i8:f32, 0.5>",
    "qui8": "!quant.uniform<u8:f32, 0.5:128>",
    "qi16": "!quant.uniform<i16:f32, 0.5>",
}


def spelled(short):
    """`2x3xqi8` as a type."""
    sizes, _, element = short.replace("complex", "c").rpartition("x")
    element = QUANTIZED.get(element, element.replace("c<", "complex<"))
    return f"tensor<{sizes}{'x' if sizes else ''}{element}>"


def function(op, operands, result, attributes=""):
    types = [spelled(operand) for operand in operands.split()]
    names = [f"%x{index}" for index in range(len(types))]
    signature = f"({', '.join(types)}) -> {spelled(result)}"
    return f"""func.func @f({", ".join(map("{}: {}".format, names, types))}) {{
      %0 = "tfl.{op}"({", ".join(names)}) {{{attributes}}} : {signature}
      return
    }}"""


def refusal(text, release):
    """What the check says, of IR that must be valid."""
    module = parse(text)
    try:
        with targeting(release):
            run_passes(module, ["tfl-runtime-verify"])
    except Error as problem:
        return str(problem)
    return None


def arithmetic(op, element, first, second, release, result=None):
    operands = f"{first}{element} {second}{element}"
    return refusal(function(op, operands, f"*x{result or element}", PLAIN), release)


def rows(op, elements, older, current):
    limits = ((OLDER, older), (CURRENT, current))
    return [(op, e, release, rank) for e in elements.split() for release, rank in limits if rank]


@pytest.mark.parametrize(
    ("op", "element", "release", "rank"),
    [
        *rows("add", "f32 i32 qi8 qui8", 4, 6),
        *rows("add", "f16 i16 i64", None, 6),
        *rows("sub", "f32 i32 i64 qui8 qi16", 5, 6),
        *rows("sub", "f16", None, 6),
        *rows("sub", "qi8", 4, 6),
        *rows("mul", "f32 i32 qi8 qui8 qi16", 4, 6),
        *rows("mul", "f16 i16 i64 ui32 complex<f32>", None, 6),
    ],
)
def test_arithmetic_broadcasts_up_to_its_rank(op, element, release, rank):
    assert arithmetic(op, element, "2x" * rank, "2x", release) is None
    assert f"above rank {rank}" in arithmetic(op, element, "2x" * (rank + 1), "2x", release)
    assert arithmetic(op, element, "2x" * 9, "2x" * 9, release) is None


@pytest.mark.parametrize(
    ("op", "element", "release"),
    [
        *[("add", element, OLDER) for element in ("f16", "i16", "i64")],
        ("sub", "f16", OLDER),
        *[("mul", element, OLDER) for element in ("f16", "i16", "i64", "ui32", "complex<f32>")],
    ],
)
def test_older_runtimes_lack_the_later_types(op, element, release):
    assert "needs runtime 2." in arithmetic(op, element, "2x", "2x", release)


@pytest.mark.parametrize("release", [OLDER, CURRENT])
@pytest.mark.parametrize(
    ("op", "element"),
    [
        *[(op, e) for op in ("add", "sub", "mul") for e in ("f64", "bf16", "i8", "ui8", "i1")],
        *[("add", "ui32"), ("sub", "i16"), ("sub", "ui32"), ("add", "complex<f32>")],
    ],
)
def test_any_other_result_type_is_refused(op, element, release):
    assert f"does not give {element}" in arithmetic(op, element, "2x", "2x", release)


@pytest.mark.parametrize("release", [OLDER, CURRENT])
@pytest.mark.parametrize(("op", "result"), [("add", "qi16"), ("mul", "qi8"), ("mul", "qui8")])
def test_some_kernels_for_qi16_do_not_broadcast(op, result, release):
    assert arithmetic(op, "qi16", "2x3x", "?x3x", release, result) is None
    assert arithmetic(op, "qi16", "2x3x", "*x", release, result) is None
    assert "does not broadcast" in arithmetic(op, "qi16", "2x3x", "3x", release, result)
    assert "does not broadcast" in arithmetic(op, "qi16", "2x3x", "1x3x", release, result)


@pytest.mark.parametrize(("release", "rank"), [(OLDER, 4), (CURRENT, 6)])
@pytest.mark.parametrize("other", ["*x", "?x", None])
def test_the_highest_known_rank_counts_if_an_operand_is_not_static(release, rank, other):
    def check(rank):
        shape = "?x" + "2x" * (rank - 1)
        return arithmetic("add", "f32", shape, other or shape, release)

    assert check(rank) is None
    assert f"above rank {rank}" in check(rank + 1)


def test_unranked_operands_pass():
    assert arithmetic("add", "f32", "*x", "*x", OLDER) is None


def expanded(second_target):
    wide, shape = "tensor<?x2x2x2x2x2x2xf32>", "tensor<7xi32>"
    return f"""func.func @f(%x: {wide}, %y: tensor<?xf32>, %a: {shape}, %b: {shape}) {{
      %one = "tfl.broadcast_args"(%a, %b) : ({shape}, {shape}) -> {shape}
      %other = "tfl.broadcast_args"(%b, %a) : ({shape}, {shape}) -> {shape}
      %0 = "tfl.broadcast_to"(%x, %one) : ({wide}, {shape}) -> {wide}
      %1 = "tfl.broadcast_to"(%y, {second_target}) : (tensor<?xf32>, {shape}) -> {wide}
      %2 = tfl.mul %0, %1 {{{PLAIN}}} : {wide}
      return
    }}"""


def test_operands_that_were_broadcast_to_one_shape_may_have_any_rank():
    assert refusal(expanded("%one"), CURRENT) is None
    assert "MUL does not broadcast above rank 6" in refusal(expanded("%other"), CURRENT)
    assert "MUL does not broadcast above rank 6" in refusal(expanded("%a"), CURRENT)
    assert "MUL does not broadcast above rank 4" in refusal(expanded("%one"), OLDER)


@pytest.mark.parametrize(
    ("op", "operands", "result", "attributes", "before", "release"),
    [
        ("add", "2x2x2x2x2xf32 2xf32", "*xf32", "", "2.12", "2.13"),
        ("mul", "2x2x2x2x2xf32 2xf32", "*xf32", "", "2.14.1", "2.15"),
        ("sub", "2x2x2x2x2xf32 2xf32", "*xf32", "", "2.2", "2.3"),
        ("less", "2x2x2x2x2xf32 2xf32", "*xi1", "", "2.21", NEWEST),
        ("select_v2", "2xi1 2x2x2x2x2xf32 2xf32", "*xf32", "", "2.11", "2.12"),
        ("add", "2xqi16 2xqi16", "2xqi16", "pot_scale_int16 = false", "2.3", "2.4"),
        ("gelu", "2xf32", "2xf32", "", "2.8", "2.9"),
        ("cast", "2xf32", "2xf64", "", "2.11", "2.12"),
        ("pad", "2xf32 1x2xi64", "*xf32", "", "2.15", "2.16"),
        ("fully_connected", "2xf32 2x2xqi8 2xf32", "*xf32", "", "1.13", "1.14"),
        (
            "fully_connected",
            "2xf32 2x2xqi8 2xf32",
            "*xf32",
            "asymmetric_quantize_inputs = true",
            "2.2",
            "2.3",
        ),
        (
            "fully_connected",
            "2xqi16 2x2xqi8 2xi32",
            "*xqi16",
            "quantized_bias_type = i32",
            "2.14",
            "2.15",
        ),
        ("sub", "2xi64 2xi64", "2xi64", "", "2.3", "2.4"),
        ("cumsum", "2xf32 i32", "2xf32", "", "2.3", "2.4"),
    ],
)
def test_the_release_that_an_op_needs_is_named(op, operands, result, attributes, before, release):
    text = function(op, operands, result, attributes)
    assert refusal(text, release) is None
    assert f"needs runtime {release} " in refusal(text, before)
    assert f"meant for {before}" in refusal(text, before)


def test_the_pass_takes_the_release_as_an_option():
    module = parse(function("gelu", "2xf32", "2xf32"))
    run_passes(module, ["tfl-runtime-verify=min-runtime-version=2.9"])
    with pytest.raises(Error, match=r"needs runtime 2\.9"):
        run_passes(module, ["tfl-runtime-verify=min-runtime-version=2.8"])
    with pytest.raises(Error, match="is no runtime version"):
        run_passes(module, ["tfl-runtime-verify=min-runtime-version=old"])


def test_what_no_release_is_on_record_for_needs_the_newest():
    assert first_release("ADD", 99) == first_release("STABLEHLO_SORT", 1) == NEWEST


def test_every_op_that_we_write_is_in_some_earlier_release():
    ours = [op for op in tfl.DIALECT.ops.values() if isinstance(op, tfl.BuiltinOp) and op.versions]
    assert all(parse_release(first_release(op.code, 1)) < parse_release(NEWEST) for op in ours)


WINDOW = 'padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32'
DEPTHWISE = f"{WINDOW}, depth_multiplier = 1 : i32"


@pytest.mark.parametrize(
    ("op", "operands", "result", "attributes", "reason"),
    [
        ("sin", "2xi32", "2xi32", "", "does not take i32"),
        ("add", "2xqi8 2xqui8", "2xqi8", "", "does not take qi8 with qui8"),
        ("less", "2x" * 9 + "f32 2xf32", "*xi1", "", "above rank 8"),
        ("atan2", "2x2xf32 2xf32", "*xf32", "", "does not broadcast"),
        ("add_n", "2xf32", "2xf32", "", "two inputs or more"),
        ("select", "3xi1 2x3xf32 2x3xf32", "2x3xf32", "", "does not broadcast"),
        ("cast", "2xf32", "2xui64", "", "does not give ui64"),
        ("softmax", "2xqi8", "2xqui8", "", "does not make qui8 from qi8"),
        ("pad", "*xf32 6x2xi32", "*xf32", "", "rank above 5"),
        ("mirror_pad", "2xf32 1x2xi16", "*xf32", 'mode = "REFLECT"', "i16 paddings"),
        ("space_to_batch_nd", "2x2x2x2x2xf32 3xi32 3x2xi32", "*xf32", "", "rank 3 or 4"),
        ("l2_normalization", "2xf32", "2xf32", 'fused_activation_function = "RELU"', "no activ"),
        ("batch_matmul", "2x" * 6 + "qi8 2x2xqi8", "*xqi8", "", "rank above 5"),
        ("batch_matmul", "2x2xqi8 2x2xqi8", "*xf32", "", "does not make f32"),
        ("fully_connected", "2xf32 3x2xf32 2xf32", "*xf32", "", "needs 3 biases, not 2"),
        ("fully_connected", "2xqi8 3x2xf32 3xf32", "*xqi8", "", "weights of f32"),
        ("fully_connected", "2x1xf32 3x2xf32 3xf32", "*xf32", "keep_num_dims = true", "keep"),
        (
            "fully_connected",
            "2xf32 3x2xf32 3xf32",
            "*xf32",
            'fused_activation_function = "TANH"',
            "TANH",
        ),
        ("conv_2d", "1x2x2x3xf32 4x1x1x2xf32 4xf32", "*xf32", WINDOW, "3 channels"),
        ("depthwise_conv_2d", "1x2x2x4xf32 2x1x1x4xf32 4xf32", "*xf32", DEPTHWISE, "is 1, not 2"),
        ("transpose_conv", "4xi32 4x1x1x2xf32 1x2x2x3xf32 4xf32", "*xf32", WINDOW, "channels"),
    ],
)
def test_valid_ops_that_no_kernel_runs(op, operands, result, attributes, reason):
    assert reason in refusal(function(op, operands, result, attributes), CURRENT)


@pytest.mark.parametrize(
    ("op", "operands", "result", "attributes"),
    [
        ("less", "2x" * 8 + "f32 2xf32", "*xi1", ""),
        ("floor_div", "2xf32 2xf32", "2xf32", ""),
        ("add", "2xf32 2xf32", "2xf32", 'fused_activation_function = "TANH"'),
        ("softmax", "2xqi8", "2xqi16", ""),
        ("select", "2xi1 2x3xf32 2x3xf32", "2x3xf32", ""),
        ("pad", "2xqi8 1x2xi64", "*xqi8", ""),
        ("batch_matmul", "2x2xi8 2x2xi8", "2x2xi32", ""),
        ("fully_connected", "2xf32 3x2xi8 1x3xf32", "*xf32", ""),
        ("depth_to_space", "1x2x2x3xf32", "*xf32", "block_size = 1 : i32"),
        (
            "resize_nearest_neighbor",
            "1x2x2x3xqui8 2xi32",
            "*xqui8",
            "align_corners = true, half_pixel_centers = true",
        ),
    ],
)
def test_what_we_would_not_write_may_still_run(op, operands, result, attributes):
    assert refusal(function(op, operands, result, attributes), CURRENT) is None
