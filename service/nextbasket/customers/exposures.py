"""A customer's first exposure to each experiment."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Self

import msgspec

from nextbasket.customers.baskets import SECOND_US


class Exposure(msgspec.Struct, frozen=True, array_like=True, gc=False):
    arm: int  # its place among the experiment's arms
    at_us: int
    ordered_that_second: bool = False  # a basket of the same second was stored already

    @classmethod
    def new(cls, arm: int, at_us: int, last_basket_us: int) -> Self:
        return cls(arm, at_us, last_basket_us // SECOND_US == at_us // SECOND_US)

    def precedes(self, timestamp_us: int) -> bool:
        """Shops date orders to the second, so one that follows at once can seem to lie just before the exposure."""
        whole_second_us = self.at_us - self.at_us % SECOND_US
        return timestamp_us >= self.at_us or (timestamp_us == whole_second_us and not self.ordered_that_second)


Exposures = Mapping[str, Exposure]  # by the experiment's salt
NO_EXPOSURES: Exposures = MappingProxyType({})


def arm_in(exposures: Exposures, salt: str) -> int | None:
    return exposures[salt].arm if salt in exposures else None


def earliest(ours: Exposures, theirs: Exposures) -> Exposures:
    """Of two records of one customer. The choice is blind to the arms, so it favours none."""
    earlier = {salt: other for salt, other in theirs.items() if salt not in ours or other.at_us < ours[salt].at_us}
    return {**ours, **earlier}
