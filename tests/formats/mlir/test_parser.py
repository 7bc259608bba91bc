import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tests.harness.text import parse
from tests.test_mlir_files import FILES
from tflower import Error
from tflower.formats.mlir import print_module
from tflower.formats.mlir.expectations import split_source
from tflower.formats.mlir.spelling import Speller
from tflower.ir import dense
from tflower.ir import types as t
from tflower.ir.locations import Source

PARTS = [part.text for path in FILES for part in split_source(Source("", path.read_text()))]


def attribute(text):
    return parse(f'"x.y"() {{a = {text}}} : () -> ()').body.first.extra["a"]


def refusal(text):
    with pytest.raises(Error) as caught:
        parse(text, verify=False)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dense<[[1, -2], [0x10, 255]]> : tensor<2x2xi8>", np.int8([[1, -2], [16, -1]])),
        (
            "dense<[0x7FC00000, -0.0, 1.5e3, 2]> : tensor<4xf32>",
            np.float32([np.nan, -0.0, 1500, 2]),
        ),
        ("dense<[ 1 , // one\n 2 ]> : tensor<2xui64>", np.uint64([1, 2])),
        ("dense<7> : tensor<2x3xi32>", np.full((2, 3), 7, np.int32)),
        ('dense<"0x0100FFFF"> : tensor<2xi16>', np.int16([1, -1])),
        ('dense<"0x003C"> : tensor<3xf16>', np.float16([1, 1, 1])),
        ('dense<"0x0F07"> : tensor<2xi4>', np.int8([-1, 7])),
        ('dense<"0x05"> : tensor<3xi1>', np.array([True, False, True])),
        ('dense<"0x010001"> : tensor<3xi1>', np.array([True, False, True])),
        ('dense<"0xFF"> : tensor<9xi1>', np.ones(9, bool)),
        ("dense<[true, 0]> : tensor<2xi1>", np.array([True, False])),
        ("dense<[(1.0, -2.0)]> : tensor<1xcomplex<f32>>", np.complex64([1 - 2j])),
        ("dense<> : tensor<2x0xf32>", np.zeros((2, 0), np.float32)),
        ("dense<[[], []]> : tensor<2x0xf32>", np.zeros((2, 0), np.float32)),
    ],
)
def test_constants(text, expected):
    got = attribute(text).array()
    assert (got.dtype, got.shape, got.tobytes()) == (
        expected.dtype,
        expected.shape,
        expected.tobytes(),
    )


def test_strings_hold_any_bytes():
    got = attribute(r'dense<["a\"\\\n\FF", "0x00", "é"]> : tensor<3x!tf_type.string>')
    assert got.array().tolist() == [b'a"\\\n\xff', b"0x00", "é".encode()]
    assert Speller().attribute(attribute(r'"\FF\00"')) == r'"\FF\00"'


def test_a_splat_takes_no_memory():
    splat = attribute("dense<1.0> : tensor<100000x100000x1000xf32>")
    assert not any(splat.array().strides)
    assert Speller().attribute(splat) == "dense<1.000000e+00> : tensor<100000x100000x1000xf32>"


@given(st.data(), st.sampled_from([e for e in t.BY_NAME.values() if e.is_number]))
def test_every_constant_reads_back_bit_for_bit(data, element):
    shape = data.draw(st.sampled_from([(), (1,), (2, 3), (0, 2), (101,)]))
    raw = data.draw(arrays.arrays(np.uint8, (*shape, element.dtype.itemsize), fill=st.nothing()))
    values = raw.view(element.dtype).reshape(shape)
    if element is t.BOOL:
        values = raw.reshape(shape) > 127
    elif element in t.NARROW_BITS:
        values = values >> (8 - t.NARROW_BITS[element])
    back = attribute(Speller().attribute(dense(values, element)))
    assert (back.element, back.shape, back.array().tobytes()) == (element, shape, values.tobytes())


def test_quantized_types():
    per_axis = attribute("!quant.uniform<i8<-127:127>:f32:1, {0.5:-3, 0.25}>").quantization
    assert per_axis == t.Quantization(t.I8, t.F32, (0.5, 0.25), (-3, 0), ((1, 1),), (), (-127, 127))
    blocks = attribute("!quant.uniform<u4:f32:{0:1, 1:2}, {{1.0, 2.0:1}, {3.0, 4.0}}>").quantization
    assert blocks == t.Quantization(
        t.U4, t.F32, (1, 2, 3, 4), (0, 1, 0, 0), ((0, 1), (1, 2)), (2, 2)
    )


@pytest.mark.parametrize(
    "text",
    [
        "tensor<*x!tf_type.resource<tensor<?x2xf32>>>",
        "tensor<!tf_type.resource<tensor<f32>, tensor<i32>>>",
        "tensor<!tf_type.variant<tensor<2xf32>>>",
        "tensor<0x0x!tf_type.stringref>",
        "tensor<2x!quant.uniform<i9:f32, 0.1>>",
        "tensor<2x!quant.uniform<u4:f32:{0:1, 1:2}, {{1.0e+00,2.0e+00:1},{3.0e+00,4.0e+00}}>>",
        'tensor<2xf32, #sparse.encoding<"a">>',
        "(i32, none) -> ((f32) -> f32)",
        "dense<[1, 2]> : tensor<2xindex>",
        "sparse<[[0]], [1.0]> : tensor<2xf32>",
        'opaque<"tfl", "0x01FF"> : tensor<2xi8>',
        '#tfl<const_bytes : "0x01FF">',
        "affine_set<(d0) : (d0 >= 0)>",
        "@outer::@inner",
        '[true, unit, 1 : ui8, 0x7FF0000000000000 : f64, {"a b" = []}]',
        "[array<i64>, array<i1: true>]",
    ],
)
def test_types_and_attributes_print_as_written(text):
    assert Speller().attribute(attribute(text)) == text


@pytest.mark.parametrize("generic", [False, True])
def test_printing_is_a_fixed_point(generic):
    assert len(PARTS) > 5
    for part in PARTS:
        text = print_module(parse(part, verify=False), locations=True, generic=generic)
        assert print_module(parse(text, verify=False), locations=True, generic=generic) == text


def test_an_op_is_named_by_its_location():
    module = parse('"x.y"() : () -> () loc(#l)\n#l = loc(fused["Conv2D:", "a/b"("f.py":1:2)])')
    assert module.body.first.location.name == "a/b"


def test_what_is_kept_as_written_cannot_act_on_a_terminal():
    text = '"x.y"() {a = #x.y<"\x1b]0\x9b">} : () -> !x.y<"\u202e"> loc("\x07")'
    printed = print_module(parse(text), locations=True)
    assert r'#x.y<"\1B]0\C2\9B">} : () -> !x.y<"\E2\80\AE"> loc("\07")' in printed


def test_resources_are_kept():
    section = '{-#\n  dialect_resources: { builtin: { blob: "0x0400000001" } }\n#-}'
    text = print_module(
        parse(f"%0 = arith.constant dense_resource<blob> : tensor<1xi8>\n{section}")
    )
    assert text.endswith(f"}}\n{section}\n")


def test_an_error_shows_the_place():
    assert refusal('// first\n\t"x.y"(%a) : (f32) -> ()\n').splitlines() == [
        "test.mlir:2:8: error: '%a' is not defined before this use",
        ' "x.y"(%a) : (f32) -> ()',
        "       ^",
    ]


def test_a_long_line_is_cut_and_control_characters_are_inert():
    message = refusal('"x.y"() {a = "' + "z" * 10**6 + '\x1b[2J" oops} : () -> ()')
    assert len(message) < 400
    line, caret = message.splitlines()[1:]
    assert "\x1b" not in line
    assert line[len(caret) - 1 :].startswith("oops")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"x.y"() : () ->', "expected a type, but the text ends"),
        ('"x.y() : () -> ()', "this string does not end on its line"),
        (r'"x\q"() : () -> ()', "unknown escape"),
        ('%a:2 = "x.y"() : () -> f32', "names 2 results, but the op has 1"),
        ('%a = "x.y"() : () -> f32\n%a = "x.y"() : () -> f32', "'%a' is defined twice"),
        ('%a = "x.y"() : () -> f32\n"x.z"(%a#1) : (f32) -> ()', "names only 1 results"),
        ('%a = "x.y"() : () -> f32\n"x.z"(%a) : (i32) -> ()', "is used as i32, but is f32"),
        ('%a = "x.y"() : () -> f32\nfunc.func @f() { return %a : f32 }', "'%a' is not defined"),
        ('"x.y"() ({ %a = "x.y"() : () -> f32 }) : () -> ()\nreturn %a : f32', "is not defined"),
        ("module attributes {tflower.format = 2} {}", "the format of a later release"),
        ('"x.y"() <{a = 1}> {a = 2} : () -> ()', "'a' is given twice"),
        ("arith.constant dense<[[], []]> : tensor<0x7xf32>", "have the shape [2, 0], not [0, 7]"),
        ("#a = #x.y<a\x1bc>", "this control character is not in a string"),
        ("acme.op 1", "no custom form of 'acme.op' is known"),
        ("func.func @f() {\n^a:\n return\n^b:\n return\n}", "branches between blocks"),
        ('"x.y"() {a = 1, a = 2} : () -> ()', "'a' is given twice"),
        ('"x.y"() {a = #b} : () -> ()', "#b is not defined"),
        ('"x.y"() : () -> () loc(#b)', "the location #b is not defined"),
        ("#a = loc(#a)", "the location #a is not defined"),
        ('"x.y"() {a = #x.y<(>} : () -> ()', "this > has no partner"),
        ("arith.constant dense<[1, 2]> : tensor<3xi32>", "have the shape [2], not [3]"),
        ("arith.constant dense<[[1], [2, 3]]> : tensor<2x2xi32>", "different shapes"),
        ("arith.constant dense<> : tensor<i32>", "have the shape [0], not []"),
        ("arith.constant dense<256> : tensor<i8>", "'256' is not a value of type i8"),
        ("arith.constant dense<-1> : tensor<ui8>", "'-1' is not a value of type ui8"),
        ("arith.constant dense<1.5> : tensor<i32>", "'1.5' is not a value of type i32"),
        ("arith.constant dense<0x100000000> : tensor<f32>", "is not a value of type f32"),
        ('arith.constant dense<"0x000"> : tensor<i8>', "pairs of hex digits"),
        ('arith.constant dense<"0x0000"> : tensor<3xi8>', "neither one nor 3 elements"),
        ("arith.constant dense<1> : tensor<?xi8>", "must be static"),
        ("arith.constant dense<1> : tensor<4294967296x4294967296xi8>", "at most"),
        ("!a = tensor<99999999999999999999xf32>", "does not fit in 64 bits"),
        (f"!a = tensor<{'1x' * 65}f32>", "above the limit of 64"),
        ("!a = !quant.uniform<i8:f32:0, 0.5>", "if, and only if, it has axes"),
        ("#a = " + "[" * 5000, "nested more than 100 deep"),
        ('"x.y"() ({' * 5000, "nested more than 100 deep"),
        ("#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(99)), "far longer"),
        ("#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}]\n" for n in range(2000)), "100 deep"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_text_is_refused(text, message):
    assert message in refusal(text).splitlines()[0]


@given(st.data())
def test_damaged_text_gives_a_module_or_a_diagnostic(data):
    text = data.draw(st.sampled_from(PARTS))
    code = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("//"))
    start = data.draw(st.integers(0, len(code)))
    damaged = code[:start] + code[start + data.draw(st.integers(1, 12)) :]
    try:
        printed = print_module(parse(damaged))
    except Error as problem:
        assert str(problem).startswith("test.mlir:")
    else:
        assert print_module(parse(printed)) == printed
