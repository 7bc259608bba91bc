"""`TFLiteConverter`: a model, and the attributes that say how to convert it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from tflower.errors import Error
from tflower.lite import sources, switches
from tflower.lite.specs import Closed, Optimize, TargetSpec

_File = str | os.PathLike[str]
_Shapes = Mapping[str, Sequence[int | None] | None]


class TFLiteConverter(Closed):
    """Like `tf.lite.TFLiteConverter`. Make one with a `from_` method, set attributes, and convert.

    Attributes:
        optimizations: `[Optimize.DEFAULT]` quantizes.
        representative_dataset: A function that yields samples, for integer quantization.
        target_spec: The ops and types that the file may have.
        inference_input_type: Of the float inputs: float32, int8, uint8 or int16, as a type of
            TensorFlow or numpy, or as a name.
        inference_output_type: Likewise, of the float outputs.
        allow_custom_ops: Write an op that cannot be converted as a custom op.
    """

    optimizations: Any
    representative_dataset: Any
    target_spec: TargetSpec
    inference_input_type: Any
    inference_output_type: Any
    allow_custom_ops: bool
    _source: sources.Source

    def __init__(self, funcs: Iterable[Any], trackable_obj: Any = None) -> None:
        """The same as `from_concrete_functions`."""
        self._start(sources.Functions(funcs, trackable_obj).save)

    def _start(self, source: sources.Source) -> Self:
        vars(self).update(
            switches.DEFAULTS,
            optimizations=set(),
            representative_dataset=None,
            target_spec=TargetSpec(),
            inference_input_type="float32",
            inference_output_type="float32",
            allow_custom_ops=False,
            _source=source,
        )
        return self

    @classmethod
    def _of(cls, source: sources.Source) -> Self:
        return cls.__new__(cls)._start(source)

    @classmethod
    def from_saved_model(
        cls,
        saved_model_dir: _File,
        signature_keys: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
    ) -> Self:
        """By default, all the signatures of the graph that is tagged `serve`."""
        keys, tags = _names(signature_keys) or None, _names(tags)
        return cls._of(sources.on_disk(Path(saved_model_dir), signature=keys, tags=tags))

    @classmethod
    def from_keras_model(cls, model: Any) -> Self:
        """A model of Keras 3 or 2, with the weights that it has when `convert` is called."""
        if isinstance(model, str | os.PathLike):
            raise Error("from_keras_model takes a model; for a file, use from_keras_model_file")
        return cls._of(partial(sources.save_keras, model))

    @classmethod
    def from_concrete_functions(cls, funcs: Iterable[Any], trackable_obj: Any = None) -> Self:
        """`trackable_obj` owns their variables. Without it, the one function is frozen."""
        return cls(funcs, trackable_obj)

    @classmethod
    def from_frozen_graph(
        cls,
        graph_def_file: _File,
        input_arrays: Iterable[str],
        output_arrays: Iterable[str],
        input_shapes: _Shapes | None = None,
    ) -> Self:
        """The part of a GraphDef between these tensors."""
        part = {"inputs": _names(input_arrays), "outputs": _names(output_arrays)}
        return cls._of(sources.on_disk(Path(graph_def_file), input_shapes, **part))

    @classmethod
    def from_keras_model_file(
        cls, model_file: _File, *, input_shapes: _Shapes | None = None
    ) -> Self:
        """A `.keras` or `.h5` file, which is read without Keras."""
        return cls._of(sources.on_disk(Path(model_file), input_shapes))

    def convert(self) -> bytes:
        """The `.tflite` file.

        Raises:
            Error: The model is refused, or an attribute asks for what tflower cannot do.
        """
        from tflower.lite.converting import convert_to_bytes  # It brings in the whole compiler.

        return convert_to_bytes(self._source, vars(self))

    # TensorFlow 1's older names.

    @property
    def post_training_quantize(self) -> bool:
        return Optimize.DEFAULT in self.optimizations

    @post_training_quantize.setter
    def post_training_quantize(self, is_wanted: bool) -> None:
        self.optimizations = [Optimize.DEFAULT] if is_wanted else []

    @property
    def target_ops(self) -> Any:
        return self.target_spec.supported_ops

    @target_ops.setter
    def target_ops(self, ops: Any) -> None:
        self.target_spec.supported_ops = ops


def _names(names: Iterable[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)
