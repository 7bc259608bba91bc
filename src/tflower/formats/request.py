"""What the user asks to take from a model."""

from collections.abc import Collection, Mapping, Sequence, Set
from typing import NamedTuple

from tflower.errors import Error, choices, quote, quote_all
from tflower.ir import TensorType

DEFAULT_SIGNATURE = "serving_default"
ONLY_FOR_TENSORFLOW = "--inputs and --outputs are for a GraphDef or a SavedModel"


class Request(NamedTuple):
    signature: str | tuple[str, ...] | None = None
    inputs: Sequence[str] | None = None
    outputs: Sequence[str] | None = None
    input_shapes: Mapping[str, Sequence[int | None]] = {}
    has_one_entry: bool = False
    """The output holds one signature, so without a choice the default one is taken."""
    allow_custom_ops: bool = False
    has_fixed_shapes: bool = False
    """The runtime cannot resize, so a dynamic batch is taken for 1."""
    tags: Set[str] | None = None
    """Those of the wanted graph of a SavedModel."""

    def chosen_keys(self, keys: Sequence[str]) -> Sequence[str]:
        """In the order of `keys`."""
        wanted = (self.signature,) if isinstance(self.signature, str) else self.signature or ()
        for key in wanted:
            if key not in keys:
                raise Error(f"there is no signature {quote(key)}{choices(key, keys, 'signatures')}")
        if self.has_one_entry and len(set(wanted)) > 1:
            raise Error(f"the output holds one signature; choose among {quote_all(wanted)}")
        if wanted:
            return [key for key in keys if key in wanted]
        if not self.has_one_entry or len(keys) < 2:
            return keys
        if DEFAULT_SIGNATURE not in keys:
            raise Error(f"choose one of its signatures with --signature: {quote_all(keys)}")
        return [DEFAULT_SIGNATURE]

    def check_shape_names(self, inputs: Collection[str]) -> None:
        for name in self.input_shapes:
            if name not in inputs:
                raise Error(f"there is no input {quote(name)}{choices(name, inputs, 'inputs')}")

    def input_type(self, name: str, declared: TensorType) -> TensorType:
        """The declared type, with the shape that was asked for."""
        if name not in self.input_shapes:
            if declared.shape is None:
                raise Error(
                    f"the rank of input {quote(name)} is not known; "
                    "give its shape with --input-shape NAME=SIZE,SIZE,..."
                )
            return self._fixed(name, declared, declared.shape)
        shape = tuple(None if size == -1 else size for size in self.input_shapes[name])
        # The graph may have its static sizes built in, so changing one could change its meaning.
        if declared.shape is not None and (
            len(shape) != len(declared.shape)
            or any(
                fixed not in (None, size) for fixed, size in zip(declared.shape, shape, strict=True)
            )
        ):
            raise Error(
                f"input {quote(name)} has the shape {_show(declared.shape)} in the model, "
                f"so it cannot be {_show(shape)}"
            )
        return self._fixed(name, declared, shape)

    def _fixed(self, name: str, declared: TensorType, shape: tuple[int | None, ...]) -> TensorType:
        if not self.has_fixed_shapes or None not in shape:
            return TensorType(declared.element, shape)
        if None in shape[1:] or name in self.input_shapes:
            raise Error(
                f"input {quote(name)} has the shape {_show(shape)}, but the target needs fixed "
                "sizes; give them with --input-shape NAME=SIZE,SIZE,..."
            )
        return TensorType(declared.element, (1, *shape[1:]))


def _show(shape: Sequence[int | None]) -> list[int]:
    return [-1 if size is None else size for size in shape]
