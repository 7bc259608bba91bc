"""Declaring a kind of layer: its builder, its weights, and the layers inside it."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tflower.errors import quote

Config: TypeAlias = Mapping[str, Any]
_Builder = TypeVar("_Builder", bound=Callable[..., Any])

BOTH = (2, 3)
"""The generations of Keras."""

# These bear only on training, on speed or on the model's inputs, or the driver reads them.
_NEUTRAL = frozenset(
    "name trainable dtype autocast batch_input_shape input_shape seed dropout recurrent_dropout "
    "momentum lora_rank lora_alpha quantization_config".split()
)
_NEUTRAL_ENDINGS = ("_initializer", "_regularizer", "_constraint")


class Slot(NamedTuple):
    """A weight. `name` is a path if Keras keeps it in an inner object, as in `cell/kernel`."""

    name: str
    is_trained: bool

    @property
    def is_borrowed(self) -> bool:
        return self.name.startswith("&")


@dataclass(frozen=True)
class Kind:
    """`build` takes a `Call`, the layer's call arguments, and as keyword-only parameters its
    configuration. An option that ends in `activation` arrives as a function of a value."""

    build: Callable[..., Any]
    weights: str | Callable[[Config], str] = ""
    """Their names, in the order in which Keras makes them. `bias:use_bias` exists unless that
    option is false, and those after a `|` are not trained. `&kernel` is an inner layer's, which a
    `.keras` file stores a second time."""
    sublayers: Callable[[Config], Mapping[str, Any]] | None = None
    """By attribute, the serialised layer, or a list of them, that it holds."""
    masking: Collection[int] = ()
    """The generations in which the first input's mask passes to outputs that are given none."""
    autocast: bool = True
    """Whether float inputs are cast to the layer's type."""
    ignores: str = ""
    """Options that do not bear on inference, or `*` for all that `build` does not take."""
    requires: str = ""
    """Options that `build` does not take, but that tell it from a user's layer of this name."""
    since: tuple[int, ...] = ()
    """In a file from an older Keras, this name is that of a user's own code."""
    is_described: bool = False
    """It comes from a plugin, so its options arrive as they are saved."""
    stored_as: str = ""
    """Its Python class, if a `.keras` file's configuration gives it another name."""
    state_sizes: Callable[[Config], Sequence[Any]] | None = None
    """For a recurrent cell, each state's width, or its shape without the batch."""

    def slots(self, config: Config) -> Iterator[Slot]:
        listed = self.weights if isinstance(self.weights, str) else self.weights(config)
        for place, part in enumerate(listed.split("|")):
            for name, _, option in (weight.partition(":") for weight in part.split()):
                if config.get(option, True):
                    yield Slot(name, place == 0)

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.build).parameters.values())[1:]

    @cached_property
    def arguments(self) -> list[str]:
        return [p.name for p in self._parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    @cached_property
    def options(self) -> dict[str, bool]:
        """Whether each is required."""
        return {p.name: p.default is p.empty for p in self._parameters if p.kind is p.KEYWORD_ONLY}

    def misfit(self, config: Config) -> str:
        """Why such a configuration is not of this kind: a user's layer may have the same name."""
        options = self.options | dict.fromkeys(self.requires.split(), True)
        for name, is_required in options.items():
            if is_required and name not in config:
                return f"it lacks the option {quote(name)}"
        known = _NEUTRAL.union(options, self.ignores.split())
        for name, value in config.items():
            is_off = value is None or value is False
            if not (is_off or name in known or "*" in known or name.endswith(_NEUTRAL_ENDINGS)):
                return f"its option {quote(name)} is not supported"
        return ""


class Description(NamedTuple):
    """What a plugin says of the layers of one class whose names match a pattern."""

    class_name: str
    pattern: str
    kind: Kind


KINDS: dict[str, Kind] = {}
"""By class, or as `activation.relu`, `keras.ops.Add` or `tf.math.add`."""


def layer(names: str, prefix: str = "", **properties: Any) -> Callable[[_Builder], _Builder]:
    """Decorates the builder of the classes that `names` lists. The properties are `Kind`'s."""

    def declare(build: _Builder) -> _Builder:
        kind = Kind(build, **properties)
        for name in names.split():
            assert prefix + name not in KINDS, name
            KINDS[prefix + name] = kind
        return build

    return declare


def with_options_of(source: Callable[..., Any], build: Any) -> Any:
    """`build`, declared to take as its `**options` the keyword-only parameters of `source`."""
    *arguments, _ = inspect.signature(build).parameters.values()
    _, *options = inspect.signature(source).parameters.values()
    build.__signature__ = inspect.Signature([*arguments, *options])
    return build


def activation(names: str, **properties: Any) -> Callable[[_Builder], _Builder]:
    return layer(names, "activation.", autocast=False, **properties)


def keras_op(names: str, **properties: Any) -> Callable[[_Builder], _Builder]:
    """For the classes of Keras 3 that stand for calls of `keras.ops`."""
    return layer(names, "keras.ops.", autocast=False, **properties)


def tf_function(names: str) -> Callable[[_Builder], _Builder]:
    """For what a `TFOpLambda` calls, as in `math.add`."""
    return layer(names, "tf.", autocast=False, ignores="*")
