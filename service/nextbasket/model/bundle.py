"""The files of a model bundle: an immutable, checked folder with no pickle and no user's data."""

import hashlib
import io
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from nextbasket.arrays import Floats
from nextbasket.errors import BundleError
from nextbasket.model.graph import Graph
from nextbasket.model.manifest import BUNDLE_FORMAT, Manifest
from nextbasket.scoring.signals import VERSIONS
from nextbasket.scoring.tables import Tables
from nextbasket.shop.item import ItemFacts

MANIFEST = "manifest.json"
_ITEMS, _TABLES, _TRIAL = "items.json", "tables.npz", "trial-blend.onnx"
_REQUIRED = (_ITEMS, _TABLES, _TRIAL, "encode.onnx", "terms.onnx", "blend.onnx")


@dataclass(frozen=True)
class Network:
    """All that a write needs, and that training needs before there is a blend."""

    items: list[ItemFacts]  # best sellers first; the network knows the first `tables.unknown`
    tables: Tables
    window: int
    encode: Graph
    terms: Graph


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    network: Network
    blend: Graph
    trial_blend: bytes  # the blend before it learned from the validation baskets too
    # The graphs and tables of further models, such as the timing model, by name. An older bundle may lack them.
    extra_graphs: Mapping[str, Graph] = field(default_factory=dict)
    extra_tables: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def version(self) -> str:
        return self.manifest.version

    @cached_property
    def tag(self) -> bytes:
        """Marks the profiles that this model made."""
        identity = self.version, self.manifest.created, self.manifest.checksums
        return hashlib.blake2b(msgspec.json.encode(identity), digest_size=8).digest()

    @property
    def outdated_signals(self) -> list[str]:
        """Those whose meaning has changed since the training. The model serves, and a retrain would do better."""
        return [name for name, version in _signal_versions(self.manifest).items() if version < VERSIONS[name]]

    def on_trial(self) -> "Bundle":
        """The model for which its validation baskets are still held out."""
        return replace(self, blend=Graph(self.trial_blend))

    @classmethod
    def load(cls, folder: Path) -> "Bundle":
        manifest = read_manifest(folder)
        if newer := [name for name, version in _signal_versions(manifest).items() if version > VERSIONS.get(name, 0)]:
            raise BundleError(
                f"The model in {folder} reads signals that this release does not compute ({', '.join(newer)}); "
                "upgrade nextbasket, or train it again."
            )
        files = {name: _read(folder / name) for name in {*_REQUIRED, *manifest.checksums}}
        for name, data in files.items():
            if hashlib.sha256(data).hexdigest() != manifest.checksums.get(name):
                raise BundleError(f"{folder / name} does not match its checksum; copy or train the model again.")
        trial_blend = files.pop(_TRIAL)
        graphs = {name.removesuffix(".onnx"): Graph(data) for name, data in files.items() if name.endswith(".onnx")}
        arrays = dict(np.load(io.BytesIO(files[_TABLES]), allow_pickle=False))
        items = [
            ItemFacts(item_id, name, category, recommendable=recommendable)
            for item_id, name, category, recommendable in msgspec.json.decode(files[_ITEMS])
        ]
        tables = Tables(*map(arrays.pop, Tables._fields))
        network = Network(items, tables, manifest.settings.window, graphs.pop("encode"), graphs.pop("terms"))
        return cls(manifest, network, graphs.pop("blend"), trial_blend, extra_graphs=graphs, extra_tables=arrays)

    def save(self, models_dir: Path) -> Path:
        """The folder appears whole or not at all."""
        network, tables = self.network, io.BytesIO()
        np.savez(tables, allow_pickle=False, **network.tables._asdict(), **self.extra_tables)
        items = [(item.item_id, item.name, item.category, item.recommendable) for item in network.items]
        graphs = {"encode": network.encode, "terms": network.terms, "blend": self.blend, **self.extra_graphs}
        files = {_ITEMS: msgspec.json.encode(items), _TABLES: tables.getvalue(), _TRIAL: self.trial_blend}
        files |= {f"{name}.onnx": graph.data for name, graph in graphs.items()}
        checksums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        manifest = msgspec.structs.replace(self.manifest, checksums=checksums)
        files[MANIFEST] = msgspec.json.format(msgspec.json.encode(manifest))
        models_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=models_dir) as scratch:
            draft = Path(scratch) / self.version
            draft.mkdir()
            for name, data in files.items():
                write_durably(draft / name, data)
            return draft.rename(models_dir / self.version)


class _Format(msgspec.Struct):
    format: int


def read_manifest(folder: Path) -> Manifest:
    data = _read(folder / MANIFEST)
    try:
        if (found := msgspec.json.decode(data, type=_Format).format) > BUNDLE_FORMAT:
            raise BundleError(
                f"The model in {folder} has format {found}, and this release reads {BUNDLE_FORMAT}; upgrade nextbasket."
            )
        manifest = msgspec.json.decode(data, type=Manifest)
    except msgspec.DecodeError as error:
        raise BundleError(f"{folder / MANIFEST} is damaged ({error}); copy or train the model again.") from error
    # Format 1 gave this name to two signals: first an item's, and then the visit's.
    signals = tuple(
        "last_basket_gap_days" if name == "last_gap_days" and name in manifest.signals[:place] else name
        for place, name in enumerate(manifest.signals)
    )
    # The folder's name is the version, so that a copy can be renamed.
    return msgspec.structs.replace(manifest, version=folder.name, signals=signals)


def _signal_versions(manifest: Manifest) -> dict[str, int]:
    return dict.fromkeys(manifest.signals, 1) | manifest.signal_versions


def write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BundleError(f"{path} cannot be read ({error.strerror}); copy or train the model again.") from error
