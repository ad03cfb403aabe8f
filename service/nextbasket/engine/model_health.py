"""Which versions in the models folder could not serve, and why. Each reads files, so call it on a thread."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from nextbasket.errors import BundleError
from nextbasket.model.registry import Registry

_REMEDY = "copy or train the model again."


def damaged_versions(models_dir: Path, serving: str | None) -> dict[str, str]:
    registry = Registry(models_dir)
    versions = [*registry.versions(), *registry.activations()[-1:]]
    return {version: damage for version in versions if (damage := _damage(registry, version, serving))}


def active_model_problem(models_dir: Path, serving: str | None) -> str | None:
    registry = Registry(models_dir)
    if (active := registry.active()) and (damage := _damage(registry, active, serving)):
        meanwhile = f" Until then, the service keeps {serving} in memory and serves that." if serving else ""
        return f"The active model, {active}, does not load. {damage}{meanwhile}"
    return None


def _damage(registry: Registry, version: str, serving: str | None) -> str | None:
    changes = []
    with suppress(OSError):  # the check says what is missing
        changes += [(file.name, file.stat().st_ctime_ns) for file in (registry.models_dir / version).iterdir()]
    # Loading finds more than checksums do, but it is slow, so it is kept for an active version that does not serve.
    load = version == registry.active() and version != serving
    return _checked(registry.models_dir, version, load, frozenset(changes))


@lru_cache(maxsize=1_024)
def _checked(models_dir: Path, version: str, load: bool, changes: frozenset[tuple[str, int]]) -> str | None:
    """`changes` is only part of the cache's key: a version is checked again when one of its files has changed."""
    registry = Registry(models_dir)
    try:
        if load:
            registry.load(version)
        else:
            for name, checksum in registry.manifest(version).checksums.items():
                with (models_dir / version / name).open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() != checksum:
                        return f"{file.name} does not match its checksum; {_REMEDY}"
    except BundleError as error:
        return str(error)
    except OSError as error:
        return f"{error.filename} cannot be read ({error.strerror}); {_REMEDY}"
    return None
