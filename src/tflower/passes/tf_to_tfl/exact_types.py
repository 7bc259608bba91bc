"""Running a builtin in a wider type, where its kernel lacks that of the values."""

from tflower.dialects import tfl
from tflower.dialects.tf.casting import cast_to
from tflower.ir import ElementType, Value
from tflower.ir.types import BF16, BOOL, F16, F32, I8, I16, I32, I64, U8, U16, U32

_WIDER = {
    **dict.fromkeys((BOOL, I8, I16, U8, U16), (I32, F32)),
    **dict.fromkeys((F16, BF16), (F32,)),
    U32: (I64,),
}


def wider_type(builtin: tfl.BuiltinOp, element: ElementType) -> ElementType:
    """One that holds the same numbers, and if possible that the kernel takes. Or else `element`."""
    choices = _WIDER.get(element, (element,))
    return next((wide for wide in choices if wide.name in builtin.versions), choices[0])


def fit_for(builtin: tfl.BuiltinOp, x: Value) -> Value:
    """The same numbers, in a type that the kernel takes if there is one."""
    return x if builtin.takes(x.element) else cast_to(x, wider_type(builtin, x.element))


def like(original: Value, x: Value) -> Value:
    return cast_to(x, original.element)
