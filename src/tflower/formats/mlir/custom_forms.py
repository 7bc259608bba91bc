"""Parsing the custom forms of `builtin`, `func`, `arith`, `tensor`, `tf` and `tfl` ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tflower.formats.mlir import stablehlo_forms
from tflower.formats.mlir.operations import OpText, attributes_of_each
from tflower.formats.mlir.scanner import IDENTIFIER
from tflower.formats.mlir.types import signature_of, whole_type
from tflower.ir import Dense, Region, TensorType
from tflower.ir.attributes import OpaqueBytes, TypedFloat, TypedInt, Verbatim
from tflower.ir.types import BOOL, I64, foreign_type

if TYPE_CHECKING:
    from tflower.formats.mlir.parser import Parser

SHORT_NAMES = {
    "module": "builtin.module",
    "unrealized_conversion_cast": "builtin.unrealized_conversion_cast",
    "func": "func.func",
    "call": "func.call",
    "return": "func.return",
    "constant": "arith.constant",
}
TFL_BINARY = frozenset(
    f"tfl.{name}"
    for name in "add sub mul div floor_div floor_mod pow squared_difference logical_and logical_or "
    "less less_equal greater greater_equal not_equal".split()
)

_INDEX = whole_type(foreign_type("index"))
_ARITHMETIC = (
    "addf subf mulf divf remf negf maxf minf maximumf minimumf maxnumf minnumf addi subi muli "
    "divsi divui ceildivsi ceildivui floordivsi remsi remui andi ori xori shli shrsi shrui maxsi "
    "maxui minsi minui"
)
_CASTS = (
    "bitcast extf extsi extui fptosi fptoui index_cast index_castui sitofp truncf trunci uitofp"
)
_PREDICATES = {
    "arith.cmpi": "eq ne slt sle sgt sge ult ule ugt uge".split(),
    "arith.cmpf": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split(),
}
_FLAGS = {"fastmath": "fastmath", "overflow": "overflowFlags"}


def _module(parser: Parser, op: OpText) -> None:
    if parser.scanner.sees("@"):
        op.properties["sym_name"] = str(parser.attributes.symbol())
    if parser.scanner.take_word("attributes"):
        op.attributes = parser.attributes.dictionary()
    op.regions = [parser.region(isolated=True)]


def _function(parser: Parser, op: OpText) -> None:
    scanner, attributes = parser.scanner, parser.attributes
    if scanner.next_word() in ("public", "private", "nested"):
        op.properties["sym_visibility"] = scanner.need(IDENTIFIER, "a visibility")
    op.properties["sym_name"] = str(attributes.symbol())
    start = scanner.at
    arguments = scanner.bracketed("(", parser.argument)
    results: list[tuple[TensorType, dict[str, Any]]] = []
    if scanner.take("->"):
        if scanner.sees("("):
            results = scanner.bracketed(
                "(", lambda: (parser.types.value_type(), attributes.optional_dictionary())
            )
        else:
            results = [(parser.types.value_type(), {})]
    if scanner.take_word("attributes"):
        op.attributes = attributes.dictionary()
    inputs = [argument.type for argument in arguments]
    op.properties["function_type"] = signature_of(inputs, [tensor for tensor, _ in results])
    for name, each in (
        ("arg_attrs", [argument.attributes for argument in arguments]),
        ("res_attrs", [given for _, given in results]),
    ):
        if listed := attributes_of_each(each):
            op.properties[name] = listed
    named = [argument for argument in arguments if argument.name]
    if named and len(named) < len(arguments):
        scanner.fail("either all of a function's arguments have names, or none has", start)
    op.regions = [parser.region(named, isolated=True) if scanner.sees("{") else Region()]


def _attributes_and_colon(parser: Parser, op: OpText) -> None:
    scanner = parser.scanner
    if (flag := scanner.next_word()) in _FLAGS:
        start = scanner.at
        scanner.take(flag)
        scanner.skip_brackets()
        op.properties[_FLAGS[flag]] = Verbatim(f"#arith.{scanner.since(start)}")
    parser.properties(op)
    op.attributes = parser.attributes.optional_dictionary()
    scanner.expect(":")


def _return(parser: Parser, op: OpText) -> None:
    op.attributes = parser.attributes.optional_dictionary()
    if uses := parser.uses():
        op.attributes |= parser.attributes.optional_dictionary()
        parser.scanner.expect(":")
        op.operands = parser.resolve(uses, parser.scanner.items(parser.types.value_type))


def _with_function_type(parser: Parser, op: OpText) -> None:
    uses = parser.scanner.bracketed("(", parser.use)
    _attributes_and_colon(parser, op)
    inputs, op.result_types = parser.types.function_type()
    op.operands = parser.resolve(uses, inputs)


def _call(parser: Parser, op: OpText) -> None:
    callee = parser.attributes.symbol()
    _with_function_type(parser, op)
    op.properties["callee"] = callee


def _constant(parser: Parser, op: OpText) -> None:
    if parser.scanner.sees("("):  # StableHLO's, when the result's type is not the value's.
        return _with_function_type(parser, op)
    op.attributes = parser.attributes.optional_dictionary()
    start, value = parser.scanner.at, parser.attributes.attribute()
    op.properties["value"] = value
    match value:
        case Dense():
            op.result_types = [TensorType(value.element, value.shape)]
        case bool():
            op.result_types = [whole_type(BOOL)]
        case TypedInt() | TypedFloat():
            op.result_types = [whole_type(value.element)]
        case OpaqueBytes():
            op.result_types = [value.type]
        case Verbatim() if value.type:
            op.result_types = [value.type]
        case _:
            parser.scanner.fail("a constant's value must have a type", start)


def _one_type(parser: Parser, op: OpText) -> None:
    uses = parser.uses()
    _attributes_and_colon(parser, op)
    op.result_types = [parser.types.value_type()]
    op.operands = parser.resolve(uses, op.result_types * len(uses))


def _tfl_binary(parser: Parser, op: OpText) -> None:
    (_with_function_type if parser.scanner.sees("(") else _one_type)(parser, op)


def _cast(parser: Parser, op: OpText) -> None:
    scanner = parser.scanner
    if uses := parser.uses():
        _attributes_and_colon(parser, op)
        op.operands = parser.resolve(uses, scanner.items(parser.types.value_type))
    scanner.expect("to")
    op.result_types = scanner.items(parser.types.value_type)
    op.attributes |= parser.attributes.optional_dictionary()


def _truths_like(tensor: TensorType) -> TensorType:
    return TensorType(BOOL, tensor.shape) if tensor.element.in_tensor else whole_type(BOOL)


def _comparison(parser: Parser, op: OpText) -> None:
    scanner, choices = parser.scanner, _PREDICATES[op.name]
    if scanner.next_word() not in choices:
        scanner.fail_expecting(f"one of {', '.join(choices)}")
    op.properties["predicate"] = TypedInt(choices.index(scanner.need(IDENTIFIER, "a name")), I64)
    scanner.expect(",")
    _one_type(parser, op)
    op.result_types = [_truths_like(op.result_types[0])]


def _select(parser: Parser, op: OpText) -> None:
    uses = parser.uses()
    _attributes_and_colon(parser, op)
    *condition, result = parser.scanner.items(parser.types.value_type)
    op.operands = parser.resolve(uses, [*(condition or [whole_type(BOOL)]), result, result])
    op.result_types = [result]


def _tensor_op(
    signature: Callable[[TensorType, int], tuple[Sequence[TensorType], TensorType]],
) -> Callable[[Parser, OpText], None]:
    """An op that shows one tensor type, from which `signature` tells its operands' and result's."""

    def parse(parser: Parser, op: OpText) -> None:
        scanner = parser.scanner
        uses = scanner.bracketed("(", parser.use) if scanner.sees("(") else parser.uses()
        if scanner.sees("["):
            uses += scanner.bracketed("[", parser.use)
        _attributes_and_colon(parser, op)
        inputs, result = signature(parser.types.value_type(), len(uses))
        op.operands, op.result_types = parser.resolve(uses, inputs), [result]

    return parse


_FORMS: dict[str, Callable[[Parser, OpText], None]] = {
    "builtin.module": _module,
    "builtin.unrealized_conversion_cast": _cast,
    "func.func": _function,
    "func.call": _call,
    **{f"arith.{name}": _one_type for name in _ARITHMETIC.split()},
    **{f"arith.{name}": _cast for name in _CASTS.split()},
    **dict.fromkeys(_PREDICATES, _comparison),
    "arith.select": _select,
    "tensor.cast": _cast,
    "tensor.bitcast": _cast,
    "tensor.dim": _tensor_op(lambda t, _: ([t, _INDEX], _INDEX)),
    "tensor.rank": _tensor_op(lambda t, _: ([t], _INDEX)),
    "tensor.empty": _tensor_op(lambda t, n: ([_INDEX] * n, t)),
    "tensor.extract": _tensor_op(lambda t, n: ([t, *[_INDEX] * (n - 1)], whole_type(t.element))),
    "tensor.from_elements": _tensor_op(lambda t, n: ([whole_type(t.element)] * n, t)),
    "tensor.splat": _tensor_op(lambda t, n: ([whole_type(t.element), *[_INDEX] * (n - 1)], t)),
    **dict.fromkeys(TFL_BINARY, _tfl_binary),
    **stablehlo_forms.FORMS,
}
# Dialects agree on the forms of these.
_FORMS_IN_ANY_DIALECT = {"constant": _constant, "return": _return, "yield": _return}


def custom_form(name: str) -> Callable[[Parser, OpText], None] | None:
    return _FORMS.get(name) or _FORMS_IN_ANY_DIALECT.get(name.partition(".")[2])
