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


class StoreUnavailableError(NextbasketError):
    """Redis cannot do the job now. A write may or may not have landed, and is safe to repeat."""

    def __init__(self, message: str, kind: StoreErrorKind = "unreachable") -> None:
        super().__init__(message)
        self.kind = kind


class StoreRefusedError(StoreUnavailableError):
    """This Redis, its address or its data is not fit for use, and waiting will not change that."""

    def __init__(self, message: str, kind: StoreErrorKind = "refused") -> None:
        super().__init__(message, kind)
