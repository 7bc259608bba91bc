"""Reading a model as far as it can be read, measuring it, and trying both conversions."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tflower import pipelines
from tflower.dialects.tfl.runtime import restricted_to
from tflower.errors import Error
from tflower.formats.files import naming_the_input
from tflower.formats.keras import is_keras
from tflower.formats.tensorflow.request import DEFAULT_SIGNATURE, Request
from tflower.formats.tflite.buffers import byte_count
from tflower.formats.tflite.writer import size_of_tflite
from tflower.inspection import weights
from tflower.inspection.figures import Figure
from tflower.inspection.findings import Conversion, Findings, Signature, signatures_of
from tflower.inspection.lineage import tracing
from tflower.inspection.naming import is_operator, kind_of
from tflower.inspection.obstacles import grouped, obstacles_in, unknown_ops
from tflower.inspection.releases import oldest_release
from tflower.inspection.survey import Survey, most_first, survey
from tflower.ir import Module
from tflower.ir.locations import Fault
from tflower.loading import (
    LITERT_DIALECTS,
    dialects_of,
    files_of,
    is_saved_model,
    load,
    own_suffix,
    read,
    read_as_declared,
)
from tflower.plugins import described_layers
from tflower.rewrite import run_passes
from tflower.telling import unlogged

_BACK_ENDS = ("tflite", "stablehlo")
_UNREAD = Figure(0, "the model cannot be read that far")


def inspect_model(source: Path, request: Request, target: str | None = None) -> Findings:
    """Raises Error only for a file that is no model, or a request that does not fit it."""
    with naming_the_input(source):
        inspector = _Inspector(source, request, target)
        try:
            with unlogged():
                module = inspector.read()
        except Error as error:
            return inspector.unread(error)
        return inspector.findings(module)


class _Inspector:
    def __init__(self, source: Path, request: Request, target: str | None) -> None:
        self.source, self.request, self.target = source, request, target
        self.format = _format_of(source)
        self.sharing: weights.Sharing = (
            weights.by_identity if self.format == "keras" else weights.by_node
        )
        self.whole: Module | None = None
        """A format that we write too is read once, since that can be slow."""

    def read(self) -> Module:
        if self.format == "tflite":
            from tflower.formats.tflite.reader import read_with_places

            self.whole, places = read_with_places(self.source)
            self.sharing = weights.by_place(places)
        elif own_suffix(self.source):
            self.whole = read(self.source, Request())
        else:
            return read_as_declared(self.source, self.request)
        module = read(self.source, self.request, self.whole.clone())
        run_passes(module, ["symbol-dce"])
        return module

    def findings(self, module: Module) -> Findings:
        held = weights.weights_of(module, self.sharing).values()
        dialects = dialects_of(module)
        is_litert = self.format == "tflite" or {"tfl"} <= dialects <= LITERT_DIALECTS
        front_end = pipelines.TEXT_TO_TF if self.whole else pipelines.FRONT_END
        steps = pipelines.with_plugin_passes(front_end if "tf" in dialects else pipelines.NARROW)
        with suppress(Error), unlogged():  # The conversions will tell why.
            simplified = module.clone()
            run_passes(simplified, steps)
            module = simplified
        own, unknown = survey(module, self.sharing), unknown_ops(module)
        if "tf" in dialects and any(call.products.doubt for call in own.calls):
            own = _through_lists(module, own)
        with tracing() as lineage:
            lowered, litert = self._tried("tflite", unknown)
        with unlogged():
            _, stablehlo = self._tried("stablehlo", unknown)
        converted = lowered if self.target or not is_litert else None
        detail = survey(converted, weights.by_bytes, lineage) if converted else own
        for_runtime = converted or (module if is_litert else None)
        return self._bare()._replace(
            signatures=signatures_of(own, detail),
            ops=own.ops,
            weights=weights.by_type(weight for each in held for weight in each),
            oldest_runtime=oldest_release(for_runtime) if for_runtime else None,
            conversions=dict(zip(_BACK_ENDS, (litert, stablehlo), strict=True)),
            detail=detail,
            is_detail_converted=bool(converted),
        )

    def unread(self, error: Error) -> Findings:
        """A node that cannot be read is an obstacle. Any other fault is the file's."""
        found = self._bare()
        obstacles = obstacles_in(error)
        if self.format == "keras":
            found, unknown = self._outlined(found)
            obstacles = grouped(unknown) or obstacles
        if own_suffix(self.source) or obstacles[0].op is None:
            raise error
        return found._replace(conversions=dict.fromkeys(_BACK_ENDS, Conversion(obstacles)))

    def _tried(self, to: str, unknown: Sequence[Fault]) -> tuple[Module | None, Conversion]:
        """As `convert` does it, but that nothing is written."""
        target = self.target if to == "tflite" else None
        request = self.request._replace(has_fixed_shapes=target is not None)
        device = "accelerator" if target else None
        try:
            with restricted_to(target):
                whole = self.whole and self.whole.clone()
                module = load(self.source, request, to, device, already_read=whole)
                run_passes(module, pipelines.CHECK_TARGET if target else ())
                size = size_of_tflite(module) if to == "tflite" else None
        except Error as error:
            return None, Conversion(obstacles_in(error, unknown))
        ops = Counter(map(kind_of, filter(is_operator, module.body.walk())))
        return module, Conversion((), most_first(ops), size)

    def _outlined(self, found: Findings) -> tuple[Findings, list[Fault]]:
        from tflower.formats.keras.outline import outline_of

        try:
            outline = outline_of(self.source, described_layers())
        except Error:
            return found, []
        self.request.chosen_keys([DEFAULT_SIGNATURE])
        inputs = {
            name: self.request.input_type(name, t) if name in self.request.input_shapes else t
            for name, t in outline.inputs
        }
        held = (weights.Weight(e, count, byte_count(e, count)) for e, count in outline.weights)
        return found._replace(
            signatures=[Signature(DEFAULT_SIGNATURE, inputs, None, False, _UNREAD, _UNREAD)],
            ops=most_first(Counter(layer.op_type for layer in outline.layers)),
            weights=weights.by_type(held),
        ), outline.unknown

    def _bare(self) -> Findings:
        size = sum(file.stat().st_size for file in files_of(self.source))
        return Findings(str(self.source), self.format, size, (), None, None, target=self.target)


def _through_lists(module: Module, own: Survey) -> Survey:
    """The shapes of a list's items, such as an RNN's steps, show only once it is lowered."""
    try:
        with unlogged():
            run_passes(module := module.clone(), ["tf-lower-lists"])
    except Error:
        return own
    pairs = zip(own.calls, survey(module, weights.by_identity).calls, strict=True)
    return own._replace(calls=[call._replace(products=plain.products) for call, plain in pairs])


def _format_of(source: Path) -> str:
    if suffix := own_suffix(source):
        return suffix[1:]
    return "keras" if is_keras(source) else "saved_model" if is_saved_model(source) else "graph_def"
