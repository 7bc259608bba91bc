"""Mutants of MLIR text. Most are changed as IR and printed, so that they get past the parser."""

import re
from pathlib import Path

import numpy as np

import tflower
from tests.damaged.originals import original
from tests.damaged.runner import Mutant, damage
from tflower.dialects import arith, func
from tflower.formats.mlir import parse_module, print_module
from tflower.ir import Dense, Operation, TensorType, Value, dense
from tflower.ir import types as t
from tflower.ir.attributes import UNIT, Dictionary, Symbol, TypedArray, TypedInt, Verbatim
from tflower.ir.graph import shape_of_type
from tflower.ir.locations import Source
from tflower.optimization import Settings, optimize_file
from tflower.rewrite.registry import known_passes

_PER_ORIGINAL = 10
_SHARE_ENLARGED = 0.03
_INTEGERS = (0, 0, 1, 1, -1, -1, 2, 3, -2, 7, 65, 1 << 20, 2**31 - 1, -(2**31), 1 << 40, 2**63 - 1)
_FLOATS = (0.0, -1.0, 0.5, 1e30, 1e-40, float("inf"), float("nan"))
_SIZES = (0, 1, 1, 2, 3, None, None, 1 << 14, 1 << 20, 2**31 - 1, 1 << 40)
_QUANTIZED = [
    t.quantized_type(t.Quantization(storage, t.F32, *parameters))
    for storage in (t.I8, t.I32)
    for parameters in (((0.5,), (0,)), ((0.0,), (1 << 40,)), ((1.0, 2.0), (0, 0), ((5, 1),)))
]
_ELEMENTS = [*t.BY_NAME.values(), t.F32, t.I32, t.resource_type(None), t.foreign_type("i7")]
_ATTRIBUTES = (
    *(0, -1, 1 << 40, 0.5, True, "", "SAME", "\udcff", b"", (), (0,), ("a",), ((1,),), UNIT),
    *(Symbol("main"), Symbol("none"), Dictionary(), Dictionary({"a": 1}), Verbatim("#a.b<c>")),
    *(t.F32, t.STRING, TensorType(t.F32, None), dense([1]), TypedArray(t.I64, (1,))),
)
_TOKEN = re.compile(r'"[^"\n]*"|[%@#!^]?[\w.$]+|\S')
_NUMBER = re.compile(r"(?<![\w%.])-?\d+(?:\.\d+(?:e[-+]\d+)?)?")
_ODD_NUMBERS = (*map(str, _INTEGERS), "9" * 30, "9" * 5000, "1.0e999", "0x7FC00000", "0.0", "-0")


def _other_shape(shape, random):
    sizes = list(shape or ())
    at = random.randrange(len(sizes) or 1)
    choice = random.choice(["set", "set", "set", "add", "drop", "whole"])
    if choice == "whole":
        return random.choice([None, (), (1,) * 9, (1 << 14,) * len(sizes), (None,) * len(sizes)])
    sizes[at : at + (choice != "add")] = [] if choice == "drop" else [random.choice(_SIZES)]
    return tuple(sizes)


def _other_type(tensor, random):
    if random.random() < 0.4:
        element = random.choice(_ELEMENTS + _QUANTIZED)
        return TensorType(element, tensor.shape if element.in_tensor else ())
    return TensorType(tensor.element, _other_shape(tensor.shape, random))


def _splat(tensor, random):
    """None if no constant has this type."""
    element, shape = tensor
    if (
        not element.is_number
        or shape is None
        or np.prod([n or 1 for n in shape], dtype=float) > 2**48
    ):
        return None
    with np.errstate(all="ignore"):
        value = np.array(random.choice(_INTEGERS)).astype(element.dtype)
    return dense(np.broadcast_to(value, [2 if n is None else n for n in shape]), element)


def _other_constant(constant, random):
    if random.random() < 0.4 or not 0 < constant.size < 1000 or not constant.element.is_number:
        tensor = _other_type(TensorType(constant.element, constant.shape), random)
        return _splat(tensor, random) or constant
    values = constant.array().copy()
    with np.errstate(all="ignore"):
        edge = np.array(random.choice(_FLOATS if constant.element.is_float else _INTEGERS))
        values.flat[random.randrange(values.size)] = edge.astype(values.dtype)
    return dense(values, constant.element)


def _other_items(items, random):
    at = random.randrange(len(items))
    changed = [_other_attribute(items[at], random)]
    return (*items[:at], *random.choice([changed, changed, [], [items[at]] * 2]), *items[at + 1 :])


def _other_attribute(value, random):
    match value if random.random() < 0.9 else None:
        case bool():
            return not value
        case int():
            return TypedInt(random.choice(_INTEGERS), t.I64)
        case float():
            return random.choice(_FLOATS)
        case Dense():
            return _other_constant(value, random)
        case TensorType():
            return _other_type(value, random)
        case t.ElementType():
            return random.choice(_ELEMENTS)
        case tuple() if value:
            return _other_items(value, random)
        case Dictionary() if value:
            name = random.choice(list(value))
            return Dictionary({**value, name: _other_attribute(value[name], random)})
    return random.choice(_ATTRIBUTES)


def _retype(value, tensor):
    value.element, value.shape, value.declared = tensor.element, shape_of_type(tensor), tensor


def _values_before(op):
    values = list(op.parent.arguments)
    while op := op.previous:
        values += op.results
    return values


def _change_attribute(op, random):
    op.extra = dict(op.extra)
    if names := [(given, name) for given in (op.attrs, op.extra) for name in given]:
        given, name = random.choice(names)
        given[name] = _other_attribute(given[name], random)
        if name == "value" and isinstance(given[name], Dense) and op.results:
            _retype(op.result, TensorType(given[name].element, given[name].shape))


def _change_type(op, random):
    if values := op.operands + op.results:
        value = random.choice(values)
        _retype(value, _other_type(value.written_type, random))


def _change_type_throughout(op, random):
    """What is tied to the changed size or element changes with it."""
    values = _values_before(op.parent.last)
    if not values:
        return
    old = random.choice(values).written_type
    new = _other_type(old, random)
    sizes = {m: n for m, n in zip(old.shape or (), new.shape or (), strict=False) if m != n}
    for value in values:
        element, shape = value.written_type
        shape = shape and tuple(sizes.get(n, n) for n in shape)
        tensor = TensorType(new.element if element is old.element else element, shape)
        tensor = new if value.written_type == old else tensor
        if value.op and isinstance(value.op.attrs.get("value"), Dense):
            if tensor == value.written_type or not (constant := _splat(tensor, random)):
                continue
            value.op.attrs["value"], tensor = constant, TensorType(tensor.element, constant.shape)
        _retype(value, tensor)


def _change_operands(op, random):
    at, earlier = random.randint(0, len(op.operands)), _values_before(op)
    added = random.sample(earlier, min(len(earlier), random.choice([0, 1, 1, 1])))
    op.operands = [*op.operands[:at], *added, *op.operands[at + random.choice([0, 1, 1, 1]) :]]


def _change_kind(op, random):
    count = len(op.definition.operand_names)
    alike = [d for d in op.definition.dialect.ops.values() if len(d.operand_names) == count]
    if alike and op.results and not op.regions:
        op.definition = random.choice(alike)
        op.attrs = {k: v for k, v in op.attrs.items() if k in op.definition.attribute_types}


def _add_result(op, random):
    op.results.append(Value(random.choice(_ELEMENTS[:16]), None))


def _make_inputs_constant(body, random):
    """So that folding runs the kernels."""
    for argument in list(body.arguments):
        if constant := _splat(argument.written_type, random):
            body.arguments[body.arguments.index(argument)] = Value.of_type(argument.written_type)
            _retype(argument, TensorType(constant.element, constant.shape))
            definition = arith.constant
            body.insert(Operation(definition, [], [argument], {"value": constant}), body.first)


def _enlarge_inputs(body, random):
    sizes = list(dict.fromkeys(n for value in body.arguments for n in value.type.shape or ()))
    chosen = random.sample(sizes, min(len(sizes), random.choice([1, 2])))
    large = 1 << random.choice([18, 40]) // len(chosen or [1])
    for value in body.arguments:
        shape = value.type.shape and tuple(large if n in chosen else n for n in value.type.shape)
        _retype(value, TensorType(value.element, shape))


_CHANGES = [
    *[_change_attribute] * 7,
    *[_change_type] * 3,
    *[_change_type_throughout] * 4,
    *[_change_operands] * 2,
    *[_change_kind] * 3,
]


def _changed_ir(text, random):
    module = parse_module(Source("original", text))
    ops = module.body.walk()
    inner = [op for op in ops if op.definition is not func.func and op.parent.owner]
    enlarges = random.random() < _SHARE_ENLARGED
    for _ in range(random.choice([1, 1, 2, 3]) if inner and not enlarges else 0):
        change = _add_result if random.random() < 0.02 else random.choice(_CHANGES)
        change(random.choice(inner), random)
    if ops and random.random() < 0.1:
        function = random.choice([op for op in ops if op.regions] or ops)
        function.extra = (
            _other_attribute(Dictionary(function.extra), random) if function.extra else {}
        )
        function.extra = function.extra if isinstance(function.extra, Dictionary) else {}
    if module.attrs and random.random() < 0.1:
        name = random.choice(list(module.attrs))
        module.attrs[name] = _other_attribute(module.attrs[name], random)
    for function in func.functions(module).values():
        if enlarges:
            _enlarge_inputs(function.regions[0], random)
        if random.random() < (0.7 if enlarges else 0.2):
            _make_inputs_constant(function.regions[0], random)
    if enlarges or random.random() < 0.7:  # Else most changes only contradict the type of a result.
        for result in (result for op in inner if op.operands for result in op.results):
            if result.element.in_tensor:
                _retype(result, TensorType(result.element, None))
    return print_module(module)


def _changed_token(text, random):
    tokens = list(_TOKEN.finditer(text))
    token, other = random.choice(tokens), random.choice(tokens)
    alike = random.choice([each for each in tokens if each[0][0] == token[0][0]])
    new = random.choice(["", token[0] * 2, other[0], alike[0], alike[0], token[0] * 20_000])
    return text[: token.start()] + new + text[token.end() :]


def _changed_number(text, random):
    number = random.choice([*_NUMBER.finditer(text)] or [_TOKEN.search(text)])
    return text[: number.start()] + random.choice(_ODD_NUMBERS) + text[number.end() :]


def _changed_line(text, random):
    lines = text.splitlines(keepends=True)
    moved = random.choice([lines.pop, lines.__getitem__])(random.randrange(len(lines)))
    lines.insert(random.randint(0, len(lines)), random.choice([moved, moved, ""]))
    return "".join(lines)


def mutated(data, random):
    change = random.choices(
        [_changed_ir, _changed_token, _changed_number, _changed_line, None], [14, 2, 2, 1, 1]
    )[0]
    try:
        return change(data.decode(), random).encode() if change else damage(data, random)
    except tflower.Error:  # The original is a test of the parser's errors.
        return damage(data, random)


def optimize(model, output, passes):
    optimize_file(Path(model), Path(output), Settings(passes), print)


def mutants(random):
    passes = sorted(known_passes())
    while True:
        name, data = original(random, "out.mlir", random.choice(["tf", "tf", "tfl", "stablehlo"]))
        outputs = ["out.tflite"] * (b"stablehlo." not in data) + ["out.mlir"] * (
            b"tfl." not in data
        )
        for _ in range(_PER_ORIGINAL if _TOKEN.search(data.decode()) else 0):
            mutant = Mutant({"in.mlir": mutated(data, random)}, "in.mlir", note=name)
            if outputs and random.random() < 0.75:
                mutant.output = random.choice(outputs)
            else:
                chosen = [
                    *random.sample(passes, 3),
                    random.choice(["canonicalize", "tfl-optimize"]),
                ]
                mutant.output, mutant.call, mutant.options = (
                    "out.mlir",
                    optimize,
                    {"passes": chosen},
                )
            yield mutant
