"""TensorFlow's types, shapes and tensors, as ours."""

import math
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from tflower.formats.mapped import MappedFile, from_bytes
from tflower.formats.tensorflow.protos import DATA_TYPES, REFERENCE_OFFSET, Message
from tflower.formats.tensorflow.varint import read_varint
from tflower.ir import Array, Dense, ElementType, InvalidOp, dense, types
from tflower.ir.dense import derive
from tflower.kernels.checks import HIGHEST_RANK

# For each data type: ours, the TensorProto field with its values, and how that field holds them.
_ELEMENTS = {
    "FLOAT": (types.F32, "float_val", "f4"),
    "DOUBLE": (types.F64, "double_val", "f8"),
    "HALF": (types.F16, "half_val", "u2"),
    "BFLOAT16": (types.BF16, "half_val", "u2"),
    "INT8": (types.I8, "int_val", "i1"),
    "INT16": (types.I16, "int_val", "i2"),
    "INT32": (types.I32, "int_val", "i4"),
    "INT64": (types.I64, "int64_val", "i8"),
    "UINT8": (types.U8, "int_val", "u1"),
    "UINT16": (types.U16, "int_val", "u2"),
    "UINT32": (types.U32, "uint32_val", "u4"),
    "UINT64": (types.U64, "uint64_val", "u8"),
    "BOOL": (types.BOOL, "bool_val", "?"),
    "COMPLEX64": (types.C64, "scomplex_val", "f4"),
    "COMPLEX128": (types.C128, "dcomplex_val", "f8"),
    "STRING": (types.STRING, "string_val", "O"),
}
# These carry no scale. The ops that give them a meaning take their range as operands.
_ELEMENTS |= {f"Q{name}": _ELEMENTS[name] for name in ("INT8", "UINT8", "INT16", "UINT16", "INT32")}
_VALUE_FIELDS = {element: (field, held) for element, field, held in _ELEMENTS.values()}
_MOST_ELEMENTS = 1 << 48
_LARGEST_SIZE = (1 << 31) - 1
_MOST_REPEATED_BYTES = 1 << 29
_STRING_OVERHEAD = 64


@cache
def element_type(data_type: int) -> ElementType:
    number = data_type - REFERENCE_OFFSET if data_type > REFERENCE_OFFSET else data_type
    name = DATA_TYPES[number] if 0 <= number < len(DATA_TYPES) else f"number {data_type}"
    if name not in _ELEMENTS:
        raise InvalidOp(f"the data type {name.lower()} is not supported")
    return _ELEMENTS[name][0]


def partial_shape(shape: Message) -> tuple[int | None, ...] | None:
    dims = shape.dim
    if len(dims) > HIGHEST_RANK:
        raise InvalidOp(f"rank {len(dims)} is above the limit of {HIGHEST_RANK}")
    sizes = [dim.size for dim in dims[:]]
    if (size := max(sizes, default=0)) > _LARGEST_SIZE:
        raise InvalidOp(f"a size of {size:,} is above the limit of {_LARGEST_SIZE:,}")
    return None if shape.unknown_rank else tuple([n if n >= 0 else None for n in sizes])


def static_shape(shape: Message) -> tuple[int, ...]:
    sizes = tuple([dim.size for dim in shape.dim])
    if sizes and (
        min(sizes) < 0
        or len(sizes) > HIGHEST_RANK
        or math.prod(filter(None, sizes)) > _MOST_ELEMENTS
    ):
        raise InvalidOp(f"a tensor has the impossible shape {list(sizes[:HIGHEST_RANK])}")
    return sizes


def check_byte_count(element: ElementType, shape: tuple[int, ...], count: int) -> None:
    if count != math.prod(shape) * element.dtype.itemsize:
        raise InvalidOp(f"a tensor of {element} {list(shape)} cannot have {count} bytes")


def read_tensor(tensor: Message, file: MappedFile) -> Dense:
    element, shape = element_type(tensor.dtype), static_shape(tensor.tensor_shape)
    if element is types.STRING and (tensor.content_size or tensor.tensor_content):
        content = tensor.tensor_content or file.read(tensor.content_offset, tensor.content_size)
        return packed_strings(bytes(content), shape)
    if size := tensor.content_size:
        offset = tensor.content_offset
        check_byte_count(element, shape, size)
        return from_bytes(element, shape, (file, offset), lambda: file.read(offset, size))
    if content := tensor.tensor_content:
        check_byte_count(element, shape, len(content))
        return from_bytes(element, shape, object(), lambda: np.frombuffer(content, np.uint8))
    return _from_listed_values(tensor, element, shape)


def packed_strings(data: bytes, shape: tuple[int, ...], gap: int = 0) -> Dense:
    """Their lengths, `gap` other bytes, and their own."""
    lengths, position = [], 0
    try:
        for _ in range(math.prod(shape)):
            length, position = read_varint(data, position)
            lengths.append(length)
    except IndexError:
        raise InvalidOp("its strings are cut short") from None
    ends = list(accumulate(lengths, initial=position + gap))
    if ends[-1] != len(data):
        raise InvalidOp("its strings do not fill it")
    strings = np.array([data[start:end] for start, end in pairwise(ends)], object)
    return dense(strings.reshape(shape), types.STRING)


def check_repetition(values: Array, count: int) -> None:
    """A few bytes can ask for the last of `values` any number of times."""
    width = max(values.itemsize, 4)  # What is narrower is often cast to f32.
    if values.dtype == object:
        width = _STRING_OVERHEAD + sum(map(len, values.ravel()[-1:]))
    if width * count > _MOST_REPEATED_BYTES:
        limit = f"the limit of {_MOST_REPEATED_BYTES >> 20} MiB"
        raise InvalidOp(f"a tensor repeats one value {count:,} times, which is above {limit}")


def _from_listed_values(tensor: Message, element: ElementType, shape: tuple[int, ...]) -> Dense:
    """The last value repeats to fill the shape, and no value at all means zero."""
    field, held = _VALUE_FIELDS[element]
    wide = "i4" if field in ("int_val", "half_val") else held  # These wrap, as in TensorFlow.
    listed = np.array(getattr(tensor, field)[:], wide).astype(held, copy=False)
    if listed.nbytes % element.dtype.itemsize:
        raise InvalidOp("a complex tensor has half a value")
    values, count = listed.view(element.dtype), math.prod(shape)
    if count in (0, len(values)):  # TensorFlow lists a value even to fill an empty tensor.
        return dense(values[:count].reshape(shape), element)
    if len(values) > count:
        raise InvalidOp(f"a tensor of shape {list(shape)} has {len(values)} values")
    if len(values) > 1 or element is types.STRING:  # A splat of numbers takes no room.
        check_repetition(values, count - len(values))
    if len(values) > 1:

        def fill(start: Array) -> Array:
            return np.pad(start, (0, count - len(start)), "edge").reshape(shape)

        return derive("repeat the last", fill, [dense(values, element)], element, shape)
    zero = np.array(b"" if element is types.STRING else 0, element.dtype)
    return dense(np.broadcast_to(values.reshape(()) if len(values) else zero, shape), element)
