import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from nextbasket.errors import BundleError
from nextbasket.model.bundle import Bundle
from nextbasket.model.registry import Registry
from nextbasket.scoring.signals import VERSIONS


@pytest.fixture
def folder(models_dir, bundle, tmp_path):
    return shutil.copytree(models_dir / bundle.version, tmp_path / "one")


def edit_manifest(folder, **fields):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.mark.parametrize(
    "name", ["manifest.json", "items.json", "tables.npz", "encode.onnx", "terms.onnx", "blend.onnx"]
)
def test_a_cut_or_missing_file_is_refused_by_name(folder, name):
    path = folder / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(BundleError, match=name):
        Bundle.load(folder)
    path.unlink()
    with pytest.raises(BundleError, match=name):
        Bundle.load(folder)


@pytest.mark.parametrize(
    ("fields", "remedy"),
    [
        ({"format": 99}, "upgrade"),
        ({"signals": ["moon"]}, "moon.*train it again"),
        ({"signal_versions": {"count": 99}}, "count.*upgrade"),
    ],
)
def test_a_bundle_for_another_release_says_what_to_do(folder, fields, remedy):
    edit_manifest(folder, **fields)
    with pytest.raises(BundleError, match=remedy):
        Bundle.load(folder)


def test_a_bundle_loads_after_a_signal_has_changed_and_names_it(folder, monkeypatch):
    assert Bundle.load(folder).outdated_signals == []
    monkeypatch.setitem(VERSIONS, "count", VERSIONS["count"] + 1)
    assert Bundle.load(folder).outdated_signals == ["count"]


def test_a_further_prediction_is_saved_loaded_and_checked(bundle, tmp_path):
    extras = {"extra_graphs": {"weather": bundle.network.terms}, "extra_tables": {"rain": np.ones(3, np.float32)}}
    loaded = Bundle.load(folder := replace(bundle, **extras).save(tmp_path))
    assert loaded.extra_graphs["weather"].data == bundle.network.terms.data
    assert loaded.extra_tables["rain"].tolist() == [1, 1, 1]
    (folder / "weather.onnx").write_bytes(b"")
    with pytest.raises(BundleError, match=r"weather\.onnx"):
        Bundle.load(folder)


def test_a_bundle_holds_no_user_and_no_path(folder):
    data = b"".join(path.read_bytes() for path in folder.iterdir())
    assert b"user-1" not in data
    assert sys.prefix.encode() not in data
    assert str(Path.cwd()).encode() not in data


def test_rollback_walks_back_through_the_activations(folder):
    registry = Registry(folder.parent)
    for name in ("two", "three"):
        shutil.copytree(folder, folder.parent / name)
    for name in ("three", "one", "two"):
        registry.activate(name)
    assert (registry.rollback(), registry.rollback(), registry.active()) == ("one", "three", "three")
    with pytest.raises(BundleError, match="none to go back to"):
        registry.rollback()


def test_a_damaged_or_unknown_version_cannot_become_active(folder):
    registry = Registry(folder.parent)
    (folder / "blend.onnx").write_bytes(b"")
    for version in ("one", "../one", "none"):
        with pytest.raises(BundleError):
            registry.activate(version)
    assert registry.active() is None
