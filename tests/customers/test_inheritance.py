import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextbasket.customers.inheritance import as_one_item
from nextbasket.customers.statistics import ROW, item_keys
from tests.shops import basket, fold

gaps = st.lists(st.integers(1, 40), min_size=2, max_size=12)


def as_one(days, bought):
    """The old and the new item's rows joined, and the row of the same purchases under one id."""
    apart = fold([basket(day, "bread", *items) for day, items in zip(days, bought, strict=True)])
    earlier, later = np.sort(apart.rows_of(item_keys(["old", "new"])), order="last_basket")[:, None]
    together = fold([basket(day, "bread", "new") for day in days])
    return as_one_item(earlier, later)[0], together.rows_of(item_keys(["new"]))[0]


@settings(derandomize=True, max_examples=50)
@given(gaps, st.randoms(use_true_random=False))
def test_purchases_of_two_items_in_any_order_join_as_if_they_were_of_one(gaps, random):
    bought = [["old"], ["new"], *([random.choice(["old", "new"])] for _ in gaps[2:])]
    found, expected = as_one(np.cumsum(gaps).tolist(), bought)
    for field in ROW.names[1:]:
        assert found[field] == pytest.approx(expected[field], abs=6 if field == "sums" else 0.1), field


def test_a_basket_that_held_both_items_counts_once():
    found, expected = as_one([0, 10, 20, 30], [["old"], ["old"], ["old", "new"], ["new"]])
    for field in ("count", "visits", "visit_gaps", "pattern", "gap_days"):
        assert found[field].tolist() == expected[field].tolist(), field
