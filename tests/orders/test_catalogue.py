import pytest

from nextbasket.orders import FileError, ReadOptions, read_catalogue
from nextbasket.orders.catalogue import match_catalogue
from nextbasket.shop.catalogue import ItemFacts


def test_an_empty_cell_says_nothing_and_a_later_row_wins(save):
    text = "SKU;Title;Category;In stock;Recommendable\n007;Tea;Drinks;12;\n8.0;Bag;;yes;FALSE\n\n007;;;0;\n"
    assert read_catalogue([save(text)]) == [
        ItemFacts("007", "Tea", "Drinks", available=False),
        ItemFacts("8", "Bag", None, available=True, recommendable=False),
    ]


def test_instacart_products_have_their_aisle_as_category(save):
    text = 'product_id,product_name,aisle_id,department_id\n1,"Tea, ""green""",61,19\n'
    assert read_catalogue([save(text)]) == [ItemFacts("1", 'Tea, "green"', "61")]


def test_a_product_without_a_sku_goes_by_its_name_as_in_orders(save):
    assert read_catalogue([save("sku,name\n,Tea\n")]) == [ItemFacts("Tea", "Tea")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("colour,size\nred,1\n", "no item column.*'colour'"),
        ("item_id,available\n1,maybe\n", "row 2: 'maybe' is no yes or no"),
        ("item_id,name\n4.71E+12,Tea\n", "row 2.*ruined"),
        ("item_id,name\n1,Mug\n,Tea\n", "row 3: 'Tea' has no item id"),
    ],
)
def test_a_catalogue_that_cannot_be_read_is_refused_with_the_cause(save, text, cause):
    with pytest.raises(FileError, match=cause):
        read_catalogue([save(text)])


@pytest.mark.parametrize(
    ("sold", "used", "item_ids"),
    [
        ({"1", "2"}, ["Product ID"], ["1", "2"]),
        ({"1", "T", "Mug"}, ["product_id"], ["1", "2"]),
        ({"1"}, ["item_id"], ["1", "2"]),
        ({"T", "Mug"}, ["product_id"], ["T", "Mug"]),
        ({"Tea", "Mug"}, ["Item"], ["Tea", "Mug"]),
        (set(), [], ["T", "Mug"]),
    ],
)
def test_a_catalogue_is_read_by_the_ids_of_the_orders(save, sold, used, item_ids):
    read = match_catalogue(save("product_id,sku,name\n1,T,Tea\n2,,Mug\n"), ReadOptions(), sold, used)
    assert [item.item_id for item in read.items] == item_ids


def test_stock_and_numbered_categories_are_read_as_spreadsheets_write_them(save):
    path = save("sku;category;stock\na;104.0;1\xa0200\nb;104;(2)\nc;10,400;1.200,5\nd;Tea 2.0;\u22120,5\n")
    assert [(item.category, item.available) for item in read_catalogue([path])] == [
        ("104", True),
        ("104", False),
        ("10400", True),
        ("Tea 2.0", False),
    ]
