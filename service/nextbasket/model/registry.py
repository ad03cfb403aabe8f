"""A folder of bundles, and which of them serves."""

from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from nextbasket.errors import BundleError
from nextbasket.model.bundle import MANIFEST, Bundle, read_manifest, write_durably
from nextbasket.model.manifest import Manifest

# One version a line, in the order of activation. The last one serves.
_ACTIVE = "ACTIVE"


class Registry:
    def __init__(self, models_dir: Path) -> None:
        self.models_dir = models_dir

    def versions(self) -> list[str]:
        """Oldest first, since a version's name begins with its time."""
        return sorted(path.parent.name for path in self.models_dir.glob(f"[!.]*/{MANIFEST}"))

    def active(self) -> str | None:
        activated = self.activations()
        return activated[-1] if activated else None

    def load(self, version: str) -> Bundle:
        return Bundle.load(self._folder(version))

    def manifest(self, version: str) -> Manifest:
        return read_manifest(self._folder(version))

    def activate(self, version: str) -> None:
        """Only a bundle that loads can become active."""
        self.load(version)
        with self._lock():
            self._folder(version)  # it may have been pruned meanwhile
            self._write([*(other for other in self.activations() if other != version), version])

    def rollback(self) -> str:
        """Activates the version that served before this one, and returns it."""
        if len(self.activations()) > 1:
            with self._lock():
                versions = self.versions()
                if earlier := [version for version in self.activations()[:-1] if version in versions]:
                    self.load(earlier[-1])
                    self._write(earlier)
                    return earlier[-1]
        raise BundleError(f"No earlier model in {self.models_dir} has been active, so there is none to go back to.")

    def prune(self, keep: int) -> list[str]:
        """Deletes and returns all versions but the `keep` newest, the active one and the one that `rollback` takes."""
        if len(self.versions()) <= keep:
            return []
        with self._lock(), TemporaryDirectory(prefix=".writing-", dir=self.models_dir) as scratch:
            versions = self.versions()
            served = [version for version in self.activations() if version in versions]
            old = [version for version in versions[:-keep] if version not in served[-2:]]
            for version in old:  # moved first, so that none is ever seen half deleted
                (self.models_dir / version).rename(Path(scratch, version))
        return old

    def _folder(self, version: str) -> Path:
        if version not in self.versions():
            raise BundleError(f"{self.models_dir} holds no model {version!r}; see `nextbasket models list`.")
        return self.models_dir / version

    def activations(self) -> list[str]:
        """The versions that have served, in order."""
        try:
            return (self.models_dir / _ACTIVE).read_text(encoding="utf-8").splitlines()
        except FileNotFoundError:
            return []

    def _lock(self) -> FileLock:
        return FileLock(self.models_dir / f".{_ACTIVE}.lock")

    def _write(self, versions: list[str]) -> None:
        draft = self.models_dir / f".{_ACTIVE}.new"
        write_durably(draft, "".join(f"{version}\n" for version in versions).encode())
        draft.replace(self.models_dir / _ACTIVE)
