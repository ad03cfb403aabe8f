"""Failures of the store. No message holds a password or a user's id."""

from nextbasket.errors import NextbasketError


class StoreUnavailableError(NextbasketError):
    """Redis cannot do the job now. A write may or may not have landed, and is safe to repeat."""


class StoreRefusedError(StoreUnavailableError):
    """This Redis, its address or its data is not fit for use, and waiting will not change that."""
