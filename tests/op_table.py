"""Writes docs/op-table.md. Run `python -m tests.op_table` from the checkout."""

import importlib
import pkgutil
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from tests.recorded.test_recorded import CASES, imported
from tflower import Error
from tflower.dialects import tf, tfl
from tflower.ir import Effect, OpDef
from tflower.pipelines import TO_STABLEHLO, TO_TFLITE
from tflower.rewrite import observing, run_passes

PATH = Path(__file__).parents[1] / "docs" / "op-table.md"
_IN_PROSE = ("control_flow", "custom")

_HEADING = """# Op table

`python -m tests.op_table` writes this page from the declarations, and a test holds it to them.
[Ops](ops.md) has the limits, and [Loops and state](state.md) has control flow.

## TensorFlow's ops

"Yes" means that a test case of the op converts, with operands that are not all constants. For
StableHLO, any op is still refused on strings, on a variable that is written, or where the shape of
its result depends on data, as that of `SegmentSum` does unless its ids are constants.

| family | ops | LiteRT | StableHLO |
|---|---|---|---|
"""
_BUILTINS = """
## LiteRT's builtins

These are the element types in which a conversion may use each builtin; other types go through one
of them where that is exact. The builtins for variables, tables and fused recurrent layers are not
listed. Every builtin is read from a `.tflite` file.

| builtins | element types |
|---|---|
"""
_QUANTIZED = """
## Quantized builtins

These are the widths of activations at which each builtin is quantized: 8 for `int8`, and 16 for
`int16x8`. At another width it is replaced by equal ops where there are such, or else stays in
float. So does an op whose sizes or ranges are beyond its kernel; the report says why.

| builtins | widths | scale of a quantized result |
|---|---|---|
"""
_UNUSED = """
LiteRT has integer kernels for these too, but they are not used.

| builtins | because the kernel |
|---|---|
"""


def _evidence():
    """For each recorded case, its module and the ops that folding alone would not remove."""
    with tempfile.TemporaryDirectory() as folder:
        for name in CASES:
            module = imported(name, Path(folder))
            ops = module.body.walk()
            yield module, {op.definition for op in ops if not _has_only_constants(op)}


def _has_only_constants(op):
    is_fed = any(operand.constant is None for operand in op.operands)
    return not is_fed and bool(op.operands) and not op.definition.is_stateful


def _converts(module, passes):
    try:
        with observing(None):
            run_passes(module.clone(), passes)
    except Error:
        return False
    return True


def _support():
    """For each op, whether it converts for LiteRT and for StableHLO."""
    tried, litert, xla = set(), set(), set()
    for module, ops in _evidence():
        tried |= ops
        for converted, passes in ((litert, TO_TFLITE), (xla, TO_STABLEHLO)):
            if ops - converted and _converts(module, passes):
                converted |= ops
    for op in set(tf.DIALECT.ops.values()) - tried:  # Those have tests of their own.
        litert.add(op)
        if not op.semantics.effects & Effect.WRITES:
            xla.add(op)
    xla = {op for op in xla if not op.semantics.effects & Effect.RANDOM} | {tf.VarHandleOp}
    return lambda op: tuple("yes" if op in converted else "no" for converted in (litert, xla))


def _families():
    names = (found.name for found in pkgutil.iter_modules(tf.__path__))
    for family in sorted(set(names) - set(_IN_PROSE)):
        source = Path(importlib.import_module(f"{tf.__name__}.{family}").__file__).read_text()
        assigned = re.findall(r"^([A-Z][\w, ]*) = ", source, re.MULTILINE)
        members = (getattr(tf, name, None) for names in assigned for name in names.split(", "))
        yield family, [op for op in members if isinstance(op, OpDef)]


def _listed(names):
    return ", ".join(f"`{name}`" for name in sorted(names))


def _rows(cells_of):
    """A row for each group of builtins that have the same cells."""
    groups = defaultdict(list)
    for op in tfl.DIALECT.ops.values():
        if isinstance(op, tfl.BuiltinOp) and (cells := cells_of(op)):
            groups[cells].append(op.code)
    return "".join(sorted(f"| {_listed(codes)} | {cells} |\n" for cells, codes in groups.items()))


def _element_types(op):
    return op.versions and f"`{' '.join(sorted(op.versions))}`"


def _widths(op):
    scheme = op.quantized
    if not (scheme and scheme.widths):
        return None
    result = "fixed" if scheme.fixed else "its inputs'" if scheme.same_scale else "its own"
    return f"{', '.join(map(str, scheme.widths))} | {result}"


def page():
    text, support_of = _HEADING, _support()
    for family, ops in _families():
        groups = defaultdict(list)
        for op in ops:
            groups[support_of(op)].append(op.short_name)
        for support, names in sorted(groups.items(), reverse=True):
            text += f"| {family} | {_listed(names)} | {' | '.join(support)} |\n"
    text += _BUILTINS + _rows(_element_types) + _QUANTIZED + _rows(_widths)
    return text + _UNUSED + _rows(lambda op: op.quantized and op.quantized.lacking)


if __name__ == "__main__":
    PATH.write_text(page())
