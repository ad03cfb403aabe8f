"""Failures of the store. No message holds a password or a user's id."""

from typing import Literal

from nextbasket.errors import NextbasketError

# What is wrong, in one word that is safe to show to anyone. The message can name a host or a path.
StoreErrorKind = Literal[
    "unreachable",  # Redis, or a node or replica that the call needs, does not answer
    "loading",  # it is reading its data after a start
    "full",  # its memory or its disk is; reads still work
    "refused",  # its version, settings, password or data need mending
]

DISK_FULL = "The disk that holds --data-dir is full; free some space, and writes go on by themselves."
_REFUSALS: dict[str, tuple[str, StoreErrorKind]] = {
    "OOM": ("Redis is out of memory; raise its `maxmemory`.", "full"),
    "MISCONF": ("Redis cannot write to its disk, which may be full; its log says why.", "full"),
    "CLUSTERDOWN": ("The Redis cluster is down.", "unreachable"),
    "NOREPLICAS": ("Redis has fewer working replicas than its `min-replicas-to-write`.", "unreachable"),
    "READONLY": ("Redis is a read-only replica.", "refused"),
}


class StoreUnavailableError(NextbasketError):
    """Redis cannot do the job now. A write may or may not have landed, and is safe to repeat."""

    def __init__(self, message: str, kind: StoreErrorKind = "unreachable") -> None:
        super().__init__(message)
        self.kind = kind


class StoreRefusedError(StoreUnavailableError):
    """This Redis, its address or its data is not fit for use, and waiting will not change that."""

    def __init__(self, message: str, kind: StoreErrorKind = "refused") -> None:
        super().__init__(message, kind)


def error_for(code: str, embedded: bool) -> StoreUnavailableError:
    """What it means that Redis refused a command with this code."""
    if code == "NOREPLICAS" and embedded:  # how the embedded server is made to stop taking writes
        return StoreUnavailableError(DISK_FULL, "full")
    return StoreUnavailableError(*_REFUSALS.get(code, (f"Redis refused a command with {code}.", "refused")))
