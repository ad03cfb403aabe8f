"""The model that serves now."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from nextbasket.customers.baskets import Basket
from nextbasket.customers.profile import Profile, pack
from nextbasket.customers.statistics import Statistics
from nextbasket.engine.observer import Observer
from nextbasket.engine.processes import other_process
from nextbasket.engine.results import ModelInfo, NoModelError
from nextbasket.errors import BundleError
from nextbasket.model.bundle import Bundle
from nextbasket.model.encoder import PROFILES_AT_ONCE, Encoder
from nextbasket.model.recommender import Recommender
from nextbasket.model.registry import Registry
from nextbasket.shop.shop import Shop

log = logging.getLogger(__name__)

Profiler = Callable[[Sequence[Statistics]], Awaitable[list[Profile]]]
_RETRY_SECONDS = 5  # a refused bundle may be one that is still being copied


class LiveModel:
    def __init__(self, models_dir: Path | None, shop: Shop, observer: Observer) -> None:
        self.recommender: Recommender | None = None
        self._registry = Registry(models_dir) if models_dir else None
        self._shop, self._observer = shop, observer
        self._item_ids: set[str] = set()
        self._refused: tuple[str, float, BundleError] | None = None

    def require(self) -> Recommender:
        if self.recommender is None:
            raise NoModelError
        return self.recommender

    async def refresh(self, version: str | None = None) -> None:
        """Takes up this version or the active one. Raises BundleError for a bad one, and keeps the old."""
        version = version or (self._registry.active() if self._registry else None)
        if not self._registry or not version or (self.recommender and self.recommender.version == version):
            return
        if self._refused and self._refused[0] == version and time.monotonic() < self._refused[1]:
            raise self._refused[2].with_traceback(None)
        try:
            bundle = await asyncio.to_thread(self._registry.load, version)
        except BundleError as error:
            self._refused = version, time.monotonic() + _RETRY_SECONDS, error
            raise
        self._serve(bundle)

    async def take_latest_sound(self) -> None:
        """The active version, or where that is damaged, the one that the other workers have kept."""
        if self._registry:
            for version in reversed(self._registry.activations()):
                with suppress(BundleError):
                    return self._serve(await asyncio.to_thread(self._registry.load, version))
        return None

    def _serve(self, bundle: Bundle) -> None:
        self.recommender = Recommender(bundle, self._shop)
        self._shop.adopt(bundle.network.items)
        self._item_ids = {item.item_id for item in bundle.network.items}
        self._observer.model_changed(bundle.manifest)
        log.info("Model %s is serving.", bundle.version)
        if outdated := bundle.outdated_signals:
            log.warning("Train again: this release has changed %d of the signals that the model reads.", len(outdated))

    async def profiles(self, users: Sequence[Statistics], recommender: Recommender | None = None) -> list[Profile]:
        """Without any model, profiles that the first one will complete."""
        if not (recommender := recommender or self.recommender):
            return list(map(pack, users))
        profiles: list[Profile] = []
        for start in range(0, len(users), PROFILES_AT_ONCE):
            if start:
                await asyncio.sleep(0)  # so that reads wait a millisecond or two at most
            started = time.perf_counter()
            profiles += recommender.profiles(users[start : start + PROFILES_AT_ONCE])
            self._observer.onnx_time(time.perf_counter() - started)
        return profiles

    @contextmanager
    def profiler(self, elsewhere: bool) -> Iterator[Profiler]:
        """`profiles`, on another core if that is wanted and there is a model to run."""
        if elsewhere and self._registry and self.recommender:
            with other_process() as other:
                yield partial(other.run, _profiles_elsewhere, self._registry.models_dir / self.recommender.version)
        else:
            yield self.profiles

    def report_stored(self, baskets: Sequence[Basket]) -> None:
        if self.recommender and baskets:
            known = [item_id in self._item_ids for basket in baskets for item_id in basket.items]
            self._observer.items_stored(len(known), known.count(False))

    def info(self) -> ModelInfo:
        manifests = []
        if self._registry:
            for version in self._registry.versions():
                with suppress(BundleError):
                    manifests.append(self._registry.manifest(version))
        return ModelInfo(self.recommender.bundle.manifest if self.recommender else None, manifests)


def _profiles_elsewhere(folder: Path, users: Sequence[Statistics]) -> list[Profile]:
    return _own_encoder(folder).profiles(users)


@cache
def _own_encoder(folder: Path) -> Encoder:
    bundle = Bundle.load(folder)
    return Encoder(bundle.network, bundle.tag)
