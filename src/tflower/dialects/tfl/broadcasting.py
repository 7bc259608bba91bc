"""How far the kernels of each release broadcast."""

from typing import NamedTuple

from tflower.dialects.tfl.dialect import broadcasts_above, type_name
from tflower.dialects.tfl.releases import NEWEST
from tflower.dialects.tfl.runtime import needs_release, reaches_before
from tflower.dialects.tfl.shape import broadcast_args, broadcast_to
from tflower.ir import Operation, is_static
from tflower.ir.sizes import compatible, show_shape


class Reach(NamedTuple):
    """The highest rank at which a kernel broadcasts: `older` before the release `raised_in`."""

    older: int
    current: int
    raised_in: str = NEWEST
    type_since: str = "1.5"

    @property
    def rank(self) -> int:
        return self.older if reaches_before(self.raised_in) else self.current


_NEVER = Reach(0, 0)
_BROADCAST_ARGS_SINCE = "2.6"

# By the element type of the result.
_ARITHMETIC = {
    (op, element): reach
    for op, elements, reach in (
        ("add", "f32 i32 qi8 qui8", Reach(4, 6, "2.13")),
        ("add", "i64", Reach(4, 6, "2.13", type_since="2.6")),
        ("add", "i16", Reach(4, 6, "2.13", type_since="2.13")),
        ("add", "f16", Reach(6, 6, type_since=NEWEST)),
        ("add", "qi16", _NEVER),
        ("sub", "f32 i32 i64 qui8 qi16", Reach(5, 6, "2.15")),
        ("sub", "qi8", Reach(4, 6, "2.15")),
        ("sub", "f16", Reach(6, 6, type_since=NEWEST)),
        ("mul", "f32 i32 qi8 qui8 qi16", Reach(4, 6, "2.15")),
        ("mul", "i64", Reach(4, 6, "2.15", type_since="2.6")),
        ("mul", "complex<f32>", Reach(4, 6, "2.15", type_since="2.11")),
        ("mul", "i16 ui32", Reach(4, 6, "2.15", type_since="2.13")),
        ("mul", "f16", Reach(6, 6, type_since=NEWEST)),
    )
    for element in elements.split()
}
_BY_RESULT_TYPE = {op for op, _ in _ARITHMETIC}
_OTHERS = {"div": Reach(5, 8), "maximum": Reach(5, 8), "minimum": Reach(5, 8), "atan2": _NEVER}
_USUAL = Reach(4, 8)
_SELECT_RANK_5_SINCE = "2.12"


def reach_of(op: Operation) -> Reach | None:
    """None if the kernel lacks the type of the result."""
    name = op.definition.short_name
    if name == "select_v2":
        is_early = reaches_before(_SELECT_RANK_5_SINCE)
        return Reach(4, 5, _SELECT_RANK_5_SINCE) if is_early else Reach(5, 8)
    if name not in _BY_RESULT_TYPE:
        return _OTHERS.get(name, _USUAL)
    result = type_name(op.result.element)
    if name == "add" and result == "qi16" and not op.attrs["pot_scale_int16"]:
        return _ARITHMETIC["add", "qi8"]
    narrows = type_name(op.operands[0].element) == "qi16" and result in ("qi8", "qui8")
    return _NEVER if name == "mul" and narrows else _ARITHMETIC.get((name, result))


def exceeds(op: Operation, rank: int) -> bool:
    """Whether `op` may have to broadcast above `rank`. At 0, it is known to."""
    shapes = [operand.shape for operand in op.operands]
    if not rank:
        return not all(compatible(shapes[0], shape) for shape in shapes)
    if max([len(shape or ()) for shape in shapes]) <= rank or _is_broadcast_already(op):
        return False
    # Of these three, equal dynamic shapes are not enough.
    is_dynamic = op.definition.short_name in _BY_RESULT_TYPE and not all(map(is_static, shapes))
    return is_dynamic or broadcasts_above(op, rank)


def broadcast_rejection(op: Operation) -> str | None:
    reach = reach_of(op)
    if reach is None:
        return f"does not give {op.result.element}"
    if reaches_before(reach.type_since):
        return needs_release(reach.type_since, f"to give {op.result.element}")
    if not exceeds(op, reach.rank):
        return None
    shapes = " and ".join(show_shape(operand.shape) for operand in op.operands)
    if not reach.rank:
        return f"does not broadcast {shapes} to give {op.result.element}"
    if reach.rank < reach.current and not exceeds(op, reach.current):
        return needs_release(reach.raised_in, f"to broadcast {shapes}, above rank {reach.rank}")
    return f"does not broadcast above rank {reach.rank}, as for {shapes}"


def _is_broadcast_already(op: Operation) -> bool:
    """Whether every operand is a `broadcast_to` of one `broadcast_args`."""
    expansions = [operand.defined_by(broadcast_to) for operand in op.operands]
    targets = {found and found.operands[1].defined_by(broadcast_args) for found in expansions}
    return len(targets) == 1 and None not in targets and not reaches_before(_BROADCAST_ARGS_SINCE)
