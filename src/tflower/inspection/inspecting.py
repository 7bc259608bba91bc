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
from tflower.formats.outline import Outline
from tflower.formats.request import DEFAULT_SIGNATURE, Request
from tflower.formats.tflite.buffers import byte_count
from tflower.formats.tflite.writer import size_of_tflite
from tflower.inspection import weights
from tflower.inspection.figures import Figure
from tflower.inspection.findings import Conversion, Findings, Signature, signatures_of
from tflower.inspection.lineage import tracing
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
from tflower.naming import is_operator, kind_of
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
            if own_suffix(source):
                raise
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
        if self.format == "saved_model" and self.request.outputs:
            with suppress(Error), unlogged():  # Its one call still computes the other outputs.
                run_passes(pruned := module.clone(), ["merge-functions", *pipelines.INLINE, "dce"])
                module = pruned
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
            lowered, litert = self._tried("tflite", self.request, unknown)
        with unlogged():
            stablehlo = self._tried_for_xla(own, unknown)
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
        """If the file has a model's outline, the error is an obstacle. Else it stands."""
        try:
            outline = self._outline()
        except Error:
            raise error from None
        shapes = {k.removesuffix(":0"): shape for k, shape in self.request.input_shapes.items()}
        request, signatures = self.request._replace(input_shapes=shapes), []
        request.check_shape_names([x for inputs, _ in outline.signatures.values() for x in inputs])
        for key, (inputs, outputs) in outline.signatures.items():
            shaped = {x: request.input_type(x, t) if x in shapes else t for x, t in inputs.items()}
            signatures.append(Signature(key, shaped, outputs, False, _UNREAD, _UNREAD))
        held = [weights.Weight(e, n, byte_count(e, n)) for e, n in outline.weights or ()]
        conversion = Conversion(grouped(outline.faults) or obstacles_in(error))
        return self._bare()._replace(
            signatures=signatures,
            ops=most_first(Counter(outline.kinds)) if outline.kinds else None,
            weights=None if outline.weights is None else weights.by_type(held),
            conversions=dict.fromkeys(_BACK_ENDS, conversion),
        )

    def _tried_for_xla(self, own: Survey, unknown: Sequence[Fault]) -> Conversion:
        """If a signature has yet to be chosen, what stands in the way of any is told too."""
        _, conversion = self._tried("stablehlo", self.request, unknown)
        keys = [entry.key for call in own.calls for entry in call.entries if entry.key]
        if len(keys) < 2 or DEFAULT_SIGNATURE in keys:
            return conversion
        found = list(conversion.obstacles)
        for entry in (call.entries[0] for call in own.calls):
            shapes = {k: v for k, v in self.request.input_shapes.items() if k in entry.inputs}
            request = self.request._replace(signature=entry.key, input_shapes=shapes)
            found += self._tried("stablehlo", request, ())[1].obstacles
        return conversion._replace(obstacles=list(dict.fromkeys(found)))

    def _tried(
        self, to: str, request: Request, unknown: Sequence[Fault]
    ) -> tuple[Module | None, Conversion]:
        """As `convert` does it, but that nothing is written."""
        target = self.target if to == "tflite" else None
        request = request._replace(has_fixed_shapes=target is not None)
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

    def _outline(self) -> Outline:
        """Each reader is imported only if it is used."""
        if self.format == "keras":
            from tflower.formats.keras.outline import outline_of as of_keras

            return of_keras(self.source, self.request, described_layers())
        from tflower.formats.tensorflow.outline import outline_of

        return outline_of(self.source, self.request)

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
