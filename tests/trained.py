"""Real, tiny, exported models."""

from dataclasses import replace

import msgspec
import pytest

from nextbasket.model.registry import Registry
from tests.planted import CATALOGUE, planted_histories


@pytest.fixture(scope="session")
def trained():
    from nextbasket.model.train_options import TrainOptions
    from nextbasket_training.pipeline import train
    from nextbasket_training.timeline import timeline

    # With fewer users, so few carts hold chips that it is luck whether the blend learns what goes with them.
    return train(timeline(planted_histories(users=200)), CATALOGUE, TrainOptions(gamma=0.5, epochs=6))


@pytest.fixture(scope="session")
def models_dir(trained, tmp_path_factory):
    """Holds one active bundle. Copy the folder before changing it."""
    folder = tmp_path_factory.mktemp("models")
    Registry(folder).activate(trained.save(folder).name)
    return folder


@pytest.fixture(scope="session")
def bundle(models_dir):
    registry = Registry(models_dir)
    return registry.load(registry.active())


@pytest.fixture(scope="session")
def second_bundle(trained, tmp_path_factory):
    """The folder of a later version of the same weights."""
    manifest = msgspec.structs.replace(trained.manifest, version=f"{trained.version}-second")
    return replace(trained, manifest=manifest).save(tmp_path_factory.mktemp("second"))
