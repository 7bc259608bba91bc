"""Finding the lists that are only stacked, which TensorFlow refuses if their items differ."""

from collections.abc import Iterator

from tflower.dialects import tf
from tflower.ir import Operation, Value
from tflower.ir.types import VARIANT

_WRITES = (tf.TensorListSetItem, tf.TensorListPushBack)
_UNEVEN_READS = (tf.TensorListConcatV2, tf.TensorListGetItem, tf.TensorListPopBack)


def writes_of_one_shape(function: Operation) -> set[Operation]:
    ops = function.walk()
    sources: dict[Value, list[Value]] = {}
    for op in ops:
        for earlier, later in _passed_on(op):
            if later.element is VARIANT:
                sources.setdefault(later, []).append(earlier)
    todo = [op.operands[0] for op in ops if _takes_uneven_items(op)]
    uneven = set(todo)
    while todo:
        found = set(sources.get(todo.pop(), ())) - uneven
        uneven |= found
        todo += found
    return {op for op in ops if op.definition in _WRITES and op.result not in uneven}


def _takes_uneven_items(op: Operation) -> bool:
    if op.definition is tf.TensorListGather:  # With a range, it is how TF1 stacks.
        indices = op.operands[1]
        return indices.constant is None and not indices.defined_by(tf.Range)
    return op.definition in _UNEVEN_READS


def _passed_on(op: Operation) -> Iterator[tuple[Value, Value]]:
    if op.definition is tf.WhileRegion:
        condition, body = op.regions
        for earlier in (op.operands, body.yielded):
            for later in (condition.arguments, body.arguments, op.results):
                yield from zip(earlier, later, strict=True)
    elif op.regions:
        for region in op.regions:
            yield from zip(region.yielded, op.results, strict=False)
    else:
        yield from zip(op.operands[:1], op.results[:1], strict=False)
