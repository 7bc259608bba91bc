"""The `tfl` dialect itself, and what an op declares of its LiteRT builtin."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from tflower.dialects import arith
from tflower.dialects.tfl.releases import first_release
from tflower.dialects.tfl.runtime import needs_release, oldest_runtime, reaches_before
from tflower.dialects.tfl.schemes import Scheme
from tflower.ir import Dialect, ElementType, InvalidOp, OpDef, Operation, Semantics, Value
from tflower.ir.attributes import UNIT, Derived
from tflower.ir.sizes import show_shape
from tflower.ir.types import ABSENT, I32, I64, Kind, QuantizedType
from tflower.kernels.checks import RANK_ADVICE

DIALECT = Dialect("tfl", integer_attributes=I32)
DIALECT.constant = arith.constant
DIALECT.enums = {"mode": "mirror_pad_attr", "kernel_type": "lstm_kernel_type_attr"}
DIALECT.neutral_attributes = frozenset(["is_stateless", "minmax", "name", "device", "T"])
no_value = DIALECT.absent = DIALECT.declare(
    "no_value", "", Semantics(lambda value: (ABSENT, ()), lambda value: None), value=UNIT
)

RECORDED_VERSION = "tflower.version"
"""An op version from a file, higher than the one that we can see a reason for."""
TENSOR_NOTES = "tflower.tensors"
"""The details of an op's results and then of its intermediates: fields that their types lack."""
DIALECT.result_notes = TENSOR_NOTES
REVERSED_TENSORS = "tflower.reversed_tensors"
"""On a function: the file numbers its ops' results from the last to the first."""
BUFFERS_OUTSIDE = "tfl.buffers_outside"
"""On a module: the weights follow the flatbuffer, so that they may come to over 2 GB."""

ANY_TYPE = "i1 f16 bf16 f32 f64 i8 i16 i32 i64 ui8 ui16 ui32 ui64 complex<f32>"
"""For kernels that only copy bytes."""
MOVED_TYPES = f"{ANY_TYPE} complex<f64> string"
"""For kernels that pass a tensor on whole, or read only its shape."""
EVERY_TYPE = "*"
"""As `also`: for a kernel that does not look at the type."""

XNNPACK_RANK = 6
"""For the ops that XNNPACK takes on at higher ranks too, only to fail."""

_RANK_AT_RUN_TIME = frozenset(
    "ARG_MAX ARG_MIN BATCH_MATMUL BROADCAST_TO CONCATENATION CUMSUM EXPAND_DIMS GATHER GATHER_ND "
    "LOG_SOFTMAX MEAN ONE_HOT RANK REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD RESHAPE "
    "REVERSE_V2 SHAPE SOFTMAX SPLIT SPLIT_V SQUEEZE SUM".split()
)
"""Beside the elementwise ones, the kernels that follow a rank which changes between calls."""

_LOST_WITHOUT_ELEMENTS = frozenset(
    "AVERAGE_POOL_2D CONV_2D DEPTHWISE_CONV_2D MAX_POOL_2D RESIZE_BILINEAR TRANSPOSE_CONV".split()
)
"""XNNPACK may leave the other sizes of an empty result unset."""

_LARGEST_SIZE = 2**31 - 1
_KIND_NAMES = {Kind.STRING: "string", Kind.RESOURCE: "resource", Kind.VARIANT: "variant"}
_FOREIGN_NAMES = {
    "!tf_type.variant<": "variant",
    "!tf_type.resource<": "resource",
    "!tf_type.quint8": "qui8",
    **{f"!quant.any<i{bits}": f"qi{bits}" for bits in (2, 4, 8, 16, 32)},
    **{f"!quant.any<{sign}{bits}": f"qui{bits}" for sign in ("u", "ui") for bits in (4, 8, 16)},
}

Check = Callable[[Operation], str | None]
"""Tells what is wrong with an op, in words that follow the name of its builtin."""


@cache
def type_name(element: ElementType) -> str:
    """An element type as declarations list it: `f32`, `string`, or `qi8` for quantized i8."""
    if isinstance(element, QuantizedType):
        return f"q{element.quantization.storage}"
    if element.kind is Kind.UNKNOWN:
        names = (name for start, name in _FOREIGN_NAMES.items() if element.name.startswith(start))
        return next(names, element.name)
    return _KIND_NAMES.get(element.kind, element.name)


def stored_as(value: Value) -> str:
    """The name of the element type, or of its storage if it is quantized."""
    return type_name(value.element).removeprefix("q")


def has_no_nan(op: Operation) -> bool:
    """As `is_foldable`, for kernels that compare: where they meet NaN, numpy's results differ."""
    floats = (v.constant for v in op.operands if v.constant is not None and v.element.is_float)
    return not any(math.isnan(constant.bound()) for constant in floats)


def omitted_if(default: Any) -> Derived:
    """Declares an attribute that text leaves out while it has this value, as upstream's does."""
    return Derived(default, lambda _: default)


def first_problem(*checks: Check) -> Check:
    def check(op: Operation) -> str | None:
        for each in checks:
            if problem := each(op):
                return problem
        return None

    return check


@cache
def _versions(types: str) -> Mapping[str, int]:
    entries = (entry.partition(":") for entry in types.split())
    return {element: int(needed or 1) for element, _, needed in entries}


class BuiltinOp(OpDef):
    """An op that LiteRT has a kernel for.

    There are two questions about such an op. `rejection`: is its kernel known to refuse it? A file
    that we are given is held to that. `objection`: is there any doubt that it gives the values
    that `semantics` says? Ops that we make ourselves are held to that.

    `types` lists the element types that we use for the operand named `data` (by default the
    first), each with the op version that it needs if that is above 1: `"f32 i64:4"`. `also` lists
    the others that the kernel takes. `version` gives any further minimum. Operands named in `i32`
    must be i32, and those in `i32_or_i64` one of the two; for those also in `any_integer`, that is
    only our own choice, and `uncast` is a further type that we trust there. `max_rank`,
    `max_broadcast_rank` and `limit` are our own bounds, and `rejects` the kernel's, which skips
    what is not known. Both questions are asked for the `oldest_runtime`, which must have the op's
    version.

    Operands named in `like_result` have the first result's element type, but for quantization
    parameters; those in `stateful` are variables that the kernel updates. `options` names the
    schema's table for the attributes, and `code` the builtin, if that is not the name in capitals.
    `fields` gives the table's field for an attribute that has another name. `given_results` tells
    the forms whose result types do not follow from the operands. `quantized` says how the op
    computes in integers, if it can.
    """

    is_builtin = True

    def __init__(
        self,
        name: str,
        operands: str,
        semantics: Semantics,
        types: str,
        *,
        also: str = "",
        attributes: Mapping[str, Any] | None = None,
        options: str | None = None,
        fields: Mapping[str, str] | None = None,
        code: str | None = None,
        data: str | None = None,
        like_result: str = "",
        stateful: str = "",
        i32: str = "",
        i32_or_i64: str = "",
        any_integer: str = "",
        uncast: ElementType | None = None,
        max_rank: int = 8,
        max_broadcast_rank: int | None = None,
        version: Callable[[Operation], int] | None = None,
        limit: Check | None = None,
        rejects: Check | None = None,
        given_results: Callable[[Operation], bool] | None = None,
        quantized: Scheme | None = None,
    ) -> None:
        own_check = semantics.verify

        def verify(op: Operation) -> None:
            self._verify_elements(op)
            if own_check:
                own_check(op)

        super().__init__(
            DIALECT, name, operands, semantics._replace(verify=verify), attributes or {}
        )
        DIALECT.ops[name] = self
        self.code = code or name.upper()
        self.options = options
        self.fields = dict(fields or {})
        self.data_index = self.operand_names.index(data) if data else 0
        self.versions = _versions(types)
        self.kernel_versions = {**_versions(also), **self.versions}
        self.like_result = like_result.split()
        self.stateful_operands = tuple(map(self.operand_names.index, stateful.split()))
        self.index_types = {
            self.operand_names.index(operand): allowed
            for names, allowed in ((i32, (I32,)), (i32_or_i64, (I32, I64)))
            for operand in names.split()
        }
        self._any_integer = set(map(self.operand_names.index, any_integer.split()))
        self.uncast = uncast
        self.max_rank = max_rank
        self.max_broadcast_rank = max_broadcast_rank
        self.quantized = quantized
        self._version = version
        self._limit = limit
        self._rejects = rejects
        self._given_results = given_results

    def reinfer(self, op: Operation) -> bool:
        if not (self._given_results and self._given_results(op)):
            return super().reinfer(op)
        op.stale = False
        self._infer(op.operands, op.attrs, op.regions)  # For its checks of the operands.
        return False

    def takes(self, element: ElementType) -> bool:
        """Whether we may give it data of this type, on the `oldest_runtime`."""
        version = self.versions.get(type_name(element))
        return version is not None and not reaches_before(first_release(self.code, version))

    def version(self, op: Operation) -> int:
        """The lowest op version whose kernel can run `op`."""
        by_type = self.kernel_versions.get(self._data_type(op), 1) if op.operands else 1
        recorded = op.extra.get(RECORDED_VERSION)
        least = max(by_type, recorded) if isinstance(recorded, int) else by_type
        return max(least, self._version(op)) if self._version else least

    def rejection(self, op: Operation) -> str | None:
        """Why LiteRT would refuse `op`, if what is known of it shows that."""
        problem = self._refusal(op) or self._too_new(op)
        return problem and f"LiteRT's {self.code} {problem}"

    def objection(self, op: Operation) -> str | None:
        """Why we would not write `op` of our own accord."""
        doubt = self._doubt(op) if op.operands else None
        problem = doubt or self._refusal(op) or self._too_new(op)
        return problem and f"LiteRT's {self.code} {problem}"

    def _data_type(self, op: Operation) -> str:
        return type_name(op.operands[self.data_index].element)

    def _too_new(self, op: Operation) -> str | None:
        if oldest_runtime.get() is None:
            return None
        version = self.version(op)
        return needs_release(first_release(self.code, version), f"for op version {version}")

    def _verify_elements(self, op: Operation) -> None:
        if not (self.like_result and op.results):
            return
        operands, result = self.named_operands(op.operands), op.result.element
        for name in self.like_result:
            named: Value | list[Value] = operands[name]
            for value in named if isinstance(named, list) else [named]:
                if value.element is not ABSENT and type_name(value.element) != type_name(result):
                    raise InvalidOp(f"its {name} is of {value.element}, but its result of {result}")

    def _refusal(self, op: Operation) -> str | None:
        taken = self.kernel_versions
        if op.operands and self._data_type(op) not in taken and EVERY_TYPE not in taken:
            return f"does not take {op.operands[self.data_index].element}"
        for index, allowed in self.index_types.items():
            element = op.operands[index].element
            if element not in allowed and not (element.is_integer and index in self._any_integer):
                return f"does not take {element} {self.operand_names[index]}"
        for value in op.operands + op.results:
            for size in value.shape or ():
                if type(size) is int and size > _LARGEST_SIZE:
                    return f"cannot hold the shape {show_shape(value.shape)}"
        return self._rejects(op) if self._rejects else None

    def _doubt(self, op: Operation) -> str | None:
        data = op.operands[self.data_index]
        if self._data_type(op) not in self.versions:
            return f"does not take {data.element}"
        for index in self._any_integer:
            if op.operands[index].element not in (*self.index_types[index], self.uncast):
                return f"does not take {op.operands[index].element} {self.operand_names[index]}"
        needs_rank = not (self.semantics.elementwise or self.code in _RANK_AT_RUN_TIME)
        if needs_rank and None in [operand.shape for operand in op.operands]:
            return f"needs inputs of known rank; {RANK_ADVICE}"
        for value in op.operands + op.results:
            if value.shape and len(value.shape) > self.max_rank:
                return f"does not take a rank above {self.max_rank}"
        if self.code in _LOST_WITHOUT_ELEMENTS and 0 in (data.shape or ()):
            return "does not take an empty input"
        if self.max_broadcast_rank is not None and broadcasts_above(op, self.max_broadcast_rank):
            return f"does not broadcast above rank {self.max_broadcast_rank}"
        return self._limit(op) if self._limit else None


def broadcasts_above(op: Operation, rank: int) -> bool:
    shapes = {operand.shape for operand in op.operands}
    return len(shapes) > 1 and max(len(shape or ()) for shape in shapes) > rank


def above_rank(versions: Mapping[int, int]) -> Callable[[Operation], int]:
    """A version rule on the first operand: `{4: 2}` asks for version 2 above rank 4."""
    return lambda op: max(
        version if (op.operands[0].rank or 0) > rank else 1 for rank, version in versions.items()
    )
