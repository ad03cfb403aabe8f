import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextbasket import limits
from nextbasket.errors import InvalidInputError
from nextbasket.shop.item import EMPTY, ItemFacts, check_attributes
from nextbasket.shop.stored_item import StoredItem, pack_item, unpack_item

TEA = ItemFacts("tea", "Tea", "Drinks", False, False, ("Drinks", "Sale"), 0.0, {"url": "/t"}, "g", "b", 2.0, ("x",))
changes = st.builds(
    ItemFacts,
    st.just("tea"),
    name=st.sampled_from([None, "", "Tea"]),
    category=st.sampled_from([None, "", "Drinks"]),
    categories=st.sampled_from([None, (), ("Sale", "Leaves")]),
    available=st.sampled_from([None, True, False]),
    price=st.sampled_from([None, EMPTY["price"], 0.0, 3.5]),
)


def stored(*changes):
    item = StoredItem("tea")
    for change in changes:
        item = unpack_item(pack_item(item.changed(change)))
    return item


def test_every_fact_is_kept_until_it_is_cleared():
    assert stored(TEA, ItemFacts("tea")).facts() == TEA
    assert stored(TEA, ItemFacts("tea", **EMPTY)).facts() == ItemFacts("tea", available=True, recommendable=True)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"category": "Leaves"}, ("Leaves",)),
        ({"categories": ("A", "B", "A")}, ("A", "B")),
        ({"category": "B", "categories": ("A", "B")}, ("B", "A")),
        ({"categories": ()}, ()),
    ],
)
def test_category_is_the_first_of_categories_and_either_replaces_both(change, expected):
    facts = stored(TEA, ItemFacts("tea", **change)).facts()
    assert (facts.category, facts.all_categories) == (next(iter(expected), None), expected)


def test_the_shops_facts_override_the_bundles_and_those_the_order_files():
    item, bundled = StoredItem("tea").named_in_orders(ItemFacts("tea", "TEA 1KG", "Misc")), ItemFacts("tea", "Tea")
    assert item.facts(bundled) == ItemFacts("tea", "Tea", "Misc")
    assert item.changed(ItemFacts("tea", "Green tea")).facts(bundled).name == "Green tea"
    assert item.changed(ItemFacts("tea", "", "")).facts(bundled) == ItemFacts("tea")


@settings(derandomize=True, max_examples=50)
@given(st.lists(changes, max_size=5), st.integers())
def test_timed_changes_end_the_same_however_late_or_often_they_come(in_order, seed):
    deliveries = list(enumerate(in_order)) * 2
    random.Random(seed).shuffle(deliveries)
    item = StoredItem("tea")
    for modified_us, change in deliveries:
        item = item.changed(change, modified_us)
    assert item.facts() == stored(*in_order).facts()


def test_a_file_gives_way_to_later_changes_and_holds_back_none():
    item = StoredItem("tea").changed(ItemFacts("tea", price=2.0), modified_us=20)
    assert item.changed(TEA, exported_us=10).price == 2.0
    assert item.changed(TEA, exported_us=30).price == TEA.price
    assert item.changed(TEA, exported_us=30).changed(ItemFacts("tea", "Chai"), modified_us=25).name == "Chai"


def test_a_restore_fills_gaps_and_revives_nothing_that_was_cleared_or_removed():
    backup = stored(TEA)
    facts = stored(ItemFacts("tea", category="Leaves", price=EMPTY["price"])).filled_from(backup).facts()
    assert (facts.name, facts.all_categories, facts.price) == ("Tea", ("Leaves",), None)
    assert backup.without_facts().filled_from(backup) == backup.without_facts()


def nested(depth):
    return {"a": nested(depth - 1) if depth > 1 else 1}


@pytest.mark.parametrize(
    "attributes",
    [
        {"a": "é" * (limits.MAX_ATTRIBUTE_BYTES // 2)},
        nested(limits.MAX_ATTRIBUTE_DEPTH + 1),
        {"a": [float("nan")]},
        {"a": 2**64},
        {"a": "\ud800"},
    ],
)
def test_attributes_that_could_not_come_back_as_given_are_refused(attributes):
    check_attributes(ItemFacts("tea", attributes=nested(limits.MAX_ATTRIBUTE_DEPTH)), "attributes")
    with pytest.raises(InvalidInputError, match="attributes"):
        check_attributes(ItemFacts("tea", attributes=attributes), "attributes")
