"""Computing only the positions that are used.

A classifier reads one token of its last layer, and a strided pointwise convolution one pixel in
four. The ops before them that treat each position on its own need compute no others.
"""

from typing import NamedTuple, TypeAlias

from tflower.dialects import tfl
from tflower.dialects.tf.sizes import constant_target
from tflower.ir import Module, Operation, Shape, Value, dense, is_static
from tflower.ir.declarations import mutable_values
from tflower.ir.graph import insert_before
from tflower.ir.types import F32, I32
from tflower.kernels.slicing import MASKS, slice_steps
from tflower.passes.tfl.positions import is_pointwise, works_on_rows
from tflower.passes.tfl.sizes import COST_OF_A_PASS, supposed_count
from tflower.passes.tfl.target import LITERT

_LEAST_SAVING = 1 << 14
"""Multiplications that pay for the slices which it takes to save them."""
_CONVOLUTIONS = (tfl.conv_2d, tfl.depthwise_conv_2d)
_HEIGHT, _WIDTH = -3, -2
_LONGEST_STRIDE = 64


class _Span(NamedTuple):
    axis: int
    """Counted from the end, as broadcasting does. It is never the last."""
    start: int
    """Negative only in an axis of dynamic size."""
    length: int
    step: int = 1


_Cut: TypeAlias = tuple[_Span, ...]


def narrow(module: Module) -> bool:
    """Returns whether anything changed."""
    ops = module.body.walk()
    roots = {op: cut for op in ops if (cut := _cut_made_by(op))}
    if not roots or mutable_values(ops):
        return False
    cuts = _cuts_asked_of(ops, roots)
    narrowed: dict[Value, Value] = {}
    replaced = []
    for op in ops:
        follows = any(x in narrowed for x in op.operands)
        if op in cuts and (follows or _saving(op, cuts[op][0]) >= _LEAST_SAVING):
            narrowed[op.result] = result = _narrowed(op, *cuts[op], narrowed)
            insert_before(op, [result])
        elif follows:
            result = _without_cut(op, narrowed[op.operands[0]])
            insert_before(op, [result])
            op.result.replace_uses(result)
        else:
            continue
        replaced.append(op)
    for op in reversed(replaced):
        op.erase()
    return bool(replaced)


def _cut_made_by(op: Operation) -> _Cut:
    if op.definition is tfl.strided_slice:
        cut = _cut_of_slice(op)
    elif is_pointwise(op) and is_static(sizes := (op.operands[0].shape or ())[1:3]) and sizes:
        steps = op.attrs["stride_h"], op.attrs["stride_w"]
        axes = zip((_HEIGHT, _WIDTH), sizes, steps, strict=True)
        cut = tuple(_Span(axis, 0, -(-n // step), step) for axis, n, step in axes if n > 1 < step)
    else:
        return ()
    return cut if cut and op.result.element is F32 and LITERT.accepts(op) else ()


def _cut_of_slice(op: Operation) -> _Cut:
    """Empty if the slice is not one that can be moved."""
    shape, (starts, stops, paces) = op.operands[0].shape, (x.ints() for x in op.operands[1:])
    if not (shape and starts and stops and paces) or op.attrs["offset"] or min(paces) < 1:
        return ()
    spans = []
    steps = slice_steps(len(shape), len(starts), **{name: op.attrs[name] for name in MASKS})
    if any(step.new_axis for step in steps):
        return ()
    for axis, step in enumerate(steps, -len(shape)):
        if (i := step.position) is None:
            continue
        size = shape[axis]
        start, stop = None if step.from_start else starts[i], None if step.to_end else stops[i]
        if step.shrink and step.from_start and starts[i]:
            return ()  # LiteRT reads the first, and TensorFlow the one that is named.
        if step.shrink:
            span = _Span(axis, starts[i] % size if isinstance(size, int) else starts[i], 1)
        elif isinstance(size, int):
            places = range(size)[start : stop : paces[i]]
            span = _Span(axis, places.start, len(places), places.step)
        elif (start or 0, stop, paces[i]) == (0, None, 1):
            continue
        else:
            return ()  # It may be empty, which some kernels cannot take.
        if span.length != size:
            spans.append(span)
    return () if any(span.axis == -1 or not span.length for span in spans) else tuple(spans)


def _cuts_asked_of(
    ops: list[Operation], roots: dict[Operation, _Cut]
) -> dict[Operation, tuple[_Cut, list[_Cut]]]:
    """The ops whose users all want one part of the result, with that cut and their operands'."""
    asked: dict[Value, dict[Operation, _Cut]] = {}
    cuts = {}
    for op in reversed(ops):
        wanted = asked.get(op.result, {}) if len(op.results) == 1 else {}
        if op in roots:
            passed: list[_Cut] | None = [roots[op]]
        elif wanted and len(wanted) == len(op.result.users) and len({*wanted.values()}) == 1:
            cut = next(iter(wanted.values()))
            if (passed := _cuts_of_operands(op, cut)) is not None:
                cuts[op] = cut, passed
        else:
            continue
        for operand, part in zip(op.operands, passed or (), strict=False):
            # A slice in a branch or a loop may be valid only there.
            if part and operand.op and operand.op.parent is op.parent:
                asked.setdefault(operand, {})[op] = part
    return cuts


def _cuts_of_operands(op: Operation, cut: _Cut) -> list[_Cut] | None:
    """For the first few; any others are needed whole. None if the op cannot compute a part."""
    shape = op.result.shape
    if shape is None or op.result.element is not F32 or op.definition.dialect is not tfl.DIALECT:
        return None
    if op.definition.is_stateful or not LITERT.accepts(op):
        return None
    if works_on_rows(op):
        return [cut]
    if op.definition in _CONVOLUTIONS:
        return [()] if _can_stride(op, cut) else None
    if not op.definition.semantics.elementwise:
        return None
    cuts = []
    for operand in op.operands:
        if operand.shape is None or operand.element is not F32:
            return None
        sizes = (1,) * len(shape) + operand.shape
        cuts.append(tuple(span for span in cut if sizes[span.axis] != 1))
        if any(sizes[span.axis] != shape[span.axis] for span in cuts[-1]):
            return None
    return cuts


def _can_stride(conv: Operation, cut: _Cut) -> bool:
    shape, x, weights = conv.result.shape or (), *conv.operands[:2]
    return (
        conv.attrs["stride_h"] == conv.attrs["stride_w"] == 1
        and weights.constant is not None
        and is_static((x.shape or ())[1:3])
        and all(
            span.axis in (_HEIGHT, _WIDTH)
            and span.start == 0
            and span.step <= _LONGEST_STRIDE
            and span.length == (shape[span.axis] + span.step - 1) // span.step
            for span in cut
        )
    )


def _cut_shape(shape: Shape | None, cut: _Cut) -> Shape:
    sizes = list(shape or ())
    for span in cut:
        sizes[span.axis] = span.length
    return tuple(sizes)


def _saving(op: Operation, cut: _Cut) -> int:
    """In multiplications by weights, less the cost of copying the part of the input."""
    if op.definition not in (tfl.fully_connected, *_CONVOLUTIONS):
        return 0
    before = supposed_count((op.result.shape or ())[:-1])
    after = supposed_count(_cut_shape(op.result.shape, cut)[:-1])
    copied = after * supposed_count((op.operands[0].shape or ())[-1:])
    return (before - after) * supposed_count(op.operands[1].shape) - copied * COST_OF_A_PASS


def _is_last(x: Value, axis: int, place: int, step: int) -> bool:
    size = (x.shape or ())[axis]
    return step > 1 and isinstance(size, int) and place + step >= size


def _sliced(x: Value, cut: _Cut) -> Value:
    rank = x.rank or 0
    starts, stops, steps, whole = [0] * rank, [0] * rank, [1] * rank, set(range(rank))
    for axis, start, length, step in cut:
        starts[axis], stops[axis], steps[axis] = start, start + (length - 1) * step + 1, step
        if stops[axis] and not _is_last(x, axis, stops[axis] - 1, step):
            whole.remove(rank + axis)
    part = tfl.strided_slice(x, starts, stops, steps, end_mask=sum(1 << axis for axis in whole))
    part.refine(_cut_shape(x.shape, cut))
    return part


def _narrowed(op: Operation, cut: _Cut, parts: list[_Cut], narrowed: dict[Value, Value]) -> Value:
    if op.definition in _CONVOLUTIONS and op.operands[0] not in narrowed and _can_stride(op, cut):
        result = _strided(op, cut)
    else:
        pairs = zip(op.operands, parts, strict=False)
        operands = [narrowed.get(x) or (_sliced(x, part) if part else x) for x, part in pairs]
        result = op.rebuild(*operands, *op.operands[len(parts) :])
    result.refine(_cut_shape(op.result.shape, cut))
    return result


def _strided(conv: Operation, cut: _Cut) -> Value:
    """With a stride, SAME may choose another border than the one that the window had."""
    x, weights, bias = conv.operands
    steps = {span.axis: span.step for span in cut}
    strides = {"stride_h": steps.get(_HEIGHT, 1), "stride_w": steps.get(_WIDTH, 1)}
    sizes, taps = (x.shape or ())[1:3], (weights.shape or ())[1:3]
    assert is_static(sizes) and is_static(taps)
    window = tfl.window_of(**conv.attrs)
    had = window.borders(sizes, taps)
    has = window._replace(strides=tuple(strides.values())).borders(sizes, taps)
    if [before for before, _ in had] == [before for before, _ in has]:
        return conv.rebuild(x, weights, bias, **strides)
    padded = tfl.pad(x, [(0, 0), *had, (0, 0)])
    return conv.rebuild(padded, weights, bias, padding="VALID", **strides)


def _without_cut(root: Operation, part: Value) -> Value:
    """What a root gives, now that its operand is only the part that it takes."""
    if root.definition is not tfl.strided_slice:
        result = root.rebuild(part, *root.operands[1:], stride_h=1, stride_w=1)
    elif part.rank == root.result.rank:
        return part
    elif (target := constant_target(root.result.shape)) is not None:
        result = tfl.reshape(part, tfl.DIALECT.make_constant(dense(target, I32)))
    else:
        masks = {name: root.attrs[name] for name in MASKS}
        steps = slice_steps(part.rank or 0, len(root.operands[1].ints() or ()), **masks)
        dropped = tuple(axis for axis, step in enumerate(steps) if step.shrink)
        result = tfl.squeeze(part, squeeze_dims=dropped)
    result.refine(root.result.shape)
    return result
