"""What the blend reads. Training and serving both compute it here, from what came before the visit.

Every module of this package is imported, so a new group needs only its own file.
"""

import importlib
import pkgutil
from collections.abc import Collection
from typing import NamedTuple, Self

from nextbasket.scoring.signals.group import GROUP_OF, Signals

__all__ = ["ALL_SIGNALS", "VERSIONS", "SignalNames", "Signals"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


class SignalNames(NamedTuple):
    """The signals that one model reads, in the order of its inputs."""

    per_candidate: tuple[str, ...]
    per_visit: tuple[str, ...]

    @classmethod
    def of(cls, names: Collection[str]) -> Self:
        per_visit = tuple(name for name in names if GROUP_OF[name].per_visit)
        return cls(tuple(name for name in names if name not in per_visit), per_visit)

    @property
    def all(self) -> tuple[str, ...]:
        return self.per_candidate + self.per_visit


VERSIONS = {name: group.version for name, group in GROUP_OF.items()}
# Those with a scale come first, so that one call takes all the logarithms.
ALL_SIGNALS = SignalNames.of(sorted(GROUP_OF, key=lambda name: GROUP_OF[name].scales[name] is None))
