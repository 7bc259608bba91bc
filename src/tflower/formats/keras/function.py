"""The graph that is being built: where ops go, and what Keras attaches to its tensors."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from tflower.dialects import tf
from tflower.errors import Error, Unsupported
from tflower.formats.keras.building import constant
from tflower.formats.tensorflow.nodes import MOST_NODES
from tflower.ir import ElementType, Location, Operation, Region, Value
from tflower.ir.graph import detached_ops


@dataclass
class Function:
    region: Region
    version: tuple[int, ...]
    backend: str
    is_standalone: bool
    has_fixed_batch: bool
    """As the model declares it, whatever shapes the user gives."""
    masks: dict[Value, Value] = field(default_factory=dict)
    elements: dict[Value, ElementType] = field(default_factory=dict)
    """The types that values have in Keras, which for an f32 value may be narrower."""
    is_detached: bool = False
    _op_count: int = 0

    def place(self, ops: Sequence[Operation | None], location: Location) -> None:
        """Put new ops, and those that they need, into the graph."""
        if self.is_detached:
            raise Unsupported("a recurrent cell cannot have state or loops of its own")
        for op in detached_ops(ops):
            self._settle(op, self.region, location)

    @contextmanager
    def detached(self) -> Iterator[None]:
        """Within this, what layers build is not put into the graph."""
        before, self.is_detached = self.is_detached, True
        yield
        self.is_detached = before

    def loop(
        self,
        count: Value,
        body: Callable[..., Sequence[Value]],
        initial: Sequence[Value],
        location: Location,
    ) -> list[Value]:
        """The last values of `initial`, after `count` turns of `body(turn, *values)`."""
        operands = [constant(np.int32(0)), *initial]
        self.place([value.op for value in (count, *operands)], location)
        test, turn = (Region(value.type for value in operands) for _ in range(2))
        for argument, value in zip(turn.arguments, operands, strict=True):
            argument.shape = value.shape
        with self.detached():
            following = body(*turn.arguments)
        self._fill(test, [tf.Less(test.arguments[0], count)], location)
        self._fill(turn, [turn.arguments[0] + 1, *following], location)
        loop = tf.WhileRegion.build(operands, {}, [test, turn])
        self.place([loop], location)
        return loop.results[1:]

    def _fill(self, region: Region, results: Sequence[Value], location: Location) -> None:
        """What does not depend on the region's arguments goes before the loop."""
        inside, end = set(region.arguments), tf.Yield.build(results, location=location)
        for op in detached_ops(value.op for value in results):
            is_inside = not inside.isdisjoint(op.operands)
            inside.update(op.results if is_inside else ())
            self._settle(op, region if is_inside else self.region, location)
        region.insert(end)

    def _settle(self, op: Operation, region: Region, location: Location) -> None:
        self._op_count += 1
        if self._op_count > MOST_NODES:
            raise Error(f"the model has over {MOST_NODES:,} nodes")
        op.location = location
        region.insert(op)
        op.definition.check_form(len(op.operands), op.attrs)
        for name, value in op.attrs.items():
            numbers = value if type(value) is tuple else (value,)
            if any(type(number) is int and not -(2**63) <= number < 2**63 for number in numbers):
                raise Unsupported(f"its {name} does not fit in 64 bits")
        if op.definition.semantics.verify:
            op.definition.semantics.verify(op)
