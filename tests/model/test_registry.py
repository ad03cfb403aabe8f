from dataclasses import replace

import msgspec

from nextbasket.model.registry import Registry


def test_pruning_keeps_the_newest_the_active_one_and_its_rollback(trained, tmp_path):
    registry = Registry(tmp_path)
    for version in "123456":
        replace(trained, manifest=msgspec.structs.replace(trained.manifest, version=version)).save(tmp_path)
    for version in "431":
        registry.activate(version)
    assert registry.prune(keep=2) == ["2", "4"]
    assert registry.versions() == ["1", "3", "5", "6"] and not list(tmp_path.glob(".writing-*"))
    assert (registry.active(), registry.rollback()) == ("1", "3")


def test_pruning_a_folder_that_does_not_exist_makes_none(tmp_path):
    assert Registry(tmp_path / "typo").prune(keep=1) == [] and not list(tmp_path.iterdir())
