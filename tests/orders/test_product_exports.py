"""Shopify's and WooCommerce's exports of products, read with no options."""

import pytest

from nextbasket.orders import ReadOptions, read_catalogue
from nextbasket.orders.catalogue import match_catalogue
from nextbasket.shop.item import ItemFacts

SHOPIFY_HEADERS = [
    "Handle,Title,Vendor,Type,Published,Option1 Value,Option2 Value,Variant SKU,Variant Inventory Tracker,"
    "Variant Inventory Qty,Variant Inventory Policy,Variant Price,Image Src,Variant Image,Status\n",
    "URL handle,Title,Vendor,Type,Published on online store,Option1 value,Option2 value,SKU,Inventory tracker,"
    "Inventory quantity,Continue selling when out of stock,Price,Product image URL,Variant image URL,Status\n",
]
SHOPIFY_ROWS = (
    'tee,Tee,Acme,"Tops, knitted",true,Red,S,,shopify,0,continue,9.50,a.jpg,,active\n'
    "tee,,,,,Red,M,RM,shopify,-1,deny,9.50,b.jpg,m.jpg,\n"
    "tee,,,,,,,,,,,,c.jpg,,\n"
    "mug,Mug,,,true,Default Title,,MUG,,0,deny,4,,,active\n"
    "old-mug,Old mug,,,true,Default Title,,MUG,,0,deny,3,,,archived\n"
    "pot,Pot,,,true,S,,P1,shopify,5,deny,4,,,draft\n"
    "pot,,,,,L,,P2,shopify,5,deny,4,,,\n"
)
WOOCOMMERCE = (
    "ID,Type,SKU,Name,Published,In stock?,Stock,Date sale price ends,Sale price,Regular price,"
    "Categories,Images,Parent\n"
    '1,variable,,Mug,1,1,,,,,"Home > Cups\\, mugs, Sale","a.jpg, b.jpg",\n'
    "2,variation,M1,Mug - Red,1,backorder,-2,,4,5,,,id:1\n"
    "3,variation,,Mug - Blue,1,0,0,2020-01-31 23:59:59,4,5,,,id:1\n"
    "4,variable,POT,Pot,-1,1,,,,,Home,,\n"
    "5,variation,P1,Pot - S,1,1,,,,7,,,POT\n"
    "6,variation,,Pot - L,1,1,,,,8,,,POT\n"
)


def on_sale(items):
    return {item.item_id: item.available for item in items}


@pytest.mark.parametrize("header", SHOPIFY_HEADERS)
def test_a_shopify_variant_inherits_from_its_product_and_is_named_as_in_orders(save, header):
    items = read_catalogue([save(header + SHOPIFY_ROWS)])
    assert on_sale(items) == {"Tee - Red / S": True, "RM": False, "MUG": True, "P1": False, "P2": False}
    card = {"url": "/products/tee", "image": "m.jpg", "brand": "Acme"}
    assert ItemFacts("RM", "Tee - Red / M", "Tops, knitted", False, price=9.5, attributes=card, group="tee") in items


def test_a_woocommerce_variation_inherits_from_its_parent(save):
    items = {item.item_id: item for item in read_catalogue([save(WOOCOMMERCE)])}
    assert on_sale(items.values()) == {"M1": True, "Mug - Blue": False, "POT": False, "P1": False}
    red = items["M1"]
    assert (set(red.categories), red.group) == ({"Home", "Cups, mugs", "Sale"}, "id:1")
    assert (red.price, items["Mug - Blue"].price, red.attributes) == (4, 5, {"url": "/?p=1", "image": "a.jpg"})


def test_a_woocommerce_parent_is_an_item_where_orders_name_it(save):
    assert "Mug" in on_sale(match_catalogue(save(WOOCOMMERCE), ReadOptions(), {"Mug", "M1"}).items)


@pytest.mark.parametrize("draft", ["-1.0", "'-1", "\u22121", "(1)"])
def test_a_woocommerce_draft_stays_one_after_a_spreadsheet_saved_it(save, draft):
    rows = f"1.0,variable,,Mug,{draft},\n2.0,variation,M1,Mug - Red,1.0,id:1\n"
    assert on_sale(read_catalogue([save("ID,Type,SKU,Name,Published,Parent\n" + rows)])) == {"M1": False}
