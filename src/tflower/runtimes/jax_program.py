"""A StableHLO module as a primitive of jax. Call `require_jax` before importing this."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

import jax
from jax.extend.core import Primitive
from jax.extend.mlir import refine_polymorphic_shapes
from jax.interpreters import ad, batching, mlir
from jax.interpreters.mlir import ir
from jaxlib.mlir.dialects import func, stablehlo
from jaxlib.mlir.passmanager import PassManager

from tflower.errors import Error, shortened
from tflower.formats.upstream import upstream_context
from tflower.ir.types import BY_NAME

_Shapes = tuple[tuple[int, ...], ...]

_STATUS = re.compile(r"^.*? error: ")
_NODE = re.compile(r'^loc\("([^"]*)".*?\): ')

stablehlo.register_stablehlo_passes()


class Program:
    """Calls a module's `@main`, with any shapes that fit its dynamic sizes.

    It takes and gives jax's canonical types, so without `jax_enable_x64` what is 64 bits wide
    inside is 32 bits wide outside.
    """

    def __init__(self, module: ir.Module) -> None:
        self._code = mlir.module_to_bytecode(module)
        self._static: dict[_Shapes, _StaticProgram] = {}

    def __call__(self, *arrays: Any) -> Sequence[Any]:
        shapes = tuple(array.shape for array in arrays)
        if shapes not in self._static:
            self._static[shapes] = _StaticProgram(_refined(self._code, shapes))
        results: Sequence[Any] = self._static[shapes].call(*arrays)
        return results


class _StaticProgram:
    def __init__(self, code: bytes) -> None:
        self.code = code
        with upstream_context():
            self.results = list(map(_shape_and_dtype, _main_type(ir.Module.parse(code)).results))
        self.call = jax.jit(partial(_CALL.bind, program=self))

    def __repr__(self) -> str:
        return "main"


def _refined(code: bytes, shapes: _Shapes) -> bytes:
    try:
        with upstream_context():
            module = ir.Module.parse(code)
            declared = list(_main_type(module).inputs)
            static = [
                ir.RankedTensorType.get(shape, tensor.element_type)
                for shape, tensor in zip(shapes, declared, strict=True)
            ]
            if static != declared:
                refine = f"stablehlo-refine-arguments{{types='{','.join(map(str, static))}'}}"
                PassManager.parse(f"builtin.module({refine})").run(module.operation)
                code = mlir.module_to_bytecode(module)
        refined: bytes = refine_polymorphic_shapes(code)
    except (Error, jax.errors.JaxRuntimeError) as problem:
        given = ", ".join(str(list(shape)) for shape in shapes)
        cause = shortened(_NODE.sub(r"node '\1': ", _STATUS.sub("", str(problem))))
        raise Error(f"the model does not work for the shapes {given}: {cause}") from None
    return refined


def _main_type(module: ir.Module) -> ir.FunctionType:
    return ir.SymbolTable(module.operation)["main"].type


def _shape_and_dtype(tensor: ir.Type) -> tuple[tuple[int, ...], Any]:
    if not isinstance(tensor, ir.RankedTensorType) or str(tensor.element_type) not in BY_NAME:
        raise Error(f"a result of the type {shortened(str(tensor))} is not supported")
    return tuple(tensor.shape), BY_NAME[str(tensor.element_type)].dtype


def _result_types(*arguments: Any, program: _StaticProgram) -> list[Any]:
    return [
        jax.core.ShapedArray(shape, jax.dtypes.canonicalize_dtype(dtype))
        for shape, dtype in program.results
    ]


def _run_eagerly(*arguments: Any, program: _StaticProgram) -> Any:
    with jax.disable_jit(False):
        return program.call(*arguments)


def _lower(context: Any, *arguments: ir.Value, program: _StaticProgram) -> list[ir.Value]:
    module = ir.Module.parse(program.code)
    main, outer = _main_type(module), context.module_context
    name = mlir.merge_mlir_modules(outer.module, "tflower", module, outer.symbol_table)
    call = func.CallOp(main.results, name, list(map(_converted, arguments, main.inputs)))
    wanted = [
        ir.RankedTensorType.get(result.shape, mlir.dtype_to_ir_type(result.dtype))
        for result in context.avals_out
    ]
    return list(map(_converted, call.results, wanted))


def _converted(value: ir.Value, tensor: ir.Type) -> ir.Value:
    return value if value.type == tensor else stablehlo.convert(tensor, value)


def _map_in_turn(
    arguments: Sequence[Any], axes: Sequence[int | None], program: _StaticProgram
) -> tuple[Sequence[Any], list[int]]:
    """Nothing says that a model treats the rows of a batch apart, so each gets its own call."""
    mapped = {
        position: jax.numpy.moveaxis(arguments[position], axis, 0)
        for position, axis in enumerate(axes)
        if axis is not None
    }
    results = jax.lax.map(
        lambda rows: program.call(*(dict(enumerate(arguments)) | rows).values()), mapped
    )
    return results, [0] * len(results)


def _refuse_derivative(*arguments: Any, program: _StaticProgram) -> NoReturn:
    raise Error(
        "a converted model cannot be differentiated; "
        "to treat it as a constant, give it jax.lax.stop_gradient of its inputs"
    )


_CALL = Primitive("tflower_call")
_CALL.multiple_results = True
_CALL.def_abstract_eval(_result_types)
_CALL.def_impl(_run_eagerly)
mlir.register_lowering(_CALL, _lower)
batching.primitive_batchers[_CALL] = _map_in_turn
ad.primitive_jvps[_CALL] = _refuse_derivative
