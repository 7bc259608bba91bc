"""From the `tf` dialect to the `tfl` dialect.

An op family has `prepare` rules, which rewrite subgraphs and express ops in simpler `tf` ops,
and `legalize` rules, which replace one op at a time.
"""

from functools import partial

from tflower.dialects import tf, tfl
from tflower.ir import Module, Operation, UndeclaredOp
from tflower.passes.tf import OPTIMIZE, SIMPLIFY, SPELLING, dilation, error_function, half_precision
from tflower.passes.tf.decomposing import DECOMPOSE, FALLBACKS
from tflower.passes.tf.random import warning_of_draws
from tflower.passes.tf_to_tfl import (
    activation,
    approximations,
    broadcasting,
    complex,
    convolution,
    creation,
    division,
    double_precision,
    elementwise,
    empty,
    integer_products,
    integers,
    joining,
    long_activations,
    matmul,
    normalization,
    padding,
    pooling,
    quantization,
    ranks,
    reduction,
    shape,
    slicing,
    strings,
    unranked,
    widening,
)
from tflower.passes.tf_to_tfl.initializer import add_initializer
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import LazyFamily, RuleSet, apply_conversion, apply_greedily, register_pass

_FAMILIES = (
    long_activations,
    approximations,
    activation,
    LazyFamily(__name__, "control_flow", "CaseRegion IfRegion WhileRegion"),
    convolution,
    creation,
    division,
    LazyFamily(__name__, "einsum", "Einsum"),
    elementwise,
    LazyFamily(
        __name__,
        "image",
        "BatchToSpaceND DepthToSpace ResizeBilinear ResizeNearestNeighbor SpaceToBatchND "
        "SpaceToDepth",
    ),
    joining,
    matmul,
    normalization,
    padding,
    pooling,
    quantization,
    reduction,
    shape,
    slicing,
    empty,
    strings,
    LazyFamily(
        __name__,
        "bitwise",
        "Bitcast BitwiseAnd BitwiseOr BitwiseXor Invert LeftShift PopulationCount RightShift",
    ),
    LazyFamily(__name__, "casting", "Cast"),
    integers,
    LazyFamily(
        __name__,
        "scatter",
        "ScatterNd SparseToDense TensorScatterAdd TensorScatterMax TensorScatterMin "
        "TensorScatterSub TensorScatterUpdate XlaDynamicUpdateSlice",
    ),
    LazyFamily(__name__, "search", "Bucketize Unique Where"),
    LazyFamily(__name__, "sorting", "TopKV2"),
    LazyFamily(__name__, "state", "AssignVariableOp ReadVariableOp VarHandleOp"),
    ranks,
    LazyFamily(__name__, "cropping", "CropAndResize"),
    LazyFamily(
        __name__,
        "detection",
        "CombinedNonMaxSuppression NonMaxSuppressionV4 NonMaxSuppressionV5 "
        "NonMaxSuppressionWithOverlaps",
    ),
    double_precision,
    integer_products,
    LazyFamily(__name__, "trigonometry", "Tan"),
    complex,
    LazyFamily(
        __name__,
        "random",
        "Multinomial RandomShuffle RandomStandardNormal RandomUniform RandomUniformInt "
        "TruncatedNormal",
    ),
    LazyFamily(
        __name__,
        "signal",
        "FFT FFT2D FFT3D IFFT IFFT2D IFFT3D IRFFT IRFFT2D IRFFT3D RFFT RFFT2D RFFT3D",
    ),
    unranked,
    LazyFamily(__name__, "diagonal", "MatrixDiagV3 MatrixSetDiagV3"),
    LazyFamily(
        __name__,
        "segments",
        "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum",
    ),
    LazyFamily(__name__, "lookup", "LookupTableFindV2"),
    broadcasting,
    widening,
)
_collect = partial(RuleSet.gathered, tf.DIALECT, _FAMILIES)

# Half precision comes first, so that no op is taken apart into steps that are each rounded.
_PREPARE = half_precision.rules + dilation.rules + DECOMPOSE + _collect("prepare")
PREPARE = SIMPLIFY + OPTIMIZE + _PREPARE + matmul.weights_by_output
# The earlier rules too: lowerings build `tf` ops, and a rule that declines says why. Erf waits
# until now, since it may be a part of a GELU.
LEGALIZE = SIMPLIFY + SPELLING + _PREPARE + error_function.rules + _collect("legalize") + FALLBACKS


@register_pass("tfl-fuse-rnn")
def fuse_rnn(module: Module, *, stateless: bool = False) -> None:
    """Use LiteRT's sequence ops for stateful layers and, with stateless, for the others too."""
    if any(op.definition is tf.TensorListGetItem for op in module.body.walk()):
        from tflower.passes.tf_to_tfl.recurrent import fuse_recurrent_layers

        fuse_recurrent_layers(module, stateless)


@register_pass("tfl-prepare-tf")
def prepare(module: Module) -> None:
    """Express `tf` ops in those `tf` ops that LiteRT has builtins for."""
    apply_greedily(module, PREPARE)


@register_pass("tfl-legalize-tf")
def legalize(module: Module, *, require_all: bool = False, for_integers: bool = False) -> None:
    """Replace `tf` ops by `tfl` ops. With require-all, any op that stays is an error."""
    # What a text already has in `tfl` is its author's choice; the runtime's own checks follow.
    given = {op for op in module.body.walk() if op.definition.dialect is tfl.DIALECT}
    given = {op for op in given if not isinstance(op.definition, UndeclaredOp)}

    def objection(op: Operation) -> str | None:
        # Lowering a loop or a branch copies the trained ranges in it.
        is_given = op in given or op.definition in (tfl.quantize, tfl.dequantize)
        return None if is_given else LITERT.objection(op)

    target = LITERT._replace(objection=objection)
    add_initializer(module)
    with warning_of_draws(module):
        rules = LEGALIZE if for_integers else approximations.for_floats + LEGALIZE
        apply_conversion(module, rules, target, partial=not require_all)
