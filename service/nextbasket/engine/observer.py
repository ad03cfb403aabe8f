"""What the engine reports about its work. No report names a user."""

from typing import Protocol

from nextbasket.model.manifest import Manifest


class Observer(Protocol):
    """Called on the event loop, once for a whole batch of requests, so each method must be quick."""

    def redis_time(self, seconds: float) -> None:
        """One round trip."""

    def onnx_time(self, seconds: float) -> None:
        """One call of the model: a batch of answers, or one profile."""

    def items_stored(self, total: int, unknown: int) -> None:
        """Lines of new baskets, and those of them whose item the active model never saw."""

    def answered(self, total: int, fallbacks: int) -> None:
        """Answers, and those of them whose source is `popular`."""

    def accuracy(self, default: float, frequency: float) -> None:
        """NDCG@10 of one arriving basket, under the default strategy and under `frequency`."""

    def model_changed(self, manifest: Manifest) -> None:
        """This model serves from now on. The first one is reported too."""


class NullObserver:
    """Ignores every report."""

    def _ignore(self, *_: object, **__: object) -> None:
        pass

    redis_time = onnx_time = items_stored = answered = accuracy = model_changed = _ignore
