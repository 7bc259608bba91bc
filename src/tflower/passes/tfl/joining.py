"""Removing joins, and the parts of them, that have no effect."""

from tflower.dialects import tfl
from tflower.ir import Operation, Value, is_static
from tflower.passes.tfl.replacing import if_same_type, in_place_of
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tfl.DIALECT)


@canonical(tfl.concatenation, opaque=True)
def drop_empty_parts(op: Operation, values: list[Value], axis: int) -> Replacement:
    """A part that is empty along another axis still adds to the result's size."""
    rank = op.result.rank
    kept = [
        value
        for value in values
        if not (is_static(value.shape) and _has_axis(value, axis, rank) and value.shape[axis] == 0)
    ]
    if len(kept) in (0, len(values)):
        return None
    return in_place_of(op, tfl.concatenation, *kept, **op.attrs)


def _has_axis(value: Value, axis: int, rank: int | None) -> bool:
    """With an unranked result, the verifier has not checked this."""
    return (
        value.rank is not None and rank in (None, value.rank) and -value.rank <= axis < value.rank
    )


@canonical(tfl.concatenation, opaque=True)
def drop_concatenation_of_one(
    op: Operation, values: list[Value], fused_activation_function: str
) -> Replacement:
    is_copy = len(values) == 1 and fused_activation_function == "NONE"
    return if_same_type(op, values[0]) if is_copy else None


@canonical(tfl.pack, opaque=True)
def cancel_pack_of_unpack(op: Operation, values: list[Value], axis: int) -> Replacement:
    unpack = values[0].defined_by(tfl.unpack)
    if unpack is None or unpack.results != values:
        return None
    whole, other_axis = unpack.operands[0], unpack.attrs["axis"]
    rank = whole.rank or op.result.rank
    is_same_axis = axis % rank == other_axis % rank if rank else axis == other_axis
    return whole if is_same_axis and whole.element is op.result.element else None


@canonical(tfl.pack, opaque=True)
def pack_of_one_as_reshape(op: Operation, values: list[Value]) -> Replacement:
    shape = op.result.shape
    if len(values) > 1 or not is_static(shape):
        return None
    return in_place_of(op, tfl.reshape, values[0], shape)
