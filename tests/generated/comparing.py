"""Telling a wrong value from the rounding that a graph magnifies.

Values that agree closely pass at once. For the others, the reference runs again with an error of a
few units in each op that rounds. An element may then be off by a few times as much as it moved.
"""

import numpy as np

from tflower import Error
from tflower.dialects import func
from tflower.interpreter import Interpreter
from tflower.ir.types import F16

_CLOSE = 2e-6
_NOISE = 2.5
"""In units of rounding."""
_TRIALS = 24
_MARGIN = 6
_LONG_SUM = 50

_EXACT = set(
    """Abs BatchToSpaceND Bitcast BroadcastTo Cast Ceil ClipByValue ConcatV2 Const DepthToSpace
    ExpandDims ExtractImagePatches Fill Floor FloorDiv GatherNd GatherV2 Identity MatrixBandPart
    MatrixDiagPartV3 MatrixDiagV3 MatrixSetDiagV3 Max MaxPool MaxPool3D Maximum Min Minimum
    MirrorPad Neg OneHot OnesLike Pack Pad PadV2 Relu Relu6 Reshape ResizeNearestNeighbor
    ReverseV2 Rint Roll Round SegmentMax Select SelectV2 Sign Slice SpaceToBatchND SpaceToDepth
    Split SplitV Squeeze StopGradient StridedSlice TensorScatterMax TensorScatterMin
    TensorScatterUpdate TensorStridedSliceUpdate Tile TopKV2 Transpose Unpack UnsortedSegmentMax
    UnsortedSegmentMin ZerosLike""".split()
)
_RELATIVE = set(
    """Cast Cumprod Div DivNoNan EuclideanNorm Exp LRN LeakyRelu Mul MulNoNan Pow Prod RealDiv
    Reciprocal Rsqrt Softsign Sqrt Square SquaredDifference UnsortedSegmentProd Xdivy""".split()
)
_SUMS = set(
    """Add AddN AddV2 AvgPool AvgPool3D BatchMatMulV2 BiasAdd Conv2D Conv2DBackpropInput Conv3D
    Conv3DBackpropInputV2 Cumsum DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput
    Dilation2D Einsum MatMul ScatterNd SegmentMean SegmentSum TensorScatterAdd
    UnsortedSegmentSum""".split()
)
_SAMPLING = {"CropAndResize", "ResizeArea", "ResizeBicubic", "ResizeBilinear"}
_SUBTRACTING = set(
    """CumulativeLogsumexp FloorMod LogSoftmax SparseSoftmaxCrossEntropyWithLogits
    TensorScatterSub""".split()
)


class _Noisy(Interpreter):
    def __init__(self, module, trial):
        super().__init__(module)
        self.trial, self.numbers = trial, np.random.default_rng(trial)

    def run_op(self, op):
        super().run_op(op)
        name = op.definition.short_name
        if op.regions or (name in _EXACT and not (name == "Cast" and op.result.element is F16)):
            return
        for result in op.results:
            if result.element.is_float:
                array = self.values[result]
                # Errors of one sign add up in a long sum, and those of both part equal values.
                signs = self.numbers.uniform(-1, 1, array.shape if self.trial % 3 else ())
                noise = _NOISE * np.finfo(array.dtype).eps.item()
                error = noise * (signs + np.sign(signs)) / 2 * self._magnitude(op, array)
                is_lost = (abs(array) < abs(error)) & (self.trial % 4 == 0)
                self.values[result] = np.where(is_lost, 0, array + error).astype(array.dtype)

    def _magnitude(self, op, result):
        """That at which the op rounds: of its result, of the terms of its sums, or of anything."""
        name = op.definition.short_name
        if name in _RELATIVE:
            return abs(result)
        terms = [abs(self.values[x]) if x.element.is_float else self.values[x] for x in op.operands]
        if name == "Sub":
            return terms[0] + terms[1]
        if name == "Softmax":
            return abs(result) * (terms[0] + 1)
        if name in _SAMPLING:  # The places of its samples round too.
            return terms[0].max() * max(terms[0].shape[1:3])
        if name in ("Sum", "Mean"):  # LiteRT adds in order, so equal terms all round one way.
            length = terms[0].size / max(result.size, 1)
            return op.definition.semantics.kernel(*terms, **op.attrs) * (1 + length / _LONG_SUM)
        if name in _SUMS:
            return op.definition.semantics.kernel(*terms, **op.attrs)
        if name == "FusedBatchNormV3":
            x, scale, offset, mean, variance = terms
            gain = scale.max(initial=0) / np.sqrt(variance.min(initial=1) + op.attrs["epsilon"])
            gain *= 1 + op.attrs["is_training"] * x.size / scale.size / _LONG_SUM
            return abs(result) + offset.max(initial=0) + (x.max() + mean.max(initial=0)) * gain
        return abs(result) + 1 + (terms[0].max(initial=0) if name in _SUBTRACTING else 0)


class Reference:
    """The outputs of the source graph for one call."""

    def __init__(self, module, inputs):
        self.module, self.inputs = module, inputs
        self.outputs = self._run(Interpreter(module))
        self.spreads = None
        self.is_ill_conditioned = False
        """Whether a difference was let pass that is far beyond the rounding of one op."""

    def _run(self, interpreter):
        return interpreter.call(func.entries(self.module)[0], self.inputs)

    def _measure_spreads(self):
        self.spreads = [np.zeros(x.shape) for x in self.outputs]
        for trial in range(_TRIALS):
            try:
                with np.errstate(all="ignore"):
                    results = self._run(_Noisy(self.module, trial))
            except Error:  # The noise reached an index, or a divisor.
                continue
            for place, (moved, exact) in enumerate(zip(results, self.outputs, strict=True)):
                distance = _distance(moved, exact) if moved.shape == exact.shape else np.inf
                self.spreads[place] = np.maximum(self.spreads[place], distance)

    def difference(self, place, got):
        """What is wrong with this output, if anything."""
        expected = self.outputs[place]
        if (got.dtype, got.shape) != (expected.dtype, expected.shape):
            return f"is {got.dtype}{[*got.shape]}, not {expected.dtype}{[*expected.shape]}"
        distance, magnitude = _distance(got, expected), abs(expected.astype(float))
        allowed = _CLOSE * magnitude * (expected.dtype.kind == "f")
        if (distance <= allowed).all():
            return None
        if self.spreads is None:
            self._measure_spreads()
        wrong = distance > allowed + _MARGIN * self.spreads[place]
        if not wrong.any():
            self.is_ill_conditioned |= bool(distance.max() > 1e-3 * magnitude.max())
            return None
        worst = np.argmax(np.where(wrong, distance, 0))
        return (
            f"differs in {wrong.sum()} of {wrong.size} elements, "
            f"such as {got.flat[worst]} for {expected.flat[worst]}"
        )


def _distance(got, expected):
    with np.errstate(all="ignore"):
        distance = abs(got.astype(float) - expected.astype(float))
    if expected.dtype.kind != "f":  # A float holds only the high bits of a long integer.
        return np.maximum(distance, got != expected)
    return np.where(np.isnan(distance), np.inf, distance)
