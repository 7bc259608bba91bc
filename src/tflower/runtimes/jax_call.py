"""How a user of jax calls a model. Call `require_jax` before importing this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import jax
import numpy as np

from tflower.errors import Error, quote, quote_all, suggestion
from tflower.formats.upstream import to_upstream, upstream_context
from tflower.ir import Array, Module, TensorType
from tflower.runtimes import inputs
from tflower.runtimes.entry import Entry, entry_of
from tflower.runtimes.jax_program import Program


class Outputs(tuple[Any, ...]):
    """A tuple that the names of its items index too."""

    _names: tuple[str, ...]

    def __new__(cls, names: Iterable[str], arrays: Iterable[Any]) -> Self:
        outputs = super().__new__(cls, arrays)
        outputs._names = tuple(names)
        return outputs

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self._names, tuple(self)

    def keys(self) -> tuple[str, ...]:
        return self._names

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, str):
            return super().__getitem__(index)
        if (name := inputs.matching_name(index, self._names)) is None:
            raise KeyError(f"no output {quote(index)}; the outputs are {quote_all(self._names)}")
        return self[self._names.index(name)]

    def __repr__(self) -> str:
        return f"Outputs({dict(self)})"


jax.tree_util.register_pytree_node(Outputs, lambda self: (tuple(self), self.keys()), Outputs)


def function_of(module: Module) -> Callable[..., Any]:
    entry = entry_of(module)
    with upstream_context():
        program = Program(to_upstream(module))

    def model(*by_position: Any, **by_name: Any) -> Any:
        given = _bind(entry, by_position, by_name)
        results = program(*(_fitted(n, tensor, given[n]) for n, tensor in entry.inputs.items()))
        return results[0] if len(results) == 1 else Outputs(entry.outputs, results)

    return model


def _bind(entry: Entry, by_position: Sequence[Any], by_name: Mapping[str, Any]) -> dict[str, Any]:
    def refusal(problem: str, advice: str = "") -> Error:
        return Error(f"{problem}; the inputs are {quote_all(entry.inputs)}{advice}")

    if len(by_position) > len(entry.inputs):
        raise refusal(f"{len(by_position)} arguments are too many")
    given = dict(zip(entry.inputs, by_position, strict=False))
    for spelling, value in by_name.items():
        if (name := inputs.matching_name(spelling, entry.inputs)) is None:
            raise refusal(
                f"there is no input {quote(spelling)}", suggestion(spelling, entry.inputs)
            )
        if name in given:
            raise refusal(f"input {quote(name)} is given twice")
        given[name] = value
    if missing := [name for name in entry.inputs if name not in given]:
        raise refusal(f"input {quote(missing[0])} is missing")
    return given


def _fitted(name: str, tensor: TensorType, value: Any) -> Any:
    wanted = jax.dtypes.canonicalize_dtype(tensor.element.dtype)
    if not (isinstance(value, jax.Array) and isinstance(value.dtype, np.dtype)):
        return _fitted_array(name, tensor, value, wanted)
    # Under a trace there are no values to look at, so the types alone must allow the cast.
    if any(map(jax.export.is_symbolic_dim, value.shape)):
        raise Error(f"input {quote(name)} has the symbolic shape {value.shape}; give it sizes")
    inputs.check_shape(name, tensor, value)
    if value.dtype == wanted:
        return value
    is_safe = np.can_cast(value.dtype, wanted) or inputs.may_round(value.dtype, wanted)
    if not (is_safe and inputs.kind_of(value.dtype) == inputs.kind_of(wanted)):
        raise inputs.mismatch(name, tensor, value)
    return value.astype(wanted)


def _fitted_array(name: str, tensor: TensorType, value: Any, wanted: np.dtype[Any]) -> Array:
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        array = None
    if array is None or array.dtype.hasobject:
        is_dict = isinstance(value, Mapping)
        advice = "; to give inputs by name, use model(**inputs)" if is_dict else ""
        raise Error(f"input {quote(name)} must be an array of numbers{advice}")
    try:
        return inputs.fitted(name, tensor, array, wanted)
    except Error as problem:
        inputs.fitted(name, tensor, array, tensor.element.dtype)  # Raises if 64 bits are no cure.
        raise Error(f"{problem}; for 64 bits, turn on jax_enable_x64") from None
