"""The `.keras` format: each object's weights lie under the attributes that lead to it."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial

from tflower.errors import Error, quote
from tflower.formats.keras.archive import Folder, Zip
from tflower.formats.keras.hdf5 import Hdf5, find, members, texts
from tflower.formats.keras.hdf5_library import Node
from tflower.formats.keras.paths import CONFIG, METADATA
from tflower.formats.keras.saved import Saved, parse_version, snake_case
from tflower.formats.keras.serialization import decode
from tflower.formats.keras.tree import Layer

_OLD_LAYERS = "_layer_checkpoint_dependencies"
_NOT_LAYERS = "optimizer|metric|tracker|generator$"


def open_keras(archive: Folder | Zip) -> Saved:
    model, metadata = (decode(_required(archive, name), name) for name in (CONFIG, METADATA))
    version = parse_version(metadata.get("keras_version"))
    return Saved(model, version, lambda root: _Weights(archive, version).give(root))


def _required(archive: Folder | Zip, name: str) -> bytes:
    content = archive.read(name)
    if content is None:
        raise Error(f"it has no {name}")
    return content


@dataclass
class _Object:
    """A saved object, or a list of them. Its groups are listed only if they are needed."""

    path: str
    group: Node | None = None
    """None, once it has been read."""
    number: int = 0
    _inner: "dict[str, _Object]" = field(default_factory=dict)

    def inner(self) -> "dict[str, _Object]":
        group, self.group = self.group, None
        for name in members(group):
            holder = self
            for part in name.split("\\"):  # On Windows, some releases wrote such flat names.
                inner = holder._inner if holder is self else holder.inner()
                holder = inner.setdefault(part, _Object(f"{holder.path}/{part}"))
            holder.inner()
            holder.group = find(group, name)
        return self._inner

    def unread(self) -> str:
        """The path of a layer inside this one whose weights nothing took, if there is one."""
        waiting = [self]
        while waiting:
            holder = waiting.pop()
            for name, item in holder.inner().items():
                if name == "vars":
                    if members(item.group):
                        return holder.path.removeprefix(f"{self.path}/")
                elif not re.search(_NOT_LAYERS, name):
                    waiting.append(item)
        return ""

    def attribute(self, path: str) -> "_Object | None":
        """Releases differ in which attributes are private."""
        name, _, rest = path.partition("/")
        if not name:
            return self
        names = (name, f"_{name}", *([_OLD_LAYERS] if name == "layers" else []))
        found = next((self.inner()[name] for name in names if name in self.inner()), None)
        return found and found.attribute(rest)


class _Weights:
    """A layer that several models share is described by each, but stored only where it is first."""

    def __init__(self, archive: Folder | Zip, version: tuple[int, ...]) -> None:
        self._archive = archive
        self._counts_repeats = version >= (3,)
        self._file = Hdf5(*archive.weights(), lambda name: name != "optimizer")
        self._stored: dict[tuple[str, str], list[Layer]] = defaultdict(list)
        self._may_repeat: set[Layer] = set()

    def give(self, model: Layer) -> None:
        firsts: dict[tuple[str, str], Layer] = {}
        named = (layer for layer in model.walk() if "name" in layer.config)
        self._may_repeat = {x for x in named if firsts.setdefault(x.key, x) is not x}
        self._give(model, _Object("", self._file.root))

    def _give(self, layer: Layer, saved: _Object) -> None:
        self._stored[layer.key].append(layer)
        layer.asset = partial(self._asset, saved.path)
        is_described = bool(layer.kind and layer.kind.is_described)
        if layer.kind and (layer.slots or is_described or not layer.sublayers):
            self._give_own(layer, saved)
        places: dict[Layer, _Object] = {}
        moved: list[Layer] = []
        for attribute, held in layer.sublayers.items():
            if not (found := saved.attribute(attribute)):
                moved += [held] if isinstance(held, Layer) else held
            elif isinstance(held, Layer):
                places[held] = found
            else:
                places |= self._places(held, found.inner())
        # A subclassed model keeps some attributes in its list of layers, as their names sort.
        if is_described and moved and (listed := saved.attribute("layers")):
            places |= self._places(moved, listed.inner())
        for inner in layer.children():
            if inner in places:
                self._give(inner, places[inner])
            elif inner in self._may_repeat and len(self._stored[inner.key]) == 1:
                inner.become(self._stored[inner.key][0])
            elif inner.has_weights():
                raise inner.location.error("its weights are not in the file")
        if is_described and (left := saved.unread()):
            raise layer.location.error(f"its plugin does not describe the weights in {quote(left)}")
        if layer.class_name == "Sequential" and self._counts_repeats:
            self._refuse_gaps(layer, places)

    def _refuse_gaps(self, model: Layer, places: dict[Layer, _Object]) -> None:
        """Keras leaves a repeated layer out of the configuration, but numbers its weights."""
        counts: Counter[str] = Counter()
        for layer in model.children():
            number = counts[layer.class_name]
            counts[layer.class_name] += 1
            if layer in places and places[layer].number > number:
                raise model.location.error("it lists a layer twice, and Keras saved that only once")

    def _asset(self, path: str, name: str) -> bytes | None:
        return self._archive.read(f"assets{path}/{name}")

    def _give_own(self, layer: Layer, saved: _Object) -> None:
        by_holder: dict[str, list[str]] = {"": []}
        for slot in layer.slots:
            by_holder.setdefault(slot.name.rpartition("/")[0], []).append(slot.name)
        for holder, names in by_holder.items():
            found = saved.attribute(f"{holder}/vars".lstrip("/"))
            group = found.group if found else None
            count = len(members(group))
            if found:
                found.group = None
            if count != len(names):
                whose = f"its {quote(holder)}" if holder else "it"
                problem = f"{whose} should have {len(names)} weights, but the file has {count}"
                raise layer.location.error(problem)
            is_named = names and not holder and "name" in layer.config
            if is_named and texts(group, "name") not in ([], [layer.name]):
                raise layer.location.error("the file has another layer's weights in its place")
            for index, name in enumerate(names):
                # A lookup layer stores its weight by name.
                dataset = find(group, str(index)) or find(group, name.removeprefix("&"))
                layer.weights[name] = self._file.tensor(dataset, f"{layer.name}/{name}")

    def _places(self, layers: list[Layer], saved: dict[str, _Object]) -> dict[Layer, _Object]:
        """A list's items are named by class, and numbered. Releases skip different numbers."""
        by_class: dict[str, list[Layer]] = defaultdict(list)
        for layer in layers:
            if not layer.is_operation:
                stored_as = layer.kind and layer.kind.stored_as
                by_class[snake_case(stored_as or layer.class_name)].append(layer)
        numbered: dict[str, dict[int, _Object]] = defaultdict(dict)
        for name, item in saved.items():
            match = None if name in by_class else re.fullmatch(r"(.*)_(\d{1,9})", name)
            item.number = int(match[2]) if match else 0
            numbered[match[1] if match else name][item.number] = item
        places: dict[Layer, _Object] = {}
        for name, alike in by_class.items():
            items = [numbered[name][number] for number in sorted(numbered[name])]
            if len(alike) != len(items):
                alike = [layer for layer in alike if layer not in self._may_repeat]
            if len(alike) == len(items):
                places.update(zip(alike, items, strict=True))
            elif weighted := [x for x in by_class[name] if x.has_weights()]:
                raise weighted[0].location.error("its weights are not in the file")
        return places
