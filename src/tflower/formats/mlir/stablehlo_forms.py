"""Parsing the custom forms of `stablehlo`, `mhlo` and `chlo` ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tflower.formats.mlir import stablehlo_clauses as clauses
from tflower.formats.mlir.operations import OpText, make_op
from tflower.formats.mlir.scanner import IDENTIFIER
from tflower.formats.mlir.stablehlo_clauses import Clause, integer, integers, keyed, optional
from tflower.formats.mlir.types import FunctionType
from tflower.ir import Location, Region, TensorType, Value
from tflower.ir.locations import Position
from tflower.kernels.complex import PARTS

if TYPE_CHECKING:
    from tflower.formats.mlir.parser import Parser, Use

_UNARY = (
    "abs ceil convert count_leading_zeros floor imag negate not popcnt real round_nearest_afz "
    "round_nearest_even sign uniform_dequantize uniform_quantize"
)
_APPROXIMATED = (
    "cbrt cosine exponential exponential_minus_one log log_plus_one logistic rsqrt sine sqrt tan "
    "tanh"
)
_COMMUTATIVE = "add and maximum minimum multiply or xor".split()
_BINARY = (
    "atan2 divide power remainder shift_left shift_right_arithmetic shift_right_logical subtract"
)
_CHLO_UNARY = (
    "acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc is_inf "
    "is_neg_inf is_pos_inf lgamma sinh square tan"
)
_CHLO_BINARY = "mulhi next_after polygamma zeta"
_CUSTOM_CALL_PROPERTIES = (
    "api_version backend_config called_computations has_side_effect operand_layouts "
    "output_operand_aliases result_layouts result_tilings"
)

_ShortTypes = Callable[["Parser", int], FunctionType]
"""Reads what a form has in place of a function type, given the number of operands."""


def _one_type(parser: Parser, count: int) -> FunctionType:
    tensor = parser.types.value_type()
    return [tensor] * count, [tensor]


def _select_types(parser: Parser, count: int) -> FunctionType:
    condition = parser.types.value_type()
    parser.scanner.expect(",")
    inputs, results = _one_type(parser, count - 1)
    return [condition, *inputs], results


def _complex_type(parser: Parser, count: int) -> FunctionType:
    start, result = parser.scanner.at, parser.types.value_type()
    if result.element not in PARTS:
        parser.scanner.fail(f"expected a tensor of complex numbers, not {result}", start)
    return [TensorType(PARTS[result.element], result.shape)] * count, [result]


def _tuple_type(parser: Parser, count: int) -> FunctionType:
    scanner, start = parser.scanner, parser.scanner.last_end
    scanner.expect_word("tuple")
    inputs = scanner.bracketed("<", parser.types.value_type)
    scanner.advance_to(start)
    return inputs, [parser.types.value_type()]


def _types_and_arrow(parser: Parser, count: int) -> FunctionType:
    inputs = parser.scanner.items(parser.types.value_type)
    parser.scanner.expect("->")
    return inputs, parser.types.result_types()


def _listed_uses(parser: Parser) -> list[Use]:
    """A comma may also lead to a clause."""
    uses = [parser.use()] if parser.scanner.sees("%") else []
    while uses and clauses.take_comma_before(parser.scanner, "%"):
        uses.append(parser.use())
    return uses


def _bracketed_uses(parser: Parser) -> list[Use]:
    return parser.scanner.bracketed("(", parser.use)


def _signature(
    parser: Parser, op: OpText, uses: Sequence[Use], short: _ShortTypes | None = None
) -> None:
    op.attributes = parser.attributes.optional_dictionary()
    parser.scanner.expect(":")
    if short and not parser.scanner.sees("("):
        inputs, op.result_types = short(parser, len(uses))
    else:
        inputs, op.result_types = parser.types.function_type()
    op.operands = parser.resolve(uses, inputs)


def _form(
    operand_count: int | None,
    after: Sequence[Clause] = (),
    short_types: _ShortTypes | None = None,
    before: Clause | None = None,
    operands: Callable[[Parser], list[Use]] = _listed_uses,
    properties: str = "",
) -> Callable[[Parser, OpText], None]:
    """`before`, the operands, `after`, a dictionary that may hold `properties`, and the types."""

    def parse(parser: Parser, op: OpText) -> None:
        if before:
            op.properties |= before(parser)
        start, uses = parser.scanner.at, operands(parser)
        if operand_count not in (None, len(uses)):
            problem = f"{op.name} takes {operand_count} operands, not {len(uses)}"
            parser.scanner.fail(problem, start)
        for clause in after:
            op.properties |= clause(parser)
        _signature(parser, op, uses, short_types)
        for name in properties.split():
            if name in op.attributes:
                op.properties[name] = op.attributes.pop(name)

    return parse


def _applied(parser: Parser, name: str, at: int, scalar: TensorType) -> Region:
    """The body that `applies` stands for."""
    body, position = Region([scalar, scalar]), Position(parser.scanner.source, at)

    def append(text: OpText) -> list[Value]:
        op = make_op(text, Location("", text.name, (), position))
        body.insert(op)
        return list(op.results)

    results = append(OpText(name, list(body.arguments), result_types=[scalar]))
    append(OpText(f"{name.partition('.')[0]}.return", results))
    return body


def _reduce(parser: Parser, op: OpText) -> None:
    scanner = parser.scanner

    def input_and_initial() -> tuple[Use, Use]:
        scanner.expect("(")
        reduced = parser.use()
        scanner.expect_word("init")
        scanner.expect(":")
        initial = parser.use()
        scanner.expect(")")
        return reduced, initial

    inputs, initials = zip(*scanner.items(input_and_initial), strict=True)
    applies, at, applied = scanner.take_word("applies"), scanner.at, ""
    if applies:
        choices = [f"{op.name.partition('.')[0]}.{name}" for name in _COMMUTATIVE]
        if scanner.next_word() not in choices:
            scanner.fail_expecting(f"a commutative op, such as {choices[0]}")
        applied = scanner.need(IDENTIFIER, "an op")
    scanner.expect_word("across")
    clauses.expect_key(scanner, "dimensions")
    op.properties["dimensions"] = integers(parser)
    _signature(parser, op, inputs + initials)
    if applies:
        scalar = TensorType(op.operands[0].written_type.element, ())
        op.regions = [_applied(parser, applied, at, scalar)]
        return
    scanner.expect_word("reducer")
    pairs = []
    while scanner.sees("("):
        at = scanner.at
        pairs.append(scanner.bracketed("(", parser.argument))
        if len(pairs[-1]) != 2:
            scanner.fail("a reducer's arguments come in pairs", at)
    op.regions = [parser.region([pair[side] for side in (0, 1) for pair in pairs])]


def _while(parser: Parser, op: OpText) -> None:
    scanner = parser.scanner
    carried = scanner.bracketed("(", parser.initialized_argument)
    if carried:
        scanner.expect(":")
        op.result_types = scanner.items(parser.types.value_type)
    op.operands = parser.resolve([use for _, use in carried], op.result_types)
    if scanner.take_word("attributes"):
        op.attributes = parser.attributes.dictionary()
    for word in ("cond", "do"):
        scanner.expect_word(word)
        op.regions.append(parser.region([argument for argument, _ in carried]))


def _optimization_barrier(parser: Parser, op: OpText) -> None:
    scanner = parser.scanner
    op.attributes = parser.attributes.optional_dictionary()
    if scanner.take("("):
        return scanner.expect(")")
    uses = scanner.items(parser.use)
    scanner.expect(":")
    op.result_types = scanner.items(parser.types.value_type)
    op.operands = parser.resolve(uses, op.result_types)


def _top_k(parser: Parser, op: OpText) -> None:
    parser.scanner.expect("(")
    use = parser.use()
    op.properties |= keyed("k", "k", integer)(parser)
    op.properties |= optional("is_stable", "is_stable", clauses.boolean)(parser)
    parser.scanner.expect(")")
    _signature(parser, op, [use], _types_and_arrow)


_DIMENSION = keyed("dim", "dimension", integer)
_BROADCAST_DIMENSIONS = keyed("dims", "broadcast_dimensions", integers)
_PRECISION = optional("precision", "precision_config", clauses.precisions)
_EINSUM = keyed("config", "einsum_config", clauses.string)
_SHARED: dict[str, Callable[[Parser, OpText], None]] = {
    **dict.fromkeys(_UNARY.split(), _form(1, (), _one_type)),
    **dict.fromkeys(_APPROXIMATED.split(), _form(1, (), _one_type, properties="result_accuracy")),
    **dict.fromkeys(_COMMUTATIVE + _BINARY.split(), _form(2, (), _one_type)),
    "bitcast_convert": _form(1),
    "broadcast": _form(1, [keyed("sizes", "broadcast_sizes", integers)]),
    "broadcast_in_dim": _form(1, [_BROADCAST_DIMENSIONS]),
    "cholesky": _form(1, [optional("lower", "lower", clauses.boolean)], _one_type),
    "clamp": _form(3, (), _one_type),
    "compare": _form(2, [clauses.comparison_type], before=clauses.comparison_direction),
    "complex": _form(2, (), _complex_type),
    "composite": _form(
        None,
        before=clauses.bare("name", clauses.string),
        properties="composite_attributes decomposition version",
    ),
    "concatenate": _form(None, [_DIMENSION]),
    "convolution": _form(
        2,
        [clauses.convolution_dimensions, clauses.convolution_window],
        operands=_bracketed_uses,
        properties="batch_group_count feature_group_count precision_config",
    ),
    "custom_call": _form(
        None,
        before=clauses.bare("call_target_name", lambda parser: str(parser.attributes.symbol())),
        operands=_bracketed_uses,
        properties=_CUSTOM_CALL_PROPERTIES,
    ),
    "dot": _form(2, [_PRECISION]),
    "dot_general": _form(
        2,
        [
            clauses.dot_dimensions,
            _PRECISION,
            optional("algorithm", "algorithm", clauses.dot_algorithm),
        ],
    ),
    "dynamic_broadcast_in_dim": _form(
        2,
        [_BROADCAST_DIMENSIONS],
        properties="known_expanding_dimensions known_nonexpanding_dimensions",
    ),
    "dynamic_iota": _form(1, [keyed("dim", "iota_dimension", integer)]),
    "dynamic_pad": _form(5),
    "dynamic_reshape": _form(2),
    "dynamic_slice": _form(None, [keyed("sizes", "slice_sizes", integers)]),
    "dynamic_update_slice": _form(None),
    "einsum": _form(2, [_EINSUM]),
    "fft": _form(
        1,
        [
            keyed("type", "fft_type", clauses.enum("fft_type")),
            keyed("length", "fft_length", integers),
        ],
    ),
    "get_dimension_size": _form(1, [_DIMENSION]),
    "get_tuple_element": _form(1, [clauses.tuple_index]),
    "iota": _form(0, [clauses.iota_dimension], _one_type),
    "is_finite": _form(1),
    "optimization_barrier": _optimization_barrier,
    "pad": _form(
        2,
        [
            keyed("low", "edge_padding_low", integers),
            keyed("high", "edge_padding_high", integers),
            keyed("interior", "interior_padding", integers),
        ],
    ),
    "partition_id": _form(0, (), _one_type),
    "real_dynamic_slice": _form(4),
    "reduce": _reduce,
    "reduce_precision": _form(1, [clauses.float_format], _one_type),
    "replica_id": _form(0, (), _one_type),
    "reshape": _form(1),
    "reverse": _form(1, [keyed("dims", "dimensions", integers)], _one_type),
    "rng": _form(3, [keyed("distribution", "rng_distribution", clauses.enum("rng_distribution"))]),
    "rng_bit_generator": _form(
        1, [keyed("algorithm", "rng_algorithm", clauses.enum("rng_algorithm"))]
    ),
    "select": _form(3, (), _select_types),
    "set_dimension_size": _form(2, [_DIMENSION]),
    "slice": _form(1, [clauses.slice_ranges]),
    "transpose": _form(1, [keyed("dims", "permutation", integers)]),
    "tuple": _form(None, (), _tuple_type),
    "unary_einsum": _form(1, [_EINSUM]),
    "while": _while,
}
FORMS: dict[str, Callable[[Parser, OpText], None]] = {
    **{f"{prefix}.{n}": form for prefix in ("stablehlo", "mhlo") for n, form in _SHARED.items()},
    **{f"chlo.{name}": _form(1, (), _types_and_arrow) for name in _CHLO_UNARY.split()},
    **{f"chlo.{name}": _form(2, (), _types_and_arrow) for name in _CHLO_BINARY.split()},
    "chlo.top_k": _top_k,
}
