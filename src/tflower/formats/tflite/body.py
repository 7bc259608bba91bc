"""Turning the operators of one subgraph into ops."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl import quantization, recurrent, stablehlo, state
from tflower.errors import Error, quote
from tflower.formats.tflite import notes, options
from tflower.formats.tflite.flatbuffer import Place, Table, corrupt
from tflower.formats.tflite.records import TensorRecord, uniform
from tflower.formats.tflite.schema import ABSENT_INDEX, builtins_by_code
from tflower.ir import (
    InvalidOp,
    Location,
    OpDef,
    Operation,
    Region,
    TensorType,
    Value,
    dense,
    is_static,
)
from tflower.ir.attributes import Dictionary, Symbol
from tflower.ir.graph import shape_of_type
from tflower.ir.types import ABSENT, I32, QuantizedType, bits_of
from tflower.kernels.checks import require

if TYPE_CHECKING:
    from tflower.formats.tflite.importer import Importer

_PRECISE_READINGS = 3


class Code(NamedTuple):
    builtin: str
    custom: str
    version: int


def details_of(tensor: TensorRecord, value: Value, named: bool = False) -> Dictionary:
    """Where inference leaves sizes open, the file's are kept: delegates plan with them."""
    details = dict(tensor.details)
    if named:
        details["name"] = tensor.name
    if tensor.is_variable and not value.defined_by(state.variable):
        details["is_variable"] = True
    inferred, claimed = value.type.shape, tensor.type.shape
    if claimed is not None and (inferred is None or None in inferred):
        if inferred is None or tensor.shape != tuple(1 if n is None else n for n in inferred):
            details["shape"] = tensor.shape
        if claimed != inferred and (inferred is not None or None in claimed):
            details["shape_signature"] = tuple(-1 if n is None else n for n in claimed)
    return Dictionary(details)


def _describe(op: Operation, tensors: Sequence[TensorRecord], more: Sequence[Any] = ()) -> None:
    """The first result's name is the op's location."""
    pairs = enumerate(zip(tensors, op.results, strict=True))
    details = (*(details_of(tensor, value, named=n > 0) for n, (tensor, value) in pairs), *more)
    if any(details):
        op.extra = {**op.extra, notes.TENSORS: details}


class Body:
    """One reading of one subgraph."""

    def __init__(
        self, importer: Importer, index: int, region: Region, inputs: Sequence[Value]
    ) -> None:
        self.importer = importer
        self.index = index
        self.graph = importer.subgraphs[index]
        self.region = region
        self.values = dict(zip(self.graph.inputs, inputs, strict=True))
        self.variables: set[int] = set()
        if len(self.values) < len(inputs):
            raise corrupt(f"subgraph {index} lists an input twice")
        for tensor in map(self.graph.tensor, self.graph.inputs):
            if tensor.data and tensor.data.size:
                raise Error(f"the input {quote(tensor.name)} is a constant, which is not supported")

    def read(self, end: OpDef) -> None:
        for operator in self.graph.operators:
            code, outputs = self.importer.code_of(operator), operator.ints("outputs")
            name = self.graph.tensor(outputs[0]).name if outputs else ""
            location = Location(name, code.custom or code.builtin)
            try:
                self._operator(operator, code, outputs, location)
            except InvalidOp as problem:
                raise problem.at(location) from None
        self.region.insert(end.build(list(map(self._value, self.graph.outputs))))

    def _add(self, op: Operation) -> Value:
        self.region.insert(op)
        return op.result

    def _value(self, index: int) -> Value:
        if index in self.values:
            return self.values[index]
        if index == ABSENT_INDEX:
            return self.values.setdefault(index, self._add(tfl.no_value.build([])))
        tensor = self.graph.tensor(index)
        if tensor.is_variable and not (tensor.data and tensor.data.size):
            # An op of its own for each use, since the value changes between them.
            ids = self.importer.variable_ids
            self.variables.add(index)
            result = Value.of_type(tensor.type)
            attrs = {"id": ids.setdefault((self.index, index), len(ids))}
            op = state.variable.build([], attrs, results=[result])
        elif (tensor.data and tensor.data.size) or 0 in tensor.shape or tensor.sparsity:
            op = self._constant(tensor)
            self.values[index] = op.result
        else:
            raise corrupt(f"tensor {quote(tensor.name)} is used before it is written")
        op.location = Location(tensor.name)
        _describe(op, [tensor])
        return self._add(op)

    def _constant(self, tensor: TensorRecord) -> Operation:
        element, constant = tensor.type.element, self.importer.constant
        qtype = {"qtype": TensorType(element, tensor.shape)} if element.is_opaque else {}
        if tensor.sparsity:
            if tensor.blocks or not tensor.storage.is_number or min(tensor.shape, default=0) < 0:
                raise corrupt(f"tensor {quote(tensor.name)} cannot be sparse")
            bits = bits_of(tensor.storage)
            count = tensor.data.size * 8 // bits if tensor.data else 0
            attrs = {"s_param": tensor.sparsity, "compressed_data": constant(tensor, (count,))}
            sparse = (
                quantization.pseudo_sparse_qconst if qtype else quantization.pseudo_sparse_const
            )
            return sparse.build([], attrs | qtype, results=[Value(element, tensor.shape)])
        attrs = {"value": constant(tensor, tensor.shape), **qtype}
        if tensor.blocks:
            blocks = dict(tensor.blocks)
            for name in ("scales", "zero_points"):
                if (index := blocks.pop(name)) != ABSENT_INDEX:
                    part = self.graph.tensor(index)
                    blocks[name] = constant(part, part.shape)
            attrs["blocks"] = Dictionary(blocks)
            return quantization.pseudo_blockwise_qconst.build([], attrs)
        return (quantization.pseudo_qconst if qtype else tfl.DIALECT.constant).build([], attrs)

    def _operator(
        self, operator: Table, code: Code, outputs: Sequence[int], location: Location
    ) -> None:
        if code.builtin not in builtins_by_code():
            raise Error(f"the model has the unknown builtin op {code.builtin}")
        operands = list(map(self._value, operator.ints("inputs")))
        tensors = list(map(self._written, outputs))
        definition, attrs = _declaration(operator, code)
        extra: dict[str, Any] = {}
        regions: list[Region] = []
        if definition is tfl.reshape:
            operands = self._reshape_operands(operator, operands)
        elif definition in (tfl.prelu, tfl.padv2) and len(operands) > 1:
            operands[-1] = self._in_usual_shape(definition, operands, operator.ints("inputs")[-1])
        elif definition is tfl.custom:
            attrs |= {"custom_code": code.custom, "custom_option": _custom_option(operator)}
        elif definition is quantization.quantize and operands and tensors:
            attrs["qtype"] = TensorType(tensors[0].type.element, operands[0].type.shape)
        elif definition in tfl.SUBGRAPH_FIELDS:
            indices = [attrs.pop(field).index for field in tfl.SUBGRAPH_FIELDS[definition]]
            is_loop = definition is tfl.while_
            regions = (self._loop if is_loop else self._branches)(indices, operands)
            operands = operands if is_loop else operands[:1]
            extra[notes.SUBGRAPHS] = tuple(map(self.importer.subgraph_note, indices, regions))
        missing = range(len(operands), len(definition.operand_names))
        if missing and definition.optional.issuperset(missing):
            extra[notes.INPUT_COUNT] = len(operands)
            operands += [self._value(ABSENT_INDEX) for _ in missing]
        results = [Value(tensor.type.element, None) for tensor in tensors]
        op = Operation(definition, operands, results, attrs, regions, location)
        self._resolve_functions(op)
        _infer(op, tensors)
        if code.version > definition.version(op):
            extra[notes.VERSION] = code.version
        op.extra = extra | _operator_notes(operator)
        _describe(op, tensors, self._intermediates(op, operator))
        self.region.insert(op)
        self.values.update(zip(outputs, results, strict=True))

    def _written(self, index: int) -> TensorRecord:
        tensor = self.graph.tensor(index)
        if tensor.data and tensor.data.size:
            raise corrupt(f"an op writes to the constant {quote(tensor.name)}")
        if index in self.variables or tensor.sparsity or tensor.blocks:
            kind = "a variable" if index in self.variables else "sparse or quantized by blocks"
            raise InvalidOp(f"its result is {kind}, which is not supported")
        return tensor

    def _reshape_operands(self, operator: Table, operands: list[Value]) -> list[Value]:
        """Without a vector of i32 for the shape, LiteRT takes it from the options."""
        if len(operands) == 2 and operands[1].element is I32 and operands[1].rank in (1, None):
            return operands
        sizes = (options.read_fields(operator, "Reshape") or {}).get("newShape")
        # Old files say [0] for a scalar.
        shape = dense(() if sizes is None or sizes.tolist() == [0] else np.array(sizes), I32)
        return [*operands[:1], self._add(tfl.DIALECT.constant.build([], {"value": shape}))]

    def _in_usual_shape(self, definition: OpDef, operands: list[Value], index: int) -> Value:
        """The kernels take PRELU's alpha and PADV2's fill with more or fewer leading 1s."""
        last, rank = operands[-1], operands[0].rank
        if last.element is ABSENT or not is_static(last.shape) or not rank:
            return last
        wanted = rank - 1 if definition is tfl.prelu else 0
        shape = ((1,) * wanted + last.shape)[len(last.shape) :]
        if shape == last.shape or math.prod(shape) != math.prod(last.shape):
            return last
        if last.constant is None:
            sizes = self._add(tfl.DIALECT.constant.build([], {"value": dense(shape, I32)}))
            return self._add(tfl.reshape.build([last, sizes]))
        tensor = self.graph.tensor(index)
        op = self._constant(tensor._replace(shape=shape))
        op.location = Location(tensor.name)
        return self._add(op)

    def _branches(self, indices: Sequence[int], operands: list[Value]) -> list[Region]:
        passed, regions = operands[1:], [Region(), Region()]
        for value in passed:
            if value.op and value.constant is not None:
                value.op.extra = {**value.op.extra, notes.PASSED_IN: True}
        for index, region in zip(indices, regions, strict=True):
            for tensor, value in zip(self.importer.inputs_of(index, passed), passed, strict=True):
                if tensor.type.element is not value.element:
                    raise InvalidOp(f"gives {value.type} to a branch that takes {tensor.type}")
            self.importer.fill(region, index, passed, tfl.yield_)
        return regions

    def _loop(self, indices: Sequence[int], operands: list[Value]) -> list[Region]:
        """The body is read again, with vaguer types, until it gives what it takes."""
        of_condition, of_body = (self.importer.inputs_of(index, operands) for index in indices)
        types = [value.type for value in operands]
        joined = (own.either(tensor.type) for own, tensor in zip(types, of_body, strict=True))
        types = [wide if wide.shape else own for wide, own in zip(joined, types, strict=True)]

        def read(index: int, inputs: Sequence[TensorRecord]) -> Region:
            pairs = zip(inputs, types, strict=True)
            region = Region(TensorType(tensor.type.element, own.shape) for tensor, own in pairs)
            self.importer.fill(region, index, region.arguments, tfl.yield_)
            return region

        readings = 0
        while True:
            body = read(indices[1], of_body)
            require(len(body.yielded) == len(types), "its body must give each of its inputs")
            widened = [t.either(value.type) for t, value in zip(types, body.yielded, strict=True)]
            if widened == types:
                return [read(indices[0], of_condition), body]
            types, readings = widened, readings + 1
            if readings == _PRECISE_READINGS:  # A change may move on by one value a reading.
                types = [t._replace(shape=t.shape and (None,) * len(t.shape)) for t in types]

    def _resolve_functions(self, op: Operation) -> None:
        first = stablehlo.FIRST_ARGUMENT.get(op.definition)
        passed = None if first is None else op.operands[first:]
        callees: list[Operation] = []

        def resolve(value: Any) -> Any:
            if isinstance(value, _Reference):
                callees.append(self.importer.callee(value.index, passed))
                return Symbol(callees[-1].attrs["sym_name"])
            return tuple(map(resolve, value)) if type(value) is tuple else value

        op.attrs = {name: resolve(value) for name, value in op.attrs.items()}
        if passed is not None and callees:
            given = [callee.regions[0].yielded for callee in callees]
            require({len(op.results)} == set(map(len, given)), "must give its subgraph's results")
            for result, *choices in zip(op.results, *given, strict=True):
                result.refine(shape_of_type(reduce(TensorType.either, (c.type for c in choices))))

    def _intermediates(self, op: Operation, operator: Table) -> list[Dictionary]:
        """Gives `op` their types, and returns their details."""
        tensors = list(map(self.graph.tensor, operator.ints("intermediates")))
        types = tuple(tensor.type for tensor in tensors)
        if len(types) == len(recurrent.INTERMEDIATES) and recurrent.INTERMEDIATES[0] in op.attrs:
            op.attrs.update(zip(recurrent.INTERMEDIATES, types, strict=True))
        elif types:
            op.extra = {**op.extra, notes.INTERMEDIATES: types}
        return [details_of(tensor, Value.of_type(tensor.type), named=True) for tensor in tensors]


class _Reference:
    """A subgraph that an op's options name."""

    def __init__(self, index: int) -> None:
        self.index = index


def _declaration(operator: Table, code: Code) -> tuple[tfl.BuiltinOp, dict[str, Any]]:
    candidates = builtins_by_code()[code.builtin]
    table = candidates[0].options
    fields = options.read_fields(operator, table) if table else None
    for definition in candidates:
        attrs = options.read_attributes(definition, fields, _Reference)
        if attrs.get("kernel_type") == definition.defaults.get("kernel_type"):
            break
    return definition, attrs


def _custom_option(operator: Table) -> bytes:
    offset = operator.scalar("large_options_offset", "Q")
    if operator.place("custom_options") or offset <= 1:
        return operator.data("custom_options")
    place = operator.file.checked(Place(offset, operator.scalar("large_options_size", "Q")))
    return bytes(operator.file.view(place))


def _operator_notes(operator: Table) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if any(mutating := operator.data("mutating_variable_inputs")):
        found[notes.MUTATING_INPUTS] = tuple(map(bool, mutating))
    if (debug_index := operator.scalar("debug_metadata_index", "i", -1)) >= 0:
        found[notes.DEBUG_INDEX] = debug_index
    return found


def _infer(op: Operation, tensors: list[TensorRecord]) -> None:
    definition = op.definition
    if definition.semantics.elementwise and op.operands and len(tensors) == 1:
        tensors[0] = _retyped(tensors[0], op.operands[-1])
        op.result.element = tensors[0].type.element
    for name, from_results in definition.derived.items():
        if name not in op.attrs and (told := from_results(op.results)) is not None:
            op.attrs[name] = told
    op.attrs = definition.defaults | op.attrs
    definition.check_form(len(op.operands), op.attrs)
    for index, operand in enumerate(op.operands):
        may_lack = index in definition.optional or not definition.semantics.infer
        require(operand.element is not ABSENT or may_lack, f"lacks its input {index}")
    definition.reinfer(op)
    require(len(op.results) == len(tensors), "has no results")


def _retyped(tensor: TensorRecord, operand: Value) -> TensorRecord:
    """Arithmetic gives its result the operands' storage, even if the file says it is a float."""
    details = dict(tensor.details)
    if not (isinstance(operand.element, QuantizedType) and tensor.storage.is_float):
        return tensor
    if "scale" not in details:
        return tensor
    storage = operand.element.quantization.storage
    element = uniform(storage, details.pop("scale").array(), details.pop("zero_point").array(), 0)
    if element is None:
        return tensor
    return tensor._replace(type=TensorType(element, tensor.type.shape), details=details)
