"""Intervals and tests that hold however often someone looks at them.

Arms are compared on the square roots of their means. The variance of a sum of purchases grows with the sum, and that
of its root does not, so the normal approximation holds early, also for an arm in which hardly anyone has bought.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Doubles, Mask
from nextbasket.experiments.results import Lift

ERROR_RATE = 0.05  # the chance that any arm's interval ever misses
MISMATCH_ERROR_RATE = 0.01
_TIGHTEST_AT_ORDERS = 500  # the boundary is lowest here, and a fifth higher at a hundred times as many
_TIME_PER_ORDER = 8.2 / _TIGHTEST_AT_ORDERS  # the boundary at 5% has its minimum where t = 8.2
_POWER_MARGIN = 0.84  # standard errors, for a chance of 80% to see a difference that is there
_SHARE_PRIOR_CUSTOMERS = 20


def boundary(orders: float, error_rate: float) -> float:
    """The half-width of a confidence sequence in standard errors: Robbins' normal mixture.

        sqrt(2 (t + 1) / t · log(sqrt(t + 1) / α))

    Its time t is proportional to the orders, since evidence also grows while the same customers go on buying.
    """
    time = orders * _TIME_PER_ORDER
    return math.sqrt(2 * (time + 1) / time * math.log(math.sqrt(time + 1) / error_rate))


class RootMean(NamedTuple):
    """The square root of what an arm bought, as a multiple of what was expected of its customers."""

    value: float
    variance: float


def root_mean(amounts: Doubles, expected: Doubles, in_arm: Mask) -> RootMean:
    """Takes the customers of all arms, of whom some have bought, and some are in this arm."""
    own_amounts, own_expected = amounts[in_arm], expected[in_arm]
    # An arm that has had no large order yet looks steadier than it is, so all arms together set a floor.
    dispersion = max(_dispersion(own_amounts, own_expected), _dispersion(amounts, expected))
    # Nor is an arm ever surer than to within one buyer.
    dispersion += float(amounts.sum() / np.count_nonzero(amounts)) / len(own_amounts)
    total = float(own_expected.sum())
    return RootMean(math.sqrt(own_amounts.sum() / total), dispersion / (4 * total))


def _dispersion(amounts: Doubles, expected: Doubles) -> float:
    """The variance that the expectation leaves, per unit bought."""
    residuals = amounts - expected * (amounts.sum() / expected.sum())
    return float(residuals @ residuals / amounts.sum()) if amounts.any() else 0.0


@dataclass(frozen=True, slots=True)
class Comparison:
    arm: RootMean
    control: RootMean
    orders: float  # of the two
    error_rate: float

    def lift(self) -> Lift:
        """By Fieller's theorem: the ratios r for which (arm − r · control)² ≤ z² (its variance)."""
        arm, control, z = self.arm, self.control, boundary(self.orders, self.error_rate)
        arm_margin = arm.value**2 - z**2 * arm.variance  # above 0 where the arm's mean surely is
        control_margin = control.value**2 - z**2 * control.variance
        product = arm.value * control.value
        larger_root = product + math.sqrt(max(product**2 - arm_margin * control_margin, 0))
        return Lift(
            estimate=(arm.value / control.value) ** 2 - 1 if control.value else None,
            low=(arm_margin / larger_root) ** 2 - 1 if arm_margin > 0 else -1.0,
            high=(larger_root / control_margin) ** 2 - 1 if control_margin > 0 else None,
        )

    def growth_to_show(self, lift: float) -> float:
        """How many times its present size the experiment needs, to show a true lift of this size."""
        gap = math.sqrt(1 + lift) - 1  # between the roots, which are near 1
        growth = 1.0
        for _ in range(20):  # the boundary moves with the size; each step goes half of the way, in logarithms
            z = boundary(self.orders * growth, self.error_rate) + _POWER_MARGIN
            growth = math.sqrt(growth * z**2 * (self.arm.variance + self.control.variance) / gap**2)
        return growth


def sizes_mismatch(sizes: Sequence[int], shares: Sequence[float]) -> bool:
    """Whether the Bayes factor of any other shares (a Dirichlet mixture) against these has passed 1 / α."""
    log_factor = math.lgamma(_SHARE_PRIOR_CUSTOMERS) - math.lgamma(_SHARE_PRIOR_CUSTOMERS + sum(sizes))
    for size, share in zip(sizes, shares, strict=True):
        prior = _SHARE_PRIOR_CUSTOMERS * share
        log_factor += math.lgamma(prior + size) - math.lgamma(prior) - size * math.log(share)
    return log_factor > -math.log(MISMATCH_ERROR_RATE)
