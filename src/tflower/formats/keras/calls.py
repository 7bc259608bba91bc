"""Calling a layer as Keras does: its casts, its masks, and what its builder may ask for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.errors import Unsupported, quote
from tflower.formats.keras.building import constant
from tflower.formats.keras.function import Function
from tflower.formats.keras.kinds import Kind
from tflower.formats.keras.nests import flatten, map_leaves
from tflower.formats.keras.serialization import element_named
from tflower.formats.keras.tree import Layer, blaming
from tflower.ir import UNKNOWN, Dense, ElementType, Operation, Size, Value
from tflower.ir.sizes import compatible, show_shape
from tflower.ir.types import F32, HALVES


def held_as(element: ElementType) -> ElementType:
    """Half precision is a way to train quickly, so we compute in f32, as the kernels do."""
    return F32 if element in HALVES else element


def source_of(x: Value) -> Value:
    """Without the identities that carry its mask and its type."""
    while op := x.defined_by(tf.Identity):
        x = op.operands[0]
    return x


class Call:
    """One call of a layer, as its builder sees it."""

    def __init__(self, function: Function, layer: Layer, training: bool = False) -> None:
        self.function, self.layer, self.training = function, layer, training
        self.version = function.version
        self.generation = function.version[0]
        self.policy = _policy_of(layer)
        """The type that its configuration names, which need not be a float."""
        self._declared = self.policy if self.policy and self.policy.is_float else None
        self.element = held_as(self._declared or F32)
        """The float type that the layer computes in."""
        self._masked: set[Value] = set()
        self._typed: set[Value] = set()

    def weight(self, name: str, *shape: Size | None) -> Value:
        """In the layer's type, if it is of floats. A size of None in `shape` is not checked."""
        value = tf.DIALECT.make_constant(self.stored(name, *shape))
        return self.floats(value) if value.element.is_float else value

    def stored(self, name: str, *shape: Size | None) -> Dense:
        if name not in self.layer.weights:
            raise Unsupported(f"it has no weight {quote(name)}")
        weight = self.layer.weights[name]
        wanted = tuple(UNKNOWN if size is None else size for size in shape)
        if shape and not compatible(weight.shape, wanted):
            problem = f"has the shape {list(weight.shape)}, but should have {show_shape(wanted)}"
            raise Unsupported(f"its weight {quote(name)} {problem}")
        return weight

    def floats(self, x: Value) -> Value:
        return cast_to(x, self.element)

    def element_of(self, x: Value) -> ElementType:
        """The type that `x` has in Keras."""
        return self.function.elements.get(x, x.element)

    def cast(self, x: Value, element: ElementType) -> Value:
        """A cast that the model asks for, which rounds even to half precision."""
        if element is not self.element_of(x):
            x = cast_to(cast_to(x, element), held_as(element))
        return self.with_element(x, element)

    def typed(self, x: Value, element: ElementType) -> Value:
        """A cast that Keras makes by itself, which does not round to half precision."""
        return self.with_element(cast_to(x, held_as(element)), element)

    def with_element(self, y: Value, element: ElementType) -> Value:
        """`y`, as a result that has this type in Keras."""
        y = tf.Identity(y)
        self.function.elements[y] = element
        self._typed.add(y)
        return y

    def mask_of(self, x: Any) -> Value | None:
        return self.function.masks.get(x) if isinstance(x, Value) else None

    def with_mask(self, y: Value, mask: Value | None) -> Value:
        """`y`, as a result with this mask or with none."""
        result = tf.Identity(y)
        if mask is not None:
            self.function.masks[result] = mask
        if y in self.function.elements:
            self.function.elements[result] = self.function.elements[y]
        if y in self._typed:
            self._typed.add(result)
        self._masked.add(result)
        return result

    def remove_mask(self, x: Value) -> None:
        """For all later layers too, even where it is the result of one that changed nothing."""
        masks, source = self.function.masks, source_of(x)
        if mask := masks.get(x):
            for twin in [y for y in masks if masks[y] is mask and source_of(y) is source]:
                del masks[twin]

    def sublayer(self, attribute: str) -> Layer:
        held = self.layer.sublayers.get(attribute)
        if not isinstance(held, Layer):
            raise Unsupported(f"it holds no single layer as {quote(attribute)}")
        return held

    def sublayers(self, attribute: str) -> list[Layer]:
        held = self.layer.sublayers.get(attribute)
        if not isinstance(held, list):
            raise Unsupported(f"it holds no list of layers as {quote(attribute)}")
        return held

    def apply(self, layer: Layer | str, /, *args: Any, **kwargs: Any) -> Any:
        """Call an inner layer, or the one that an attribute holds."""
        layer = self.sublayer(layer) if isinstance(layer, str) else layer
        with blaming(self.layer.location):
            self._place([args, kwargs])
        return apply(self.function, layer, args, kwargs, self.training)

    def run(self, op: Operation) -> Operation:
        """Put an op that has an effect into the graph now."""
        self.function.place([op], self.layer.location)
        return op

    def variable(self, name: str, initial: Dense) -> Value:
        """A handle to state that lasts from one call of the model to the next."""
        attrs = {"shared_name": f"{self.layer.identity}/{name}", "initial_value": initial}
        return self.run(tf.VarHandleOp.build([], attrs)).result

    def loop(
        self, count: Value, body: Callable[..., Sequence[Value]], initial: Sequence[Value]
    ) -> list[Value]:
        return self.function.loop(count, body, initial, self.layer.location)

    def _place(self, nest: Any) -> None:
        if not self.function.is_detached:
            values = _values(nest)
            values += [mask for value in values if (mask := self.mask_of(value))]
            self.function.place([value.op for value in values], self.layer.location)

    def _prepared(self, x: Any, kind: Kind) -> Any:
        if isinstance(x, np.ndarray):
            x = constant(x)
            x = self.typed(x, x.element) if x.element in HALVES else x
        if not (kind.autocast and isinstance(x, Value) and x.element.is_float):
            return x
        # Keras 3 casts floats even to a policy of integers.
        wanted = held_as(self.policy) if self.policy and self.generation == 3 else self.element
        return x if x.element is wanted else self.with_mask(cast_to(x, wanted), self.mask_of(x))

    def _arguments(self, kind: Kind, args: Sequence[Any], kwargs: Any) -> dict[str, Any]:
        if len(args) > len(kind.arguments):
            raise Unsupported(f"it is called with {len(args)} arguments")
        given = dict(zip(kind.arguments, args, strict=False)) | kwargs
        if (training := given.pop("training", None)) is not None:
            self.training = bool(training)
        if "training" in kind.arguments:
            given["training"] = self.training
        for name, value in list(given.items()):
            if name not in kind.arguments:
                if name not in ("name", "mask") and any(x is not None for x in flatten(value)):
                    raise Unsupported(f"its argument {quote(name)} is not supported")
                del given[name]
        arguments: dict[str, Any] = map_leaves(partial(self._prepared, kind=kind), given)
        return arguments

    def _build(self, kind: Kind, args: Sequence[Any], kwargs: Any) -> Any:
        is_of_integers = self.generation == 3 and self.policy and not self.policy.is_float
        if is_of_integers and self.layer.is_wrapper():
            raise Unsupported(f"a layer that holds another cannot have the type {self.policy}")
        arguments = self._arguments(kind, args, kwargs)
        first = arguments.get(kind.arguments[0]) if kind.arguments else None
        masks = map_leaves(self.mask_of, first)
        if kwargs.get("mask") is not None or ("mask" in kwargs and self.generation == 2):
            masks = arguments.get("mask", kwargs["mask"])
        elif "mask" in kind.arguments and not _values(arguments.get("mask")):
            # Keras 3 hands on no mask if another argument is a tensor too.
            is_alone = self.generation == 2 or sum(map(bool, map(_values, arguments.values()))) == 1
            arguments["mask"] = masks if is_alone and _values(masks) else None
        options = {name: self._option(name) for name in kind.options if name in self.layer.config}
        result = kind.build(self, **arguments, **options)
        passed = flatten(masks)[0] if masks and self.generation in kind.masking else None
        element = self._declared if not self.layer.is_operation and kind.autocast else None
        if element is None:
            floats = {self.element_of(x) for x in _values(arguments) if x.element.is_float}
            element = floats.pop() if len(floats) == 1 else self._declared
        result = map_leaves(partial(self._result, mask=passed, element=element), result)
        self._place(result)
        return result

    def _option(self, name: str) -> Any:
        if name in self.layer.functions:
            return partial(self.apply, name)
        return self.layer.config[name]

    def _result(self, y: Any, mask: Value | None, element: ElementType | None) -> Any:
        if not isinstance(y, Value):
            return y
        is_typed = y in self._typed
        if y not in self._masked:
            y = self.with_mask(y, mask)
        if element and y.element is F32 and not is_typed:
            self.function.elements[y] = element if element in HALVES else F32
        return y


def apply(
    function: Function, layer: Layer, args: Sequence[Any], kwargs: Any, training: bool = False
) -> Any:
    assert layer.kind
    with blaming(layer.location):
        return Call(function, layer, training)._build(layer.kind, args, kwargs)


def _values(nest: Any) -> list[Value]:
    return [leaf for leaf in flatten(nest) if isinstance(leaf, Value)]


def _policy_of(layer: Layer) -> ElementType | None:
    """The type that a layer computes in. Before 2.3, `dtype` could be its input's."""
    policy = None if layer.is_operation else layer.config.get("dtype")
    name = policy["config"]["name"] if isinstance(policy, dict) else policy
    if not name or name == "_infer":
        return None
    return element_named(name.removeprefix("mixed_"))
