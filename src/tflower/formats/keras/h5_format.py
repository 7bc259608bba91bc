"""The `.h5` format: a list of weights for each of the model's own layers."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain, combinations, islice
from pathlib import Path
from typing import NamedTuple

from tflower.errors import Error
from tflower.formats.keras.hdf5 import Hdf5, find, members, texts
from tflower.formats.keras.hdf5_library import Group, Node
from tflower.formats.keras.kinds import Slot
from tflower.formats.keras.saved import WEIGHTS_ONLY, Saved, parse_version, snake_case
from tflower.formats.keras.serialization import decode
from tflower.formats.keras.tree import Layer
from tflower.formats.mapped import MappedFile

_WEIGHTS_ONLY_MEMBERS = {"vars", "layers", "_layer_checkpoint_dependencies", "model_weights"}
_RANDOM_STATES = ("StateVar", "seed_generator_state")
_MOST_ORDERS = 64


class _Place(NamedTuple):
    owner: Layer
    slot: Slot
    is_trained: bool


def open_h5(path: Path) -> Saved:
    mapped = MappedFile(path)
    file = Hdf5(mapped, 0, mapped.size, lambda name: name == "model_weights")
    root = file.root
    config, weights = texts(root, "model_config"), find(root, "model_weights")
    if not config:
        has_weights = _WEIGHTS_ONLY_MEMBERS.intersection(members(root))
        is_keras = has_weights or texts(root, "layer_names")
        raise Error(WEIGHTS_ONLY if is_keras else "this HDF5 file holds no Keras model")
    if not isinstance(weights, Group):
        raise Error("it describes a model, but has no weights")
    version, backend = (
        "".join(texts(root, name) or texts(weights, name)) for name in ("keras_version", "backend")
    )
    model = decode(config[0], "model_config")
    release = parse_version(version or "1")
    is_standalone = release < (2, 4) and not version.endswith("-tf")
    return Saved(model, release, partial(_give_weights, file, release[0]), backend, is_standalone)


def _give_weights(file: Hdf5, generation: int, model: Layer) -> None:
    weights = find(file.root, "model_weights")
    nameless = _nameless_groups(weights, model)
    for layer in model.used():
        _give_layer(file, nameless.get(layer) or find(weights, layer.name), layer, generation)


def _nameless_groups(weights: Node | None, model: Layer) -> dict[Layer, Node | None]:
    """Before 2.2.3, a Sequential inside another is saved without its name, so they go by order."""
    layers = [] if model.wiring else model.children()
    nameless = [x for x in layers if "name" not in x.config and x.has_weights()]
    if not nameless:
        return {}
    named = {layer.config.get("name") for layer in layers}
    groups = [find(weights, name) for name in texts(weights, "layer_names") if name not in named]
    groups = [group for group in groups if texts(group, "weight_names")]
    return dict(zip(nameless, groups, strict=True)) if len(groups) == len(nameless) else {}


def _give_layer(file: Hdf5, group: Node | None, layer: Layer, generation: int) -> None:
    names = [name for name in texts(group, "weight_names") if _role(name) not in _RANDOM_STATES]
    originals = _originals(layer, len(names))
    for place, name in zip(_order(layer, originals, names, generation), names, strict=True):
        place.owner.weights[place.slot.name] = file.tensor(find(group, name), name)
    for repeat, original in originals.items():
        repeat.become(original)


def _slots(layer: Layer) -> list[Slot]:
    return [slot for slot in layer.slots if not slot.is_borrowed]


def _originals(layer: Layer, count: int) -> dict[Layer, Layer]:
    """Two models inside `layer` may share a layer. Both describe it, but it is stored once."""
    inner = [each for each in layer.walk() if each.slots]
    described = sum(len(_slots(each)) for each in inner)
    if count == described:
        return {}
    firsts: dict[tuple[str, str], Layer] = {}
    pairs = {each: firsts.setdefault(each.key, each) for each in inner}
    if count != sum(len(_slots(first)) for first in firsts.values()):
        problem = f"it should have {described} weights, but the file has {count}"
        has_lora = any(each.config.get("lora_rank") for each in inner)
        raise layer.location.error("with LoRA, save it as .keras" if has_lora else problem)
    return {each: first for each, first in pairs.items() if each is not first}


def _places(layer: Layer, is_trained: bool) -> Iterator[_Place]:
    is_trained = is_trained and layer.config.get("trainable", True)
    yield from (_Place(layer, slot, is_trained and slot.is_trained) for slot in _slots(layer))
    for inner in layer.children():
        yield from _places(inner, is_trained)


def _gathered(layer: Layer, frozen: Collection[Layer]) -> tuple[list[_Place], list[_Place]]:
    """Keras 2's lists of trained and other weights. Freezing moves the first before the second."""
    own = [_Place(layer, slot, slot.is_trained) for slot in _slots(layer)]
    trained, others = [p for p in own if p.is_trained], [p for p in own if not p.is_trained]
    if not layer.config.get("trainable", True):
        trained, others = [], own
    for inner_trained, inner_others in (_gathered(inner, frozen) for inner in layer.children()):
        trained += inner_trained
        others += inner_others
    return ([], trained + others) if layer in frozen else (trained, others)


def _orders(layer: Layer, generation: int) -> Iterator[list[_Place]]:
    """Trained weights come first, but releases differ on which those are in a frozen model, older
    ones do not save that a model is frozen, and TensorFlow 1.14 went layer by layer."""
    places = list(_places(layer, True))
    if generation == 2:
        frozen = {inner for inner in layer.walk() if not inner.config.get("trainable", True)}
        yield [*chain(*_gathered(layer, frozen))]
    yield sorted(places, key=lambda place: not place.is_trained)
    holders = [x for x in layer.walk()[1:] if any(map(Layer.has_weights, x.children()))]
    choices = (each for count in range(len(holders) + 1) for each in combinations(holders, count))
    for chosen in islice(choices, _MOST_ORDERS):
        yield [*chain(*_gathered(layer, chosen))]
    yield places


def _order(
    layer: Layer, repeats: dict[Layer, Layer], names: Sequence[str], generation: int
) -> list[_Place]:
    """The weights' names tell which order this is."""
    for places in _orders(layer, generation):
        order = [place for place in places if place.owner not in repeats]
        if _agrees(order, names) and _is_as_made(layer, order, names):
            return order
    raise layer.location.error("the names of its weights do not fit its layers")


def _agrees(order: Sequence[_Place], names: Sequence[str]) -> bool:
    """A name decides only by being another weight's, as a layer's own name can change."""
    roles = {_role(place.slot.name) for place in order}
    scopes = {scope for name in names for scope in name.split("/")[:-1]}
    for place, name in zip(order, map(_unquoted, names), strict=True):
        if _role(name) in roles and _role(name) != _role(place.slot.name):
            return False
        own_scopes = name.split("/")[:-1]
        # An attention layer's `query_dense` is named `query`.
        for owner in (place.owner.name, place.slot.name.partition("_dense/")[0]):
            if owner in scopes and owner not in (*own_scopes, *map(_unnumbered, own_scopes)):
                return False
    return True


def _is_as_made(layer: Layer, order: Sequence[_Place], names: Sequence[str]) -> bool:
    """A plugin need not name its sublayers, but Keras numbered them as they were made."""
    scopes = {
        place.owner: name.split("/")[-2:][0] for place, name in zip(order, names, strict=True)
    }
    for holder in (x for x in layer.walk() if x.kind and x.kind.is_described):
        latest: dict[str, int] = {}
        for inner in (x for x in holder.children() if x in scopes and "name" not in x.config):
            stem = _unnumbered(scopes[inner])
            number = int(scopes[inner].removeprefix(stem)[1:10] or 0)
            if stem == snake_case(inner.class_name) and number < latest.get(stem, 0):
                return False
            latest[stem] = number
    return True


def _unquoted(name: str) -> str:
    """Keras 2.3 writes a shared weight again, as `b'dense/kernel:0'_2`."""
    return re.sub(r"^b'(.*)'_\d+$", r"\1", name)


def _role(name: str) -> str:
    return _unnumbered(name.rpartition("/")[2].partition(":")[0])


def _unnumbered(name: str) -> str:
    """TensorFlow 1 numbers a name that its graph has already."""
    return re.sub(r"_\d+$", "", name)
