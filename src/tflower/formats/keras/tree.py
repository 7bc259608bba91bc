"""A model as a tree of layers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tflower.errors import Unsupported, shortened
from tflower.formats.keras.kinds import Kind, Slot
from tflower.formats.keras.wiring import Wiring
from tflower.ir import Dense, InvalidOp, Location


@contextmanager
def blaming(location: Location) -> Iterator[None]:
    """A configuration is JSON of any shape, so Python's own errors mean that it is malformed."""
    try:
        yield
    except (InvalidOp, Unsupported) as problem:
        raise location.error(str(problem)) from None
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as problem:
        cause = f"{type(problem).__name__}: {shortened(str(problem))}"
        raise location.error(
            f"its configuration or its inputs do not fit it ({cause})"
        ) from problem


class Layer:
    def __init__(self, class_name: str, config: dict[str, Any], name: str, path: str) -> None:
        self.class_name, self.config, self.name = class_name, config, name
        self.key = class_name, name
        self.location = Location(path, class_name)
        self.identity = path
        """The same wherever a shared layer appears."""
        self.kind: Kind | None = None
        self.why_unknown = ""
        self.is_operation = False
        """One of `keras.ops`, which is in a model's graph but not among its layers."""
        self.built_for: Any = None
        self.wiring: Wiring | None = None
        self.sublayers: dict[str, Layer | list[Layer]] = {}
        self.functions: set[str] = set()
        """The sublayers that stand for its activations."""
        self.slots: list[Slot] = []
        self.weights: dict[str, Dense] = {}
        self.asset: Callable[[str], bytes | None] = lambda _: None

    def children(self) -> list[Layer]:
        held = self.sublayers.values()
        return [x for part in held for x in ([part] if isinstance(part, Layer) else part)]

    def walk(self) -> list[Layer]:
        return [self, *(inner for child in self.children() for inner in child.walk())]

    def has_weights(self) -> bool:
        """Its own, or those of a layer inside it."""
        return any(layer.slots for layer in self.walk())

    def is_wrapper(self) -> bool:
        held = (x for name, x in self.sublayers.items() if name not in self.functions)
        return any(isinstance(x, Layer) for x in held)

    def used(self) -> list[Layer]:
        """Without the layers that only compute a loss or a metric."""
        if self.wiring is None:
            return self.children()
        called = {step.layer for step in self.wiring.steps}
        return [child for child in self.children() if child.name in called]

    def become(self, original: Layer) -> None:
        """Take the weights and the state of the layer that this one repeats."""
        ours, theirs = self.walk(), original.walk()
        if [layer.slots for layer in ours] != [layer.slots for layer in theirs]:
            raise self.location.error("its weights are not in the file")
        for layer, source in zip(ours, theirs, strict=True):
            layer.weights, layer.asset = source.weights, source.asset
            layer.identity = source.identity
