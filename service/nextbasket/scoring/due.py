"""When a customer's items fall due. The filter and the explanation both ask here, so they agree."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Doubles, Floats, Mask, Records
from nextbasket.customers.baskets import DAY_SECONDS
from nextbasket.scoring import empg
from nextbasket.shop.figures import FIGURES
from nextbasket.timing import rhythm

GIVEN_UP_CYCLES = 3
# An item bought once can fall due where this many of its buyers, and this share of them, have bought it again.
MIN_RETURNERS, MIN_RETURN_SHARE = 2, 0.03
_BUYERS, _RETURNERS = FIGURES.index("buyers"), FIGURES.index("returners")


class Cycles(NamedTuple):
    """An entry for each row. The days are NaN where nobody has bought the item again."""

    usual_days: Floats  # between the customer's purchases, or an estimate where they made only one
    days: Floats  # from the last purchase until the next is due
    recurs: Mask  # whether the item can be due at all

    def due_s(self, rows: Records) -> Doubles:
        """In whole seconds, as an explanation gives it."""
        due_s: Doubles = rows["last_s"] + np.floor(self.days.astype(np.float64).round(6) * DAY_SECONDS)
        return due_s

    def is_current(self, rows: Records, at_s: Doubles | float) -> Mask:
        """Whether the item recurs, and the customer has not given it up."""
        current: Mask = self.recurs & (at_s - rows["last_s"] < GIVEN_UP_CYCLES * DAY_SECONDS * self.days)
        return current


CyclesOf = Callable[[Records, Floats], Cycles]  # from rows and their items' figures


def cycles_by_formula(rows: Records, figures: Floats) -> Cycles:
    """For a bundle without a timing model."""
    days = empg.usual_interval_days(rows, figures)
    return Cycles(days, days, recurs=rows["visits"] > 1)


def cycles_by_model(rows: Records, figures: Floats, own: rhythm.Rhythm[Floats], predicted_days: Floats) -> Cycles:
    bought_again, returners = rows["visits"] > 1, figures[_RETURNERS]
    days = np.where(bought_again | (returners > 0.5), np.maximum(predicted_days, rhythm.SHORTEST_DAYS), np.nan)
    others_return = returners > np.maximum(MIN_RETURNERS - 0.5, MIN_RETURN_SHARE * figures[_BUYERS])
    return Cycles(np.where(bought_again, rhythm.usual_days(own), days), days, bought_again | others_return)
