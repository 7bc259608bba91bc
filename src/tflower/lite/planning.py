"""From a converter's attributes to the arguments of `convert`. What cannot be honoured raises."""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Any, NoReturn, TypeVar

import numpy as np

from tflower.errors import Error, choices, quote, shortened
from tflower.lite import switches
from tflower.lite.specs import OpsSet, Optimize
from tflower.quantization.modes import IO_TYPES

_Member = TypeVar("_Member", bound=Enum)

INT16X8 = OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
_INTEGER_OPS = {INT16X8: "int16x8", OpsSet.TFLITE_BUILTINS_INT8: "int8"}
_OPS, _TYPES = "target_spec.supported_ops", "target_spec.supported_types"
_EDGES = ("inference_input_type", "inference_output_type")
_BIAS = "_experimental_full_integer_quantization_bias_type"
_BIAS_TYPES = {"int8": "int32", "int16x8": "int64"}
_QUANTIZING = "optimizations = [Optimize.DEFAULT]"
_NEEDS = {
    "int8": f"{_QUANTIZING} and a representative_dataset, with activations of 8 bits",
    "int16x8": f"OpsSet.{INT16X8} in {_OPS}",
}
_FIXED_IN_TARGET = {
    "experimental_select_user_tf_ops": switches.NO_FLEX,
    "_experimental_custom_op_registerers": "calibration runs only LiteRT's own kernels",
    "_experimental_supported_accumulation_type": "tflower writes no such metadata",
}


class Plan:
    """Making one checks all that does not depend on the model."""

    def __init__(self, attributes: Mapping[str, Any]) -> None:
        self._attributes = attributes
        spec = attributes["target_spec"]  # Like each value here, it may be TensorFlow's own.
        if not hasattr(spec, "supported_ops"):
            raise Error(f"target_spec must be a TargetSpec, not {type(spec).__name__}")
        _check_fixed(attributes, spec)
        optimizations = _members(Optimize, attributes["optimizations"], "optimizations")
        if Optimize.EXPERIMENTAL_SPARSITY in optimizations:
            refuse("Optimize.EXPERIMENTAL_SPARSITY", switches.NO_SPARSITY)
        dataset = attributes["representative_dataset"]
        self._samples = getattr(dataset, "input_gen", dataset)
        self._ops = checked_ops(spec.supported_ops, _OPS)
        self._types = {_type_name(each, _TYPES) for each in _listed(spec.supported_types)}
        if strays := self._types - {"float32", "float16", "int8"}:
            refuse(f"{min(strays)} in {_TYPES}", "weights are stored as float32, float16 or int8")
        self._edges = [_type_name(attributes[name] or "float32", name) for name in _EDGES]
        self._target = _target(spec.experimental_supported_backends)
        self._mode, self._needs_ranges = self._asked_mode(bool(optimizations))

    @property
    def permits_flex(self) -> bool:
        return OpsSet.SELECT_TF_OPS in self._ops

    def _asked_mode(self, optimizes: bool) -> tuple[str | None, str | None]:
        """The mode if there are ranges, and the setting that cannot do without them."""
        wanting = [f"OpsSet.{op} in {_OPS}" for op in _INTEGER_OPS if op in self._ops]
        wanting += [f"{_TYPES} = [int8]"] * (self._types == {"int8"})
        if not optimizes:
            wanting += [f"float16 in {_TYPES}"] * ("float16" in self._types)
            wanting += ["representative_dataset"] * (self._samples is not None)
            if wanting:
                raise Error(f"{wanting[0]} has no effect without {_QUANTIZING}")
            return None, None
        if not self._types or "int8" in self._types:
            return integer_mode(self._ops) or "int8", next(iter(wanting), None)
        if wanting or ("float16" not in self._types and self._samples is not None):
            asking = wanting[0] if wanting else "representative_dataset"
            raise Error(f"{asking} is for integers, which {_TYPES} leaves out")
        return "float16" if "float16" in self._types else None, None

    def arguments(self, has_trained_ranges: Callable[[], bool]) -> dict[str, Any]:
        mode = self._mode
        if mode in _BIAS_TYPES and self._samples is None and not has_trained_ranges():
            if self._needs_ranges:
                raise Error(f"{self._needs_ranges} needs a representative_dataset")
            mode = "dynamic"
        self._check_with(mode)
        arguments = {"target": self._target, "quantize": mode, "calibration": self._samples}
        if mode in _BIAS_TYPES:
            arguments["integer_only"] = not permits_floats(self._ops) or self._types == {"int8"}
            arguments["io_type"] = self._edges
        return arguments

    def _check_with(self, mode: str | None) -> None:
        for name, edge in zip(_EDGES, self._edges, strict=True):
            if edge not in IO_TYPES:
                raise Error(f"{name} cannot be {edge}{choices(edge, IO_TYPES, 'types')}")
            if edge != "float32" and mode not in IO_TYPES[edge]:
                raise Error(f"{name} = {edge} needs {_NEEDS[IO_TYPES[edge][0]]}")
        for name in switches.PER_TENSOR:
            if self._attributes[name] and mode not in (None, "float16"):
                refuse(f"{name} = True", "integer weights get a scale for each channel")
        if self._attributes[_BIAS] is not None:
            bias = _type_name(self._attributes[_BIAS], _BIAS)
            if bias != _BIAS_TYPES.get(mode or ""):
                reason = "a bias is int32 beside activations of 8 bits, and int64 beside 16"
                refuse(f"{_BIAS} = {bias}", reason)


def refuse(setting: str, reason: str) -> NoReturn:
    raise Error(f"{setting} cannot be honoured: {reason}")


def checked_ops(given: Any, name: str) -> set[OpsSet]:
    """They are permissions, so builtins alone honour a set that permits more."""
    ops = _members(OpsSet, given, name)
    if OpsSet.EXPERIMENTAL_STABLEHLO_OPS in ops:
        reason = "tflower writes StableHLO to a .mlir file, and never inside a .tflite"
        refuse(f"EXPERIMENTAL_STABLEHLO_OPS in {name}", reason)
    if ops <= {OpsSet.SELECT_TF_OPS}:
        refuse(f"{name} without TFLITE_BUILTINS", switches.NO_FLEX)
    return ops


def integer_mode(ops: set[OpsSet]) -> str | None:
    return next((mode for op, mode in _INTEGER_OPS.items() if op in ops), None)


def permits_floats(ops: set[OpsSet]) -> bool:
    return not ops <= _INTEGER_OPS.keys()


def _check_fixed(attributes: Mapping[str, Any], spec: Any) -> None:
    for name, (usual, reason) in switches.FIXED.items():
        if (attributes[name] or None) != (usual or None):
            refuse(f"{name} = {shortened(repr(attributes[name]))}", reason)
    if (kind := _type_name(attributes["inference_type"], "inference_type")) != "float32":
        refuse(f"inference_type = {kind}", switches.NO_GIVEN_RANGES)
    for name, reason in _FIXED_IN_TARGET.items():
        if getattr(spec, name, None):
            refuse(f"target_spec.{name}", reason)


def _target(backends: Any) -> str | None:
    names = {str(backend).upper() for backend in _listed(backends)}
    for stray in sorted(names - {"CPU", "GPU"}):
        setting = f"{quote(stray)} in target_spec.experimental_supported_backends"
        refuse(setting, "tflower knows 'CPU' and 'GPU'")
    return "gpu" if "GPU" in names else None


def _listed(given: Any) -> list[Any]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if is_several else [] if given is None else [given]


def _members(kind: type[_Member], given: Any, name: str) -> set[_Member]:
    words = [str(getattr(each, "name", each)).strip().upper() for each in _listed(given)]
    for word in words:
        if word not in kind.__members__:
            known = choices(word, kind.__members__, "choices")
            raise Error(f"{name} cannot hold {quote(word)}{known}")
    return {kind[word] for word in words}


def _type_name(given: Any, name: str) -> str:
    """Of a type of TensorFlow or numpy, or of a word."""
    if isinstance(given, type) and issubclass(given, np.generic):
        given = np.dtype(given)
    word = getattr(given, "name", given)
    if not isinstance(word, str):
        raise Error(f"{name} takes a type, such as tf.int8, not {shortened(repr(given))}")
    return word.lower()
