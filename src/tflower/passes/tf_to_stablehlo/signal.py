"""Lowering Fourier transforms."""

from tflower.dialects import stablehlo, tf
from tflower.ir import Operation, Value
from tflower.passes.tf.fourier import cropped
from tflower.passes.tf.signal import TRANSFORMS, expanded, frequency_count, lengths_of
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(*TRANSFORMS)
def lower_transform(op: Operation, x: Value) -> Replacement:
    """`fft` has no form for lengths that are known only at run time."""
    kind, lengths = TRANSFORMS[op.definition].kind, lengths_of(op)
    if not all(isinstance(length, int) for length in lengths):
        return expanded(op)
    taken = [*lengths[:-1], frequency_count(lengths[-1])] if kind == "IRFFT" else lengths
    return stablehlo.fft(cropped(x, taken), fft_type=kind, fft_length=tuple(lengths))
