"""Declaring one builder for the forms that an operation has in Keras 3 and in TensorFlow."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import keras_op, tf_function

_Builder = TypeVar("_Builder", bound=Callable[..., Any])


def op(symbols: str, /, **synonyms: str) -> Callable[[_Builder], _Builder]:
    """Decorates the builder of classes of Keras 3, like `Add`, and functions, like `math.add`.

    A `*` after a function adds its namesake in `compat.v1`. A parameter is filled from the call or
    else from the configuration, since releases of Keras move them between the two. `synonyms` maps
    other names to the builder's, or to "" if they do not bear on the result.
    """

    classes = [name for name in symbols.split() if name[0].isupper()]
    functions = [name.rstrip("*") for name in symbols.split() if name not in classes]
    functions += [f"compat.v1.{name[:-1]}" for name in symbols.split() if name.endswith("*")]

    def declare(build: _Builder) -> _Builder:
        _, *own = inspect.signature(build).parameters.values()
        names = [*(parameter.name for parameter in own), *synonyms]
        required = {parameter.name for parameter in own if parameter.default is parameter.empty}

        def bound(call: Call, **given: Any) -> Any:
            config = call.layer.config if call.layer.is_operation else {}
            given = {name: config[name] for name in names if name in config} | given
            for other, name in synonyms.items():
                # None stands for an alias that is not used, unless nothing else gives a value.
                is_needed = other in given and name in required and name not in given
                if ((value := given.pop(other, None)) is not None and name) or is_needed:
                    given[name] = value
            return build(call, **given)

        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [inspect.Parameter(name, kind) for name in ("call", *names)]
        bound.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        keras_op(" ".join(classes), ignores=" ".join(names))(bound)
        tf_function(" ".join(functions))(bound)
        return build

    return declare


def ops(wrap: Callable[[Any], Callable[..., Any]], table: dict[str, Any], **synonyms: str) -> None:
    """`wrap` makes a builder of each entry."""
    for symbols, entry in table.items():
        op(symbols, **synonyms)(wrap(entry))
