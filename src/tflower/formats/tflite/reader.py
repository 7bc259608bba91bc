"""Reading a `.tflite` file into a module of `tfl` ops. Large weights stay in the file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tflower.dialects.tfl.dialect import BUFFERS_OUTSIDE
from tflower.errors import Error, quote
from tflower.formats.mapped import MappedFile, Skimmer
from tflower.formats.tflite import metadata, notes, schema
from tflower.formats.tflite.body import Code
from tflower.formats.tflite.flatbuffer import Flatbuffer, Place, Table, corrupt, slots
from tflower.formats.tflite.importer import Importer
from tflower.formats.tflite.records import SUBGRAPH, SubgraphRecord, item
from tflower.ir import Module
from tflower.ir.attributes import Dictionary

_MODEL = slots(
    "version operator_codes subgraphs description buffers metadata_buffer metadata "
    "signature_defs external_buffer_groups external_buffers"
)
_CODE = slots("deprecated_builtin_code custom_code version builtin_code")
_BUFFER = slots("data offset size")
_INDEX_SIZE = 4
_NAMED_INDEX = slots("name index")
_SIGNATURE = slots("inputs outputs key deprecated_tag subgraph_index")


def read_tflite(path: Path) -> Module:
    """The module comes with all that inference can tell of its values."""
    return read_with_places(path)[0]


def read_with_places(path: Path) -> tuple[Module, dict[int, Place]]:
    """Also where each constant lies, by its `id`. Unlike tensors may share a place."""
    file = MappedFile(path)
    flatbuffer = Flatbuffer(Skimmer(file))
    if bytes(flatbuffer.data[4:8]) != b"TFL3":
        raise Error("it is not a .tflite file")
    model = Table(flatbuffer, flatbuffer.follow(0), _MODEL)
    if (version := model.scalar("version", "I")) != schema.VERSION:
        raise Error(f"it has the schema version {version}, not {schema.VERSION}")
    tables = model.tables("buffers", _BUFFER)
    buffers = list(map(_buffer, tables))
    flatbuffer.spend(sum(place.size for place in set(buffers) if place))  # They may overlap.
    subgraphs = [SubgraphRecord(table, buffers) for table in model.tables("subgraphs", SUBGRAPH)]
    codes = list(map(_code, model.tables("operator_codes", _CODE)))
    importer = Importer(file, flatbuffer, subgraphs, codes)
    module = importer.module
    module.attrs = {notes.SCHEMA_VERSION: version, notes.DESCRIPTION: model.text("description")}
    _read_entries(importer, model.tables("signature_defs", _SIGNATURE))
    module.attrs |= _metadata(model, buffers, importer)
    if any(table.scalar("offset", "Q") > 1 for table in tables):
        module.attrs[BUFFERS_OUTSIDE] = True
    if files := metadata.read_associated_files(file):
        module.attrs[notes.ASSOCIATED_FILES] = files
    module.verify()
    return module, importer.places()


def _buffer(table: Table) -> Place | None:
    """An offset of 1 only marks a buffer that has yet to be placed."""
    if (inside := table.place("data")) or (offset := table.scalar("offset", "Q")) <= 1:
        return inside
    return table.file.checked(Place(offset, table.scalar("size", "Q")))


def _code(table: Table) -> Code:
    number = max(table.scalar("deprecated_builtin_code", "b"), table.scalar("builtin_code", "i"))
    name = schema.names_of(schema.generated.BuiltinOperator).get(number, str(number))
    return Code(name, table.text("custom_code"), table.scalar("version", "i", 1))


def _read_entries(importer: Importer, signatures: list[Table]) -> None:
    """The first subgraph is an entry, and so is any that has a signature or that nothing calls."""
    keys = [signature.text("key") for signature in signatures]
    if len(set(keys)) < len(keys):
        raise Error("two of its signatures have the same key")
    by_subgraph: dict[int, dict[str, Table]] = {0: {}}
    for key, signature in zip(keys, signatures, strict=True):
        by_subgraph.setdefault(signature.scalar("subgraph_index", "I"), {})[key] = signature
    for index in sorted(by_subgraph):
        _read_entry(importer, index, by_subgraph[index])
    for index in range(len(importer.subgraphs)):
        if index not in importer.reached:
            _read_entry(importer, index, {})
    if keys != [key for index in sorted(by_subgraph) for key in by_subgraph[index]]:
        importer.module.attrs[notes.SIGNATURE_ORDER] = tuple(keys)


def _read_entry(importer: Importer, index: int, signatures: dict[str, Table]) -> None:
    graph = item(importer.subgraphs, index, "subgraph")
    attrs: dict[str, Any] = {"signatures": tuple(signatures)}
    maps: dict[str, dict[str, Any]] = {key: {} for key in signatures}
    for role, tensors in (("input", graph.inputs), ("output", graph.outputs)):
        own = tuple(graph.tensor(tensor).name for tensor in tensors)
        given = {key: _positions(table, role, tensors) for key, table in signatures.items()}
        first = {position: name for name, position in next(iter(given.values()), ())}
        names = tuple(first.get(position, name) for position, name in enumerate(own))
        attrs |= {f"{role}_names": names, f"{role}_tensors": () if own == names else own}
        for key, pairs in given.items():
            if pairs != tuple(zip(names, range(len(names)), strict=True)):
                maps[key][f"{role}s"] = pairs
    function = importer.entry(index, attrs)
    if unusual := {key: Dictionary(roles) for key, roles in maps.items() if roles}:
        function.extra = {**function.extra, notes.SIGNATURE_MAPS: Dictionary(unusual)}


def _positions(signature: Table, role: str, tensors: Sequence[int]) -> tuple[tuple[str, int], ...]:
    """Each name with its place among `tensors`, which may list a tensor once for each name."""
    signature.file.spend(_INDEX_SIZE * len(tensors))
    places: dict[int, list[int]] = {}
    for position, tensor in reversed(list(enumerate(tensors))):
        places.setdefault(tensor, []).append(position)
    pairs = []
    for table in signature.tables(f"{role}s", _NAMED_INDEX):
        name, free = table.text("name"), places.get(table.scalar("index", "I"))
        if not free:
            raise corrupt(f"a signature's {role} {quote(name)} is no {role} of its subgraph")
        pairs.append((name, free.pop() if len(free) > 1 else free[0]))
    return tuple(pairs)


def _metadata(model: Table, buffers: Sequence[Place | None], importer: Importer) -> dict[str, Any]:
    def content(index: int) -> bytes:
        place = item(buffers, index, "buffer")
        return bytes(model.file.view(place)) if place else b""

    named = tuple(
        metadata.entry(table.text("name"), content(table.scalar("index", "I")))
        for table in model.tables("metadata", _NAMED_INDEX)
    )
    unnamed = tuple(map(content, model.ints("metadata_buffer")))
    attrs: dict[str, Any] = {notes.METADATA: named, notes.UNNAMED_METADATA: unnamed}
    names = {entry["name"] for entry in named}
    if metadata.RUNTIME_VERSION in names:
        in_order = sorted(importer.codes, key=lambda code: code.version)
        attrs[notes.OPERATOR_VERSIONS] = Dictionary({c.builtin: c.version for c in in_order})
    if metadata.CONTROL_DEPENDENCIES in names:
        attrs[notes.OPERATOR_ORDER] = metadata.order_checksum(importer.operator_labels())
    return {name: value for name, value in attrs.items() if value != ()}
