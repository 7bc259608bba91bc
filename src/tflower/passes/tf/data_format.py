"""Choosing the `data_format` of each op, and changing it between transposes."""

from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.devices import gpus_in, may_run_on_gpu
from tflower.dialects.tf.layout import BETWEEN, LayoutSensitiveOp, attributes_in
from tflower.dialects.tf.permutations import inverse, permuted
from tflower.ir import Module, Operand, Operation, Value, dense
from tflower.ir.types import I32, I64, ElementType
from tflower.passes.tf.editing import permuted_twin, replace, reporting_at, transposed

_DEVICES = "tf.devices"


def vector_in(data_format: str, op: Operation, vector: Value) -> Operand:
    """An operand of `op` that has an entry for each axis, in the order of another format."""
    old = op.attrs["data_format"]
    if (entries := vector.ints()) is not None:
        return dense(permuted(entries, BETWEEN[old, data_format]), vector.element)
    return tf.DataFormatVecPermute(vector, src_format=old, dst_format=data_format)


def in_format(data_format: str, op: Operation, perm: ElementType = I32) -> list[Value] | None:
    """`op`'s results from a like op in another format, between transposes by `perm` tensors."""
    definition = op.definition
    assert isinstance(definition, LayoutSensitiveOp)
    layout, order = definition.layout, BETWEEN.get((op.attrs["data_format"], data_format))
    images = definition.places(layout.images)
    if order is None or (layout.any_rank and op.operands[images[0]].rank != len(order)):
        return None
    operands: list[Operand] = list(op.operands)
    for place in images:
        operands[place] = transposed(op.operands[place], order, perm)
    for place in definition.places(layout.vectors):
        operands[place] = vector_in(data_format, op, op.operands[place])
    orders = [order if place in layout.results else None for place in range(len(op.results))]
    twin = permuted_twin(op, operands, attributes_in(data_format, op), orders)
    return [
        transposed(result, inverse(order), perm) if place in layout.results else result
        for place, result in enumerate(twin.results)
    ]


def assign_formats(module: Module, forced: str) -> None:
    for op in module.body.walk():
        if isinstance(op.definition, LayoutSensitiveOp):
            wanted = forced or _fastest(op, op.definition, _devices_for(op, module))
            with reporting_at(op):
                if wanted and (results := in_format(wanted, op, I64)):
                    replace(op, results)


def _fastest(op: Operation, definition: LayoutSensitiveOp, devices: Any) -> str | None:
    gpus = gpus_in(devices)
    return (
        definition.layout.fastest(op, gpus) if gpus.are_available and may_run_on_gpu(op) else None
    )


def _devices_for(op: Operation, module: Module) -> Any:
    """Those of the nearest module that lists any."""
    while op.parent and op.parent.owner:
        op = op.parent.owner
        if _DEVICES in op.extra:
            return op.extra[_DEVICES]
    return module.attrs.get(_DEVICES, ())
