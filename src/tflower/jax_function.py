"""A model as a function for jax."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tflower.extras import require_jax
from tflower.formats.files import naming_the_input
from tflower.loading import load, make_request
from tflower.plugins import PluginSource, using_plugins


def to_jax(
    path: str | os.PathLike[str],
    *,
    signature: str | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    input_shapes: Mapping[str, Sequence[int | None]] | None = None,
    plugins: Sequence[PluginSource] = (),
) -> Callable[..., Any]:
    """Convert a model to a function that works eagerly, and under `jax.jit` and `jax.vmap`.

    The function takes the model's inputs by position or by name. It returns an array, or for a
    model with several outputs a tuple that their names index too. It cannot be differentiated.

    Args:
        path: A SavedModel's folder, or a `.keras`, `.h5`, `.pb`, `.pbtxt`, `.mlir` or `.mlirbc`
            file.
        signature: By default "serving_default", or the only one.
        inputs: A GraphDef's input tensors, in order. By default, its placeholders.
        outputs: A GraphDef's output tensors, in order. By default, those that nothing uses.
        input_shapes: Shapes by input name. None or -1 leaves a size dynamic.
        plugins: Python files to run, or `tflower.experimental.Plugin` objects.

    Raises:
        Error: jax is not installed, or the model or the request is refused. The function raises
            it too, for inputs that do not fit.
    """
    require_jax("tflower.to_jax")
    import jax

    from tflower.runtimes.jax_call import function_of

    source = Path(path)
    request = make_request(signature, inputs, outputs, input_shapes)
    device = "cpu" if jax.default_backend() == "cpu" else "accelerator"
    with using_plugins(plugins), naming_the_input(source):
        return function_of(load(source, request, "stablehlo", usual_device=device))
