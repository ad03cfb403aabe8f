import pytest

from nextbasket.orders import FileError, ReadOptions, read_catalogue
from nextbasket.orders.catalogue import match_catalogue
from nextbasket.shop.item import ItemFacts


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


def test_a_catalogue_gives_every_fact_of_an_item(save):
    text = (
        "sku,categories,price,group,replaced_by,boost,unavailable_at,attributes,url\n"
        'A,"Shirts, Sale",$9.50,tees,B,2,north|7,"{""size"": 1}",/a\n'
    )
    facts = {"price": 9.5, "group": "tees", "replaced_by": "B", "boost": 2, "unavailable_at": ("north", "7")}
    assert read_catalogue([save(text)]) == [
        ItemFacts("A", None, "Shirts", categories=("Shirts", "Sale"), attributes={"size": 1, "url": "/a"}, **facts)
    ]


@pytest.mark.parametrize(("other", "right"), [("Shirts", ("Shirts", "Sale")), ("Mugs", ("Shirts, Sale",))])
def test_a_category_with_a_comma_is_several_where_its_parts_stand_alone_too(save, other, right):
    assert read_catalogue([save(f'sku,category\nA,"Shirts, Sale"\nB,{other}\n')])[0].all_categories == right


@pytest.mark.parametrize(
    ("names", "yes", "no"),
    [
        ("stock,status", "3,active", "3,draft"),
        ("Existencias,Activo", "3,sí", "0,sí"),
        ("Qty on hand,is_discontinued", "3,0", "3,1"),
        ("stock,in stock", "0,yes", "3,no"),
        ("sold out,low stock amount", "no,0", "yes,5"),
    ],
)
def test_stock_status_and_publishing_must_all_allow_a_sale(save, names, yes, no):
    assert [item.available for item in read_catalogue([save(f"sku,{names}\nA,{yes}\nB,{no}\n")])] == [True, False]


def test_an_item_is_on_sale_while_one_location_has_it(save):
    items = read_catalogue([save("sku,location,available\nA,north,2\nA,south,0\nB,north,0\n")])
    assert [(item.available, item.unavailable_at) for item in items] == [(True, ("south",)), (False, ("north",))]


@pytest.mark.parametrize("total", ["Total,,9", ",Grand Total,9"])
def test_a_total_is_no_item_but_a_product_may_be_named_so(save, total):
    assert [item.item_id for item in read_catalogue([save(f"sku,name,stock\nA,Total,9\n{total}\n")])] == ["A"]
