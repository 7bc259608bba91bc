"""What stands in the way of a conversion, from the error that ends it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tflower.errors import Diagnosed, Error
from tflower.ir import Module, UndeclaredOp
from tflower.ir.locations import AtNode, Fault
from tflower.naming import node_name
from tflower.rewrite.conversion import Unconverted

_UNSUPPORTED = "it is not supported"


class Obstacle(NamedTuple):
    """With no `op`, it is one of the whole model."""

    op: str | None
    nodes: Sequence[str]
    cause: str


def obstacles_in(error: Error, besides: Sequence[Fault] = ()) -> list[Obstacle]:
    """The first error ends a conversion, so it may hide the faults `besides`."""
    faults = _faults(error)
    named = {(fault.location.op_type, node_name(fault.location)) for fault in faults}
    others = [f for f in besides if (f.location.op_type, node_name(f.location)) not in named]
    general = [] if faults else [Obstacle(None, (), str(error))]
    return general + grouped([*faults, *([] if isinstance(error, Unconverted) else others)])


def grouped(faults: Iterable[Fault]) -> list[Obstacle]:
    groups: dict[tuple[str, str], dict[str, None]] = {}
    for location, problem in faults:
        groups.setdefault((location.op_type, problem or _UNSUPPORTED), {})[node_name(location)] = (
            None
        )
    return [Obstacle(op, tuple(nodes), cause) for (op, cause), nodes in sorted(groups.items())]


def unknown_ops(module: Module) -> list[Fault]:
    """Those of TensorFlow, which no back end has a form for."""
    return [
        Fault(op.location, op.definition.why)
        for op in module.body.walk()
        if isinstance(op.definition, UndeclaredOp) and op.definition.dialect.name == "tf"
    ]


def _faults(error: Error) -> Sequence[Fault]:
    if isinstance(error, Unconverted):
        return error.faults
    if isinstance(error, AtNode):
        return [error.fault]
    if isinstance(error, Diagnosed):
        return [diagnostic.fault for diagnostic in error.diagnostics if diagnostic.fault]
    return []
