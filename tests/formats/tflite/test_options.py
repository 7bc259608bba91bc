"""The declarations cover the schema, and every options field is written as it was read."""

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.formats.tflite.files import File, check, read, through_text, unpacked
from tests.harness import random
from tflower import Error
from tflower.formats.tflite import options
from tflower.formats.tflite.schema import builtins_by_code, names_of
from tflower.ir import ElementType
from tflower.ir.attributes import List

BUILTINS = [op for ops in builtins_by_code().values() for op in ops]
# An operand or the result's type says the same.
REDUNDANT = {"Reshape", "Cast"}
# No kernel that we know of reads this, so a file that sets it is refused.
UNSUPPORTED = {"quantSpec"}


def test_every_builtin_code_has_a_declaration():
    codes = set(names_of(schema.BuiltinOperator).values())
    assert codes - set(builtins_by_code()) == {"PLACEHOLDER_FOR_GREATER_OP_CODES"}


def test_every_table_with_fields_has_a_declaration():
    unions = (schema.BuiltinOptions, schema.BuiltinOptions2)
    tables = {n.removesuffix("Options") for union in unions for n in names_of(union).values()}
    with_fields = {table for table in tables - {"NONE"} if options.defaults_of(table)}
    assert with_fields - {op.options for op in BUILTINS} == REDUNDANT


@pytest.mark.parametrize("op", BUILTINS, ids=repr)
def test_every_field_has_an_attribute_and_every_attribute_a_place(op):
    fields = options.fields_of(op)
    if op.options:
        assert set(options.defaults_of(op.options)) - UNSUPPORTED == set(fields.values())
    elsewhere = {*op.derived, "qtype", "custom_code", "custom_option"}
    assert op.attribute_types.keys() - fields.keys() <= elsewhere


def unusual(field, kind, default):
    if kind in (tuple, List):
        return [1, 0, 1]
    if kind is bytes:
        return [0, 255]
    if kind is bool:
        return not default
    if kind is ElementType:
        return schema.TensorType.INT64
    if field == "compositeAttributesFormat":
        return default
    if kind is str:
        return b"caf\xc3\xa9\xff" if default is None else 1
    return 0.25 if kind is float else default + 3


@pytest.mark.parametrize("op", [op for op in BUILTINS if op.options], ids=repr)
def test_every_field_keeps_an_unusual_value(op):
    defaults = options.defaults_of(op.options)
    fields = defaults | {
        field: unusual(field, op.attribute_types.get(name, int), defaults[field])
        for name, field in options.fields_of(op).items()
    }
    builder = flatbuffers.Builder()
    builder.Finish(options.pack_options(builder, op, options.read_attributes(op, fields, int)))
    table = getattr(schema, f"{op.options}OptionsT").InitFromPackedBuf(builder.Output())
    assert {name: np.asarray(v).tolist() for name, v in vars(table).items()} == fields


def test_options_that_text_leaves_out_by_default_are_kept(tmp_path):
    graph = File().graph()
    x, weights = graph.input([1, 4]), graph.constant(np.ones((2, 4), np.int8) * 3)
    graph.table.tensors[weights].quantization = schema.QuantizationParametersT(None, None, [1], [0])
    given = schema.FullyConnectedOptionsT(asymmetricQuantizeInputs=True)
    model = check(
        graph.give(graph.op("FULLY_CONNECTED", [x, weights], None, given)), tmp_path, [random(1, 4)]
    )
    (operator,) = model.subgraphs[0].operators
    assert operator.builtinOptions.asymmetricQuantizeInputs
    assert len(operator.inputs) == 2


def test_missing_options_are_zeros_as_in_litert(tmp_path):
    graph = File().graph()
    x = graph.input([1, 4])
    file = graph.give(graph.op("ADD", [x, x]), graph.op("LEAKY_RELU", [x]))
    add, leaky = unpacked(through_text(file.pack(), tmp_path)).subgraphs[0].operators
    assert (add.builtinOptions.potScaleInt16, leaky.builtinOptions.alpha) == (False, 0)


@pytest.mark.parametrize(("sizes", "shape"), [([2, -1], [4]), ([0], [1])])
def test_a_reshape_may_have_its_shape_in_its_options(tmp_path, sizes, shape):
    graph = File().graph()
    y = graph.op("RESHAPE", [graph.input(shape)], None, schema.ReshapeOptionsT(sizes))
    check(graph.give(y), tmp_path, [random(*shape)])


def test_an_option_without_a_declaration_is_refused(tmp_path):
    graph = File().graph()
    inputs = [graph.input([1, 4]), graph.constant(random(2, 4)), -1]
    y = graph.op("FULLY_CONNECTED", inputs, None, schema.FullyConnectedOptionsT(quantSpec=[1, 2]))
    with pytest.raises(Error, match="its option quantSpec is not supported"):
        read(graph.give(y).pack(), tmp_path)


def test_a_higher_version_is_kept_and_a_lower_one_raised(tmp_path):
    graph = File().graph()
    x, i = graph.input([2]), graph.input([2], "INT64")
    outputs = (
        graph.op("TANH", [x], version=3),
        graph.op("ADD", [i, i], [graph.tensor([2], "INT64")]),
    )
    codes = unpacked(through_text(graph.give(*outputs).pack(), tmp_path)).operatorCodes
    assert [code.version for code in codes] == [3, 4]


def test_custom_ops_keep_their_code_options_and_stated_shapes(tmp_path):
    graph = File().graph()
    x, y = graph.input([2]), graph.tensor([7, 1], shapeSignature=[7, -1])
    graph.op("CUSTOM", [x, -1], [y], custom="Mine", customOptions=[1, 0, 200], version=2)
    graph.op("CUSTOM", [y], [], custom="Other", mutatingVariableInputs=[True], debugMetadataIndex=4)
    model = unpacked(through_text(graph.give(y).pack(), tmp_path))
    mine, other = model.subgraphs[0].operators
    assert [(c.customCode, c.version) for c in model.operatorCodes] == [(b"Mine", 2), (b"Other", 1)]
    assert (list(mine.inputs), list(mine.customOptions)) == ([0, -1], [1, 0, 200])
    assert (list(other.mutatingVariableInputs), other.debugMetadataIndex) == ([True], 4)
    result = model.subgraphs[0].tensors[mine.outputs[0]]
    assert (list(result.shape), list(result.shapeSignature)) == ([7, 1], [7, -1])
