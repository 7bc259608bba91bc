"""Running a builtin in a wider type, where its kernel lacks that of the values."""

from tflower.dialects import tf, tfl
from tflower.ir import Value
from tflower.ir.types import BF16, BOOL, F16, F32, I8, I16, I32, I64, U8, U16, U32

_WIDER = {**dict.fromkeys((BOOL, I8, I16, U8, U16), I32), U32: I64, F16: F32, BF16: F32}


def fit_for(builtin: tfl.BuiltinOp, x: Value) -> Value:
    """The same numbers, in a type that the kernel takes if there is one."""
    if builtin.takes(x.element) or x.element not in _WIDER:
        return x
    return tf.Cast(x, DstT=_WIDER[x.element])


def like(original: Value, x: Value) -> Value:
    return x if x.element is original.element else tf.Cast(x, DstT=original.element)
