import numpy as np

from nextbasket.shop import catalogue
from nextbasket.shop.item import EMPTY, ItemFacts
from nextbasket.shop.shop import Shop


def marked(shop, mask):
    return {shop.items.item_ids[row] for row in mask.nonzero()[0]}


def test_another_bundles_defaults_replace_the_last_ones_and_leave_the_shops_own():
    shop = Shop()
    shop.adopt([ItemFacts("tea", "Tea", "Drinks"), ItemFacts("bag", recommendable=False)])
    shop.catalogue.update([ItemFacts("tea", price=2.0)])
    shop.adopt([ItemFacts("tea", "Tea", "Leaves")])
    assert [shop.catalogue.get(item_id) for item_id in ("tea", "bag")] == [
        ItemFacts("tea", "Tea", "Leaves", price=2),
        None,
    ]
    assert marked(shop, shop.catalogue.categories.any_of(("Drinks",))) == set()
    assert marked(shop, shop.catalogue.hidden) == set()


def test_clearing_every_fact_leaves_nothing_in_the_indexes():
    shop = Shop()
    facts = {"categories": ("A", "B"), "group": "g", "replaced_by": "c", "boost": 2.0, "unavailable_at": ("north",)}
    shop.catalogue.update(ItemFacts(item_id, **facts) for item_id in "ab")
    relations = shop.catalogue.relations
    assert marked(shop, shop.catalogue.categories.any_of(("B",))) == {"a", "b"}
    assert all([relations.variants, relations.successors, relations.boosts])
    shop.catalogue.update(ItemFacts(item_id, **EMPTY) for item_id in "ab")
    assert not any([relations.variants, relations.successors, relations.boosts])
    masks = shop.catalogue.categories.any_of(("B",)), shop.catalogue.unavailable_at.any_of(("north",))
    assert not np.any([*masks, shop.catalogue.hidden[: len(shop.items)]])


def test_a_bundle_leaves_out_only_a_mass_of_unsold_items_that_the_store_names(monkeypatch):
    shop = Shop()
    shop.adopt([ItemFacts("bundled", "Bundled")])
    shop.catalogue.update([ItemFacts("sold", "Sold"), ItemFacts("unsold", "Unsold"), ItemFacts("bundled", price=1.0)])
    assert len(shop.catalogue.for_training({"sold"})) == 3
    monkeypatch.setattr(catalogue, "_UNSOLD_IN_A_BUNDLE", 1)
    assert [item.name for item in shop.catalogue.for_training({"sold"})] == ["Bundled", "Sold"]
