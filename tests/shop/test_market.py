import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextbasket.customers.statistics import NO_STATISTICS, item_keys
from nextbasket.shop import market
from nextbasket.shop.counting import counts_change
from nextbasket.shop.counts import RECENT_DAYS
from nextbasket.shop.figures import SHARES
from nextbasket.shop.item_table import ItemTable
from nextbasket.shop.shop import Shop
from tests.shops import basket, detailed_histories, fold, shop_of


def leaders(shop):
    rows = shop.market.leaders()
    return [shop.items.item_ids[row] for row in rows[shop.market.sold(rows)]]


def figures(shop, item_ids):
    return shop.market.figures(shop.items.register(item_ids))


def details(shop):
    rows, market = shop.items.register("abcdefgh"), shop.market
    followers = map(market.transitions.followers, item_keys("abcdefgh").tolist())
    return (
        [values.tolist() for values in market.prices.figures(rows)],
        [(market.locations.baskets(name), market.locations.sales(name, rows).tolist()) for name in ("north", "south")],
        [
            (each.baskets, [shop.items.item_ids[row] for row in each.best], each.holding(rows).tolist())
            for each in followers
        ],
    )


@settings(max_examples=60)
@given(st.lists(detailed_histories(), min_size=1, max_size=3), st.randoms(use_true_random=False))
def test_changes_in_any_order_give_the_figures_of_a_fresh_snapshot(users, rng):
    steps = [(user, each) for user, history in enumerate(users) for each in history]
    rng.shuffle(steps)
    held, shop = [[] for _ in users], Shop()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(market, "LEADERS", 3)
        for user, each in steps + steps[: len(steps) // 3]:  # the second time cancels
            before, cancel = held[user], each in held[user]
            held[user] = (
                [b for b in held[user] if b != each] if cancel else sorted([*held[user], each], key=lambda b: b.order)
            )
            shop.market.apply(counts_change(NO_STATISTICS, before, held[user]))
            assert leaders(shop) == leaders(shop_of(held))
    assert np.array_equal(figures(shop, "abcdefgh"), figures(shop_of(held), "abcdefgh"))
    assert details(shop) == details(shop_of(held))


def test_what_sells_now_leads_what_used_to():
    shop = shop_of([[basket(3 * day, "old" if day < 35 else "new") for day in range(40)] for _ in range(20)])
    assert leaders(shop) == ["new", "old"]


def test_one_basket_after_a_months_silence_barely_moves_the_shares():
    users = [[basket(day, "bread", f"special-{day // 5}") for day in range(n % 3, 20, 3)] for n in range(150)]
    item_ids = ["bread", "special-0", "special-3"]
    before, after = (figures(shop_of(each), item_ids) for each in (users, [*users, [basket(50, "ladder")]]))
    assert after[SHARES] == pytest.approx(before[SHARES], rel=0.05)


def test_emptying_a_day_asks_for_the_older_day_that_becomes_recent():
    history = [basket(day, "milk") for day in range(RECENT_DAYS + 1)]
    shop = shop_of([history])
    assert not shop.market.needs_snapshot
    shop.market.apply(counts_change(fold(history[:-1]), history[-1:], ()))
    assert shop.market.needs_snapshot


def test_the_item_table_finds_every_key_and_refuses_a_stranger():
    table, item_ids = ItemTable(), [str(n) for n in range(5_000)]
    for start in range(0, 5_000, 100):
        table.register(item_ids[start : start + 100])
    assert table.find(item_keys(item_ids)).tolist() == list(range(5_000))
    with pytest.raises(KeyError):
        table.find(item_keys(["stranger"]))
