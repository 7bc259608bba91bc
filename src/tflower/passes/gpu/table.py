"""What the GPU delegate runs with OpenCL and Metal, by LiteRT's source.

An op must pass `IsSupported` (gpu_compatibility.cc, model_builder.cc), or it is left to the CPU. It
must pass `Parse` and have a kernel (selectors/), or the delegate fails as a whole.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

from tflower.dialects import arith, func, tfl
from tflower.dialects.tfl.dialect import Check, first_problem, type_name
from tflower.dialects.tfl.elementwise import select
from tflower.dialects.tfl.quantization import is_per_axis
from tflower.ir import OpDef, Operation, Value, is_static
from tflower.ir.types import ABSENT, F16
from tflower.passes.gpu import limits
from tflower.passes.gpu.tensors import RANK, fits, is_computed
from tflower.rewrite import Target


class Kernel(NamedTuple):
    """Operands must be computed in the run, but for those named in `constant` or `either`."""

    version: int | None = None
    """The highest op version, if the delegate looks at it."""
    constant: str = ""
    either: str = ""
    limit: Check | None = None
    ranks: Container[int] = range(1, RANK + 1)
    types: Mapping[str, str] = {}
    """By operand or `result`, where they are not floats. A constant of sizes or axes is i32."""


_NUMBERS = "f32 qi8 qui8"
"""The delegate computes quantized ops in float, and rounds their results."""
_CONSTANTS = f"{_NUMBERS} qi32 i32"
_IMAGES = (RANK,)
_CASTABLE = "f32 i32 i1"
_CHOICES = {"condition": "i1", "x": "f32", "y": "f32", "result": "f32"}
"""Older delegates select only among floats, and newer ones compute in them anyway."""

UNARY = (
    *(tfl.abs_, tfl.cos, tfl.elu, tfl.exp, tfl.log, tfl.logistic, tfl.neg, tfl.relu, tfl.relu6),
    *(tfl.relu_n1_to_1, tfl.rsqrt, tfl.sign, tfl.sin, tfl.sqrt, tfl.square, tfl.tanh),
)
BINARY = (tfl.sub, tfl.div, tfl.pow_, tfl.maximum, tfl.minimum, tfl.squared_difference)
REDUCTIONS = (tfl.sum_, tfl.reduce_max, tfl.reduce_min, tfl.reduce_prod)
POOLS = (tfl.average_pool_2d, tfl.max_pool_2d)


def _binary(version: int, *checks: Check) -> Kernel:
    return Kernel(version, either="x y", limit=first_problem(limits.broadcasting, *checks))


def _convolution(check: Check) -> Kernel:
    return Kernel(6, "bias", "weights", first_problem(check, limits.merged_padding), _IMAGES)


KERNELS: dict[OpDef, Kernel] = {
    **dict.fromkeys(UNARY, Kernel(2)),
    **dict.fromkeys((tfl.log, tfl.rsqrt, tfl.sqrt), Kernel(2, limit=limits.spare_lanes)),
    tfl.hard_swish: Kernel(),
    tfl.gelu: Kernel(2, limit=limits.exact_gelu),
    tfl.leaky_relu: Kernel(2, limit=limits.leaky_slope),
    tfl.prelu: Kernel(1, "alpha", limit=limits.slopes),
    tfl.softmax: Kernel(2, limit=limits.softmax, ranks=(2, 3, 4)),
    **dict.fromkeys(BINARY, _binary(2)),
    **dict.fromkeys((tfl.div, tfl.pow_), _binary(2, limits.spare_lanes)),
    tfl.add: _binary(2, limits.addition),
    tfl.mul: _binary(3, limits.widening_factor),
    **dict.fromkeys(
        limits.COMPARISONS, _binary(2, limits.comparison)._replace(types={"result": "i1"})
    ),
    **dict.fromkeys(
        (select, tfl.select_v2),
        Kernel(1, either="x y", limit=limits.selection, types=_CHOICES),
    ),
    tfl.cast: Kernel(limit=limits.cast, types={"x": _CASTABLE, "result": _CASTABLE}),
    tfl.quantize: Kernel(2),
    tfl.dequantize: Kernel(3, either="x", limit=limits.stored_floats),
    tfl.conv_2d: _convolution(limits.convolution),
    tfl.depthwise_conv_2d: _convolution(limits.depthwise),
    tfl.transpose_conv: Kernel(3, "sizes bias", "weights", limits.transposed_padding, _IMAGES),
    tfl.fully_connected: Kernel(9, "bias", "weights", limits.rows),
    tfl.batch_matmul: Kernel(either="y", limit=limits.matrices),
    **dict.fromkeys(POOLS, Kernel(2, limit=limits.merged_padding, ranks=_IMAGES)),
    **dict.fromkeys(REDUCTIONS, Kernel(constant="axes", limit=limits.reduction)),
    tfl.mean: Kernel(constant="axes", limit=first_problem(limits.reduction, limits.mean)),
    tfl.cumsum: Kernel(1, "axis", limit=limits.cumsum, ranks=_IMAGES),
    tfl.reshape: Kernel(1, "shape", limit=limits.same_scale),
    tfl.transpose: Kernel(4, "perm", limit=limits.transpose, ranks=(2, 3, 4)),
    tfl.tile: Kernel(constant="multiples"),
    tfl.concatenation: Kernel(2, either="values", limit=limits.concatenation),
    tfl.pack: Kernel(),
    tfl.split: Kernel(constant="axis", limit=limits.split),
    tfl.split_v: Kernel(constant="sizes axis", limit=limits.split),
    tfl.slice_: Kernel(2, "begin size", ranks=(3, 4)),
    # These four take rank 3 too, but then read its bounds as HWC, and its tensor as BWC.
    tfl.strided_slice: Kernel(4, "begin end strides", limit=limits.strided_slice, ranks=_IMAGES),
    tfl.pad: Kernel(2, "paddings", ranks=_IMAGES),
    tfl.padv2: Kernel(2, "paddings fill", limit=limits.fill_value, ranks=_IMAGES),
    tfl.mirror_pad: Kernel(2, "paddings", limit=limits.reflection, ranks=_IMAGES),
    tfl.gather: Kernel(1, either="positions", limit=limits.gather, types={"positions": "i32"}),
    tfl.one_hot: Kernel(1, "depth on off", limit=limits.one_hot, types={"labels": "i32"}),
    tfl.resize_bilinear: Kernel(3, "size", ranks=_IMAGES),
    tfl.resize_nearest_neighbor: Kernel(3, "size", ranks=_IMAGES),
    tfl.space_to_depth: Kernel(2, limit=limits.blocks, ranks=_IMAGES),
    tfl.depth_to_space: Kernel(limit=limits.blocks, ranks=_IMAGES),
}

_STRUCTURAL = {func.func, func.return_, tfl.yield_, tfl.no_value, tfl.variable, arith.constant}
_STRUCTURAL |= {tfl.pseudo_const, tfl.pseudo_qconst}

_UNREADABLE: dict[OpDef, str] = {
    tfl.pseudo_blockwise_qconst: "the GPU delegate takes no int4 weights; use --quantize dynamic",
    **dict.fromkeys(
        (tfl.pseudo_sparse_const, tfl.pseudo_sparse_qconst),
        "tflower does not fit sparse weights to the GPU delegate; --quantize float16 expands them",
    ),
}
_UNCHECKED = (tfl.lstm, tfl.basic_lstm, tfl.densify, tfl.custom)
_LOOP = "only a short one with a fixed count is unrolled, so convert one step and loop in the app"
_AFTERWARDS = "end the model before it, and do that step in the app"
_STATE = "pass the state in and out as tensors"
_WAYS_OUT: dict[OpDef, str] = {
    tfl.while_: _LOOP,
    tfl.unidirectional_sequence_lstm: "convert the source model without --fuse-rnn",
    tfl.if_: "convert each branch, and choose in the app",
    tfl.arg_max: "ask for output_type=tf.int32",
    tfl.arg_min: "ask for output_type=tf.int32",
    tfl.rfft2d: "compute the spectrum in the app",
    **dict.fromkeys(
        (tfl.call_once, tfl.var_handle, tfl.read_variable, tfl.assign_variable), _STATE
    ),
    **dict.fromkeys(
        (tfl.topk_v2, tfl.non_max_suppression_v4, tfl.non_max_suppression_v5), _AFTERWARDS
    ),
}
_WAYS_BY_TYPE = {
    "i64": "use int32",
    "ui8": "give the model floats, or see --io-type",
    "qi16": "use --quantize int8",
    "qi4": "use --quantize dynamic",
}


def named_operands(op: Operation) -> list[tuple[str, Value]]:
    return [
        (name, x)
        for name, named in op.definition.named_operands(op.operands).items()
        for x in (named if isinstance(named, list) else [named])
        if x.element is not ABSENT
    ]


def _named_values(op: Operation) -> list[tuple[str, Value]]:
    return named_operands(op) + [("result", result) for result in op.results]


def size_problem(op: Operation) -> str | None:
    tensors = [x for x in op.operands + op.results if is_computed(x)]
    if not all(is_static(x.shape) for x in tensors):
        return "needs sizes that do not depend on the data"
    return "takes no empty tensor" if any(0 in (x.shape or ()) for x in tensors) else None


def _type_problem(op: Operation, kernel: Kernel) -> str | None:
    for name, x in _named_values(op):
        usual = _NUMBERS if is_computed(x) or name not in kernel.constant.split() else _CONSTANTS
        element = type_name(x.element)
        if element not in kernel.types.get(name, usual).split():
            verb = "give" if name == "result" else "take"
            return _advised(f"does not {verb} {element}", _WAYS_BY_TYPE.get(element))
        if is_computed(x) and is_per_axis(x):
            return "takes a scale for each channel only in constants"
    return None


def misplaced_constant(op: Operation) -> int | None:
    """The place of a constant that the delegate takes only as a computed tensor."""
    kernel = KERNELS[op.definition]
    allowed = f"{kernel.constant} {kernel.either}".split()
    found = (x for name, x in named_operands(op) if not is_computed(x) and name not in allowed)
    return next(map(op.operands.index, found), None)


def _operand_problem(op: Operation, kernel: Kernel) -> str | None:
    for name, x in named_operands(op):
        if is_computed(x) and name in kernel.constant.split():
            return f"needs a constant for its {name}"
    for name, x in _named_values(op):
        rank = x.rank or 0
        if rank > RANK:
            return f"takes no rank above {RANK}; merge axes of the inputs and outputs"
        if is_computed(x) and not fits(x):
            return "takes no scalar; give inputs and outputs the shape [1]"
        if is_computed(x) and rank not in kernel.ranks and name != "weights":
            return f"does not take rank {rank}"
    if misplaced_constant(op) is not None:
        return "does not take a constant for its data"
    return None if limits.repeated_operand(op) is None else "does not take one tensor twice"


def _form_problem(op: Operation, kernel: Kernel) -> str | None:
    assert isinstance(op.definition, tfl.BuiltinOp)
    if problem := limits.hybrid_weights(op) or (kernel.limit and kernel.limit(op)):
        return problem
    if (fused := op.attrs.get("fused_activation_function", "NONE")) not in ("NONE", *tfl.FUSIBLE):
        return f"does not treat the activation {fused} as the CPU does"
    if kernel.version and (version := op.definition.version(op)) > kernel.version:
        return f"goes up to op version {kernel.version}, but this needs {version}"
    return None


def _advised(problem: str, way_out: str | None) -> str:
    return f"{problem}; {way_out}" if way_out else problem


def _is_looked_through(op: Operation) -> bool:
    if op.definition is not tfl.dequantize or op.operands[0].element is not F16:
        return False
    return not is_computed(op.result) and all(user.results for user in op.result.users)


def _absence(op: Operation, code: str) -> str:
    if op.definition in _UNCHECKED:
        return f"the GPU delegate runs some forms of {code}, but tflower cannot tell which"
    lack = f"the GPU delegate does not run {code}"
    if op.definition in _WAYS_OUT:
        return lack
    # Another op might have taken its place, but for its tensors.
    if not all(is_static(x.shape) for x in op.results):
        return f"{lack}, nor any op whose sizes depend on the data"
    element = type_name(op.result.element) if op.results else "f32"
    return lack if element in _NUMBERS.split() else f"{lack}, nor any like it that gives {element}"


def objection(op: Operation) -> str | None:
    """Why the delegate would not run `op`, or not give its values."""
    definition = op.definition
    if definition in _STRUCTURAL or _is_looked_through(op):
        return None
    if not isinstance(definition, tfl.BuiltinOp):
        return _UNREADABLE.get(definition, f"the GPU delegate does not take {definition.name}")
    kernel = KERNELS.get(definition)
    if kernel is None:
        return _advised(_absence(op, definition.code), _WAYS_OUT.get(definition))
    problem = (
        size_problem(op)
        or _type_problem(op, kernel)
        or _operand_problem(op, kernel)
        or _form_problem(op, kernel)
    )
    return problem and f"the GPU delegate's {definition.code} {problem}"


def _is_foreign(x: Value) -> bool:
    is_usual = type_name(x.element) in _NUMBERS.split() and fits(x) and is_static(x.shape)
    return is_computed(x) and not is_usual


def _is_consequence(op: Operation) -> bool:
    """It is inside a loop or a branch, or only goes on with what a refused op gave."""
    owner = op.parent and op.parent.owner
    if owner and owner.definition is not func.func:
        return True
    if op.definition in _WAYS_OUT:
        return False
    return any(x.op and _is_foreign(x) and objection(x.op) for x in op.operands)


GPU = Target("--target gpu", objection, _is_consequence)
