"""Takes out the noise that no arm causes: huge orders, and what a customer's earlier spending foretold (CUPED)."""

import numpy as np

from nextbasket.arrays import Doubles, Records

CAP_QUANTILE, CAP_FACTOR = 0.95, 3
_EARLIER = ("month_orders", "month_revenue", "year_orders", "year_revenue")
_LEAST_BUYERS = 20  # to fit a regression on
_LEAST_EXPECTED = 0.05  # as a share of the mean


def cap_of(amounts: Doubles) -> float:
    """The most that one customer counts for. It is one figure for all arms, and only outliers reach it."""
    of_buyers = amounts[amounts > 0]
    return CAP_FACTOR * float(np.quantile(of_buyers, CAP_QUANTILE, method="lower")) if len(of_buyers) else 0.0


def capped(amounts: Doubles) -> Doubles:
    return np.minimum(amounts, cap_of(amounts), dtype=np.float64)


def covariates_of(outcomes: Records) -> Doubles:
    """Shape (customers, covariates): earlier spending, and the exposure's day, which sets the time left to buy."""
    earlier = np.stack([capped(outcomes[name]) for name in _EARLIER])
    day = outcomes["exposure_day"]
    return np.vstack([day, earlier, earlier * day]).T


def expected_amounts(amounts: Doubles, covariates: Doubles) -> Doubles:
    """Each customer's amount as a regression over all arms predicts it, or the mean where that predicts as well.

    A customer is left out of their own prediction, so a fit to noise cannot narrow an interval.
    """
    mean = np.full(len(amounts), amounts.mean())
    if np.count_nonzero(amounts) < _LEAST_BUYERS:
        return mean
    deviations, centred = amounts - mean, covariates - covariates.mean(axis=0)
    centred /= np.maximum(centred.std(axis=0), 1e-12)
    weights = centred @ np.linalg.pinv(centred.T @ centred, rtol=1e-9, hermitian=True)
    leverage = np.einsum("ij,ij->i", weights, centred)
    predicted = (weights @ (centred.T @ deviations) - leverage * deviations) / (1 - leverage)
    expected: Doubles = np.maximum(mean + predicted, _LEAST_EXPECTED * mean)
    return expected if np.var(amounts - expected) < np.var(amounts) else mean
