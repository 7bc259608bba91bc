"""The values that a converter's attributes take."""

import enum
from collections.abc import Callable, Iterable
from typing import Any

from tflower.errors import Error, quote, suggestion


class _Word(enum.Enum):
    def __str__(self) -> str:
        return self.name


class Optimize(_Word):
    """For `optimizations`. The first three all mean to quantize, and the last is refused."""

    DEFAULT = "DEFAULT"
    OPTIMIZE_FOR_SIZE = "OPTIMIZE_FOR_SIZE"
    OPTIMIZE_FOR_LATENCY = "OPTIMIZE_FOR_LATENCY"
    EXPERIMENTAL_SPARSITY = "EXPERIMENTAL_SPARSITY"


class OpsSet(_Word):
    """For `target_spec.supported_ops`: the kinds of op that the file may have."""

    TFLITE_BUILTINS = "TFLITE_BUILTINS"
    SELECT_TF_OPS = "SELECT_TF_OPS"
    TFLITE_BUILTINS_INT8 = "TFLITE_BUILTINS_INT8"
    EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8 = (
        "EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8"
    )
    EXPERIMENTAL_STABLEHLO_OPS = "EXPERIMENTAL_STABLEHLO_OPS"


class Closed:
    """It takes no attributes but those that it starts with, so a misspelt one is not ignored."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self) and not isinstance(getattr(type(self), name, None), property):
            advice = suggestion(name, vars(self))
            raise Error(f"{type(self).__name__} has no option {quote(name)}{advice}")
        super().__setattr__(name, value)


class RepresentativeDataset:
    """`input_gen` is a function that yields samples of the model's inputs."""

    def __init__(self, input_gen: Callable[[], Iterable[Any]]) -> None:
        self.input_gen = input_gen


class TargetSpec(Closed):
    """What the device can run."""

    supported_ops: Any
    supported_types: Any
    experimental_select_user_tf_ops: Any
    experimental_supported_backends: Any

    def __init__(
        self,
        supported_ops: Iterable[OpsSet] | None = None,
        supported_types: Iterable[Any] | None = None,
        experimental_select_user_tf_ops: Iterable[str] | None = None,
        experimental_supported_backends: Iterable[str] | None = None,
    ) -> None:
        vars(self).update(
            supported_ops={OpsSet.TFLITE_BUILTINS} if supported_ops is None else supported_ops,
            supported_types=supported_types or set(),
            experimental_select_user_tf_ops=experimental_select_user_tf_ops or set(),
            experimental_supported_backends=experimental_supported_backends,
            _experimental_custom_op_registerers=[],
            _experimental_supported_accumulation_type=None,
        )
