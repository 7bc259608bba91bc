"""Users' own ops, rules, passes and Keras layers, known only while their plugin is in use."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

import tflower.passes  # noqa: F401  (so that a plugin cannot take their names)
from tflower.dialects import arith, tf, tfl
from tflower.errors import Error, Unsupported, quote, quote_all
from tflower.ir import Effect, ElementType, InvalidOp, Module, OpDef, Semantics
from tflower.ir.declarations import added_ops, dialect_named
from tflower.ir.patterns import OpPattern
from tflower.ir.sizes import Symbolic
from tflower.kernels.elementwise import infer_broadcast
from tflower.rewrite import RuleSet, apply_greedily, register_pass
from tflower.rewrite.registry import Pass, added_passes, known_passes

if TYPE_CHECKING:
    from tflower.formats.keras.kinds import Config, Description

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Plugin:
    """A set of ops, rules, passes and layers. A plugin's file makes one at its top level."""

    def __init__(self) -> None:
        self._ops: dict[str, OpDef] = {}
        self._rules = {dialect: RuleSet(dialect) for dialect in (tf.DIALECT, tfl.DIALECT)}
        self._passes: dict[str, Pass] = {}
        self._places: list[tuple[str, str]] = []
        self._layers: list[Description] = []

    def op(
        self,
        name: str,
        operands: str,
        *,
        infer: Callable[..., Any] = infer_broadcast,
        kernel: Callable[..., Any] | None = None,
        pure: bool = True,
        **attributes: Any,
    ) -> OpDef:
        """Declare an op such as `tf.Mish`, by default an elementwise one.

        `infer` gives its result's element type and shape, and `kernel` computes it on numpy arrays.
        Both take the operands by position, and by name the `attributes`: each a default or a type.
        """
        prefix, _, short_name = name.partition(".")
        if prefix in ("func", "arith", "builtin"):
            raise Error(f"a plugin cannot add ops to the dialect {prefix}")
        if not (prefix and short_name):
            raise Error(f"the op {quote(name)} needs a dialect in its name, as in 'tf.{prefix}'")
        semantics = Semantics(
            _guarded(f"the infer of {name}", infer, _are_types),
            kernel and _guarded(f"the kernel of {name}", kernel, _are_arrays),
            effects=Effect.NONE if pure else Effect.STATEFUL,
        )
        dialect = dialect_named(prefix)
        dialect.constant = getattr(dialect, "constant", arith.constant)
        self._ops[name] = OpDef(dialect, short_name, operands, semantics, attributes)
        return self._ops[name]

    def rule(self, *patterns: OpDef | OpPattern) -> Callable[[_Function], _Function]:
        """Decorates a function that gives the replacement for what a pattern matches, or None."""
        roots = [p if isinstance(p, OpDef) else p.definitions[0] for p in patterns]
        is_tfl = all(root.dialect is tfl.DIALECT for root in roots)
        register = self._rules[tfl.DIALECT if is_tfl else tf.DIALECT](*patterns)

        def add(function: _Function) -> _Function:
            for pattern in patterns:
                _check_parameters(function, pattern)
            return register(function)

        return add

    def module_pass(self, name: str, after: str | None = None) -> Callable[[_Function], _Function]:
        """Decorates a function of a module. `convert` runs it only if `after` names a pass."""
        if not isinstance(name, str):
            raise Error('module_pass needs a name, as in @plugin.module_pass("my-pass")')

        def add(function: _Function) -> _Function:
            def run(module: Module, **options: Any) -> None:
                _guarded(f"the pass {name}", function)(module, **options)
                module.verify()

            run.__doc__, run.__kwdefaults__ = function.__doc__, function.__kwdefaults__
            self._passes[name] = Pass(name, run)
            if after is not None:
                self._places.append((name, after))
            return function

        return add

    def keras_layer(
        self,
        class_name: str,
        *,
        named: str = "*",
        weights: str | Callable[[Config], str] = "",
        sublayers: Callable[[Config], Mapping[str, Any]] | None = None,
        passes_mask: bool = False,
        state_sizes: Callable[[Config], Sequence[Any]] | None = None,
    ) -> Callable[[_Function], _Function]:
        """Decorates a function that builds the `tf` ops of a custom layer or activation.

        It takes a `Call`, the layer's call arguments, and as keyword-only parameters the options
        that it needs. `named` is a pattern for the layers' names, which tells Lambdas apart.
        A recurrent cell takes an input and a list of states, and gives an output and the next
        states; its `state_sizes` gives each one's width, or its shape without the batch.
        """
        from tflower.formats.keras.kinds import BOTH, Description, Kind

        if not isinstance(class_name, str):
            raise Error('keras_layer needs a class, as in @plugin.keras_layer("MyLayer")')

        if not (isinstance(weights, str) or callable(weights)):
            raise Error('the weights of keras_layer are one string, as in "kernel bias"')
        for name, callback in (("sublayers", sublayers), ("state_sizes", state_sizes)):
            if not (callback is None or callable(callback)):
                raise Error(f"the {name} of keras_layer must be a function of the layer's config")

        def add(function: _Function) -> _Function:
            role = f"the layer {class_name}"
            kind = Kind(
                wraps(function)(_guarded(role, function, lambda result: result is not None)),
                weights if isinstance(weights, str) else _guarded(role, weights),
                sublayers and _guarded(role, sublayers),
                BOTH if passes_mask else (),
                ignores="*",
                state_sizes=state_sizes and _guarded(role, state_sizes),
                is_described=True,
            )
            self._layers.append(Description(class_name, named, kind))
            return function

        return add


def _guarded(
    role: str, function: Callable[..., Any], is_valid: Callable[[Any], bool] = lambda _: True
) -> Callable[..., Any]:
    """Else a user's mistake would pass for a fault of ours, or for an op that cannot fold."""

    def call(*operands: Any, **attributes: Any) -> Any:
        try:
            result = function(*operands, **attributes)
        except (Error, InvalidOp, Unsupported, MemoryError):
            raise
        except Exception as problem:
            raise Error(
                f"{role}: {_described(problem, getattr(function, '__module__', ''))}"
            ) from problem
        if not all(map(is_valid, result if isinstance(result, list) else [result])):
            raise Error(f"{role} cannot give {result!r:.80}")
        return result

    return call


def _are_types(result: Any) -> bool:
    match result:
        case (ElementType(), tuple() | None as shape):
            return all(isinstance(size, int | Symbolic) for size in shape or ())
    return False


def _are_arrays(result: Any) -> bool:
    return isinstance(result, np.ndarray | np.generic | int | float | complex | bytes)


def _described(problem: Exception, module: str) -> str:
    """With the last line of that Python module which it passed through, if any."""
    import traceback

    places = [
        f"{Path(frame.f_code.co_filename).name}:{line}: "
        for frame, line in traceback.walk_tb(problem.__traceback__)
        if frame.f_globals.get("__name__") == module
    ]
    return f"{''.join(places[-1:])}{type(problem).__name__}: {problem}"


def _check_parameters(function: Callable[..., Any], pattern: OpDef | OpPattern) -> None:
    roots = (pattern,) if isinstance(pattern, OpDef) else pattern.definitions
    captured = [] if isinstance(pattern, OpDef) else pattern.bound_names()
    for root in roots:
        known = ["op", *captured, *root.operand_names, *root.attribute_types]
        for name in inspect.signature(function).parameters:
            if name not in known:
                problem = f"takes {quote(name)}, but its pattern gives {quote_all(known)}"
                raise Error(f"the rule {function.__name__} {problem}")


PluginSource = Plugin | str | os.PathLike[str]

_in_use: ContextVar[tuple[Plugin, ...]] = ContextVar("plugins", default=())
plugin_files: ContextVar[tuple[Path, ...]] = ContextVar("plugin_files", default=())


@contextmanager
def using_plugins(sources: Sequence[PluginSource] | PluginSource) -> Iterator[None]:
    sources = [sources] if isinstance(sources, Plugin | str | os.PathLike) else sources
    files = {Path(s).resolve(): Path(s) for s in sources if not isinstance(s, Plugin)}
    plugins = [s for s in sources if isinstance(s, Plugin)]
    with _blaming(files), ExitStack() as stack:
        _extend(stack, plugin_files, (*plugin_files.get(), *files))
        plugins += [plugin for path in files.values() for plugin in _load(path)]
        for plugin in dict.fromkeys(plugins):
            _check_names(plugin)
            _extend(stack, added_ops, {**added_ops.get(), **plugin._ops})
            _extend(stack, added_passes, {**added_passes.get(), **plugin._passes})
            _extend(stack, _in_use, (*_in_use.get(), plugin))
        yield


def _extend(stack: ExitStack, variable: ContextVar[Any], value: Any) -> None:
    stack.callback(variable.reset, variable.set(value))


def _load(path: Path) -> list[Plugin]:
    import runpy

    if not path.is_file():
        raise Error(f"{path}: there is no such plugin file")
    try:
        names = runpy.run_path(str(path.resolve()), run_name=path.stem)
    except SyntaxError as problem:
        raise Error(f"{path}:{problem.lineno}: {problem.msg}") from None
    except OSError as problem:
        raise Error(f"{path}: cannot read {problem.filename}: {problem.strerror}") from None
    plugins = [value for value in names.values() if isinstance(value, Plugin)]
    if not plugins:
        raise Error(f"{path}: it must make a tflower.experimental.Plugin at its top level")
    return plugins


@contextmanager
def _blaming(files: dict[Path, Path]) -> Iterator[None]:
    """A fault in a plugin's own code is reported with its line, and not as a fault of ours."""
    try:
        yield
    except Error:
        raise
    except Exception as problem:
        import traceback

        for frame in reversed(traceback.extract_tb(problem.__traceback__)):
            if path := files.get(Path(frame.filename)):
                kind = type(problem).__name__
                raise Error(f"{path}:{frame.lineno}: {kind}: {problem}") from problem
        raise


def _check_names(plugin: Plugin) -> None:
    for name in plugin._ops.keys() & added_ops.get().keys():
        raise Error(f"two plugins declare the op {quote(name)}")
    for name in plugin._passes.keys() & known_passes().keys():
        raise Error(f"a plugin defines the pass {quote(name)}, which exists")


def added_steps() -> list[tuple[str, str]]:
    """Each pass that a plugin adds to `convert`, and the pass that it follows."""
    return [place for plugin in _in_use.get() for place in plugin._places]


def described_layers() -> list[Description]:
    return [description for plugin in _in_use.get() for description in plugin._layers]


@register_pass("plugin-rules")
def apply_plugin_rules(module: Module) -> None:
    """Apply the rules of the plugins, with folding, until none matches."""
    sets = [rules for plugin in _in_use.get() for rules in plugin._rules.values() if rules.rules]
    if sets:
        apply_greedily(module, sum(sets[1:], sets[0]))
