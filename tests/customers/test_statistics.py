import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextbasket.customers.baskets import Basket
from nextbasket.customers.fold import advance, advance_all
from nextbasket.customers.profile import HEAD_ROWS, head_rows, pack, unpack
from nextbasket.customers.statistics import FADING, faded_sums, item_keys
from tests.shops import basket, fold, histories


def test_a_row_holds_what_can_be_counted_by_hand():
    statistics = fold([basket(0, "tea"), basket(7, "milk", "tea"), basket(10, "tea"), basket(14, "milk")])
    (milk,) = statistics.rows_of(item_keys(["milk"]))
    assert (milk["count"], milk["first_basket"], milk["last_basket"], milk["pattern"]) == (2, 2, 4, 0b101)
    assert (milk["last_s"] - milk["first_s"], milk["gap_days"]) == (7 * 86_400, 7)
    assert statistics.habits[:3] == (4, 2, 5)


def test_a_purchase_counts_half_after_its_half_life():
    rows = fold([basket(0, "milk"), basket(7, "milk")]).rows
    sums = dict(zip(FADING, faded_sums(rows, np.array([3.0]), np.array([7.0]))[:, 0], strict=True))
    assert sums["days_7"] == pytest.approx(0.5 + 0.25, abs=0.01)
    assert sums["baskets_3"] == pytest.approx((1 + 2 ** (-1 / 3)) / 2, abs=0.01)


def test_the_usual_quantity_is_the_mean():
    assert fold([Basket("a", 1, {"ham": 0.25}), Basket("b", 2, {"ham": 0.75})]).rows["quantity"] == 0.5


def test_an_item_never_bought_has_an_empty_row():
    rows = fold([basket(0, "b", "c")]).rows_of(item_keys("abcd"))
    assert rows["count"].tolist() == [0, 1, 1, 0]


def test_a_purchase_leaves_the_pattern_after_32_baskets():
    baskets = [basket(0, "rare"), *(basket(day, "daily") for day in range(1, 40)), basket(40, "rare")]
    assert fold(baskets).rows_of(item_keys(["rare"]))["pattern"] == 1


@given(histories, st.integers(0, 12))
def test_neither_the_division_among_calls_nor_the_order_of_items_changes_a_bit(history, cut):
    turned = [Basket(b.basket_id, b.timestamp_us, dict(reversed(b.items.items()))) for b in history]
    assert pack(advance(unpack(*pack(fold(turned[:cut]))), turned[cut:])) == pack(fold(history))


@given(st.lists(st.tuples(histories, st.integers(0, 12)), max_size=5))
def test_users_who_are_folded_together_do_not_touch_each_other(users):
    together = advance_all([(fold(history[:cut]), history[cut:]) for history, cut in users])
    assert list(map(pack, together)) == [pack(fold(history)) for history, _ in users]


def test_a_long_history_keeps_its_staple_in_a_bounded_head_and_loses_nothing():
    statistics = fold([basket(day, "staple", f"once-{day}") for day in range(500)])
    head, tail = pack(statistics)
    rows = head_rows(head)
    assert len(rows) == HEAD_ROWS
    assert item_keys(["staple"])[0] in rows["key"]
    assert unpack(head, tail).rows.tobytes() == statistics.rows.tobytes()


def test_a_profile_of_another_format_asks_for_a_refold():
    head, tail = pack(fold([basket(0, "milk")]))
    assert unpack(b"\xff\xff" + head[2:], tail) is None


@pytest.mark.parametrize("hour", [9, 23.5])
def test_an_order_an_hour_later_belongs_to_the_same_visit(hour):
    statistics = fold([basket(day + (hour + later) / 24, "tea") for day in (0, 30, 60) for later in (0, 1)])
    (tea,), habits = statistics.rows, statistics.habits
    assert (tea["count"], tea["visits"], tea["last_quantity"], tea["earlier_quantity"]) == (6, 3, 2, 2)
    assert tea["visit_gaps"].tolist() == pytest.approx([30, 30, 0], abs=0.05)
    assert (habits.visits, habits.visit_gap_1, habits.visit_gap_2, habits.visit_gap_3) == (3, 30, 30, 0)
    assert habits.visits_30 == 1 + 0.5 + 0.25


def test_orders_around_the_clock_make_one_visit_a_day():
    statistics = fold([basket(hour / 24, "tea") for hour in range(72)])
    assert statistics.habits.visits == statistics.rows["visits"] == 3


def test_a_basket_dated_1970_is_a_purchase_but_starts_no_gap():
    statistics = fold([Basket("null date", 0, {"tea": 1}), basket(0, "tea"), basket(40, "tea")])
    (tea,), habits = statistics.rows, statistics.habits
    assert (tea["count"], tea["visits"], tea["visit_gaps"].tolist()) == (3, 2, [40, 0, 0])
    assert tea["last_s"] - tea["first_s"] == habits.last_visit_s - habits.first_visit_s == 40 * 86_400
