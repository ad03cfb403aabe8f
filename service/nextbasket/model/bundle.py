"""The files of a model bundle: an immutable, checked folder with no pickle and no user's data."""

import hashlib
import io
import os
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import onnxruntime

from nextbasket.customers.statistics import Array
from nextbasket.errors import BundleError
from nextbasket.model.manifest import BUNDLE_FORMAT, Manifest
from nextbasket.scoring.signals import SIGNALS, VISIT_SIGNALS
from nextbasket.shop.catalogue import ItemFacts

MANIFEST = "manifest.json"
_ITEMS, _TABLES, _TRIAL = "items.json", "tables.npz", "trial-blend.onnx"
_GRAPHS = ("encode", "terms", "blend")


class Tables(NamedTuple):
    """By item_index, over the network's items and one last row for every other item."""

    output: Array  # (items + 1, state): an item's logit is its row times the user's state
    correlation_index: Array
    correlation_weight: Array
    companion_index: Array
    companion_weight: Array
    gamma_prior: Array  # (items + 1, 2): MPG's a and β
    taste: Array  # (items + 1, taste): items that the same users buy point the same way
    rhythm: Array  # (items + 1, clock): the hours and weekdays at which an item sells more than others
    item_loyalty: Array  # (items + 1, 3): how readily it is bought again
    words: Array  # (every item of the bundle, words): codes for the telling words of its name
    word_weights: Array
    loyalty: Array  # (every item of the bundle, 3): the same for its category


class Graph:
    """An ONNX graph on one thread: a worker is a process per core."""

    def __init__(self, data: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every input shape ever seen
        self.data = data
        self._session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, *inputs: Array) -> list[Array]:
        outputs: list[Array] = self._session.run(self._outputs, dict(zip(self._inputs, inputs, strict=True)))
        return outputs


@dataclass(frozen=True)
class Network:
    """All that a write needs, and that training needs before there is a blend."""

    items: list[ItemFacts]  # best sellers first; the network knows the first `len(tables.output) - 1`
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

    @property
    def version(self) -> str:
        return self.manifest.version

    @cached_property
    def tag(self) -> bytes:
        """Marks the profiles that this model made."""
        return hashlib.blake2b(msgspec.json.encode(self.manifest), digest_size=8).digest()

    def on_trial(self) -> "Bundle":
        """The model for which its validation baskets are still held out."""
        return replace(self, blend=Graph(self.trial_blend))

    @classmethod
    def load(cls, folder: Path) -> "Bundle":
        manifest = read_manifest(folder)
        if manifest.signals != SIGNALS + VISIT_SIGNALS:
            raise BundleError(f"The model in {folder} reads other signals than this release computes; train it again.")
        files = {
            name: _read(folder / name) for name in (_ITEMS, _TABLES, _TRIAL, *(f"{graph}.onnx" for graph in _GRAPHS))
        }
        for name, data in files.items():
            if hashlib.sha256(data).hexdigest() != manifest.checksums.get(name):
                raise BundleError(f"{folder / name} does not match its checksum; copy or train the model again.")
        encode, terms, blend = (Graph(files[f"{graph}.onnx"]) for graph in _GRAPHS)
        items = [
            ItemFacts(key, name, kind, None, shown) for key, name, kind, shown in msgspec.json.decode(files[_ITEMS])
        ]
        tables = Tables(**np.load(io.BytesIO(files[_TABLES]), allow_pickle=False))
        return cls(manifest, Network(items, tables, manifest.settings.window, encode, terms), blend, files[_TRIAL])

    def save(self, models_dir: Path) -> Path:
        """The folder appears whole or not at all."""
        network, tables = self.network, io.BytesIO()
        np.savez(tables, **network.tables._asdict())
        items = [(item.item_id, item.name, item.category, item.recommendable) for item in network.items]
        files = {_ITEMS: msgspec.json.encode(items), _TABLES: tables.getvalue(), _TRIAL: self.trial_blend}
        for name, graph in zip(_GRAPHS, (network.encode, network.terms, self.blend), strict=True):
            files[f"{name}.onnx"] = graph.data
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
    # The folder's name is the version, so that a copy can be renamed.
    return msgspec.structs.replace(manifest, version=folder.name)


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
