"""Files whose rows are not simply the lines of orders, and names that are known only by their words."""

import pytest

HEAD = "customer_id,order_id,date,sku,qty\n"


def bought(orders):
    return orders.lines.select("user_id", "basket_id", "item_id", "quantity").rows()


@pytest.mark.parametrize(
    "header",
    [
        "IdCliente,IdVenta,Fecha,IdProducto,Cantidad",
        "Klantnummer,Bestelnummer,Besteldatum,Artikelnummer,Aantal",
        "N° client,N° de commande,Date de la commande,Référence produit,Quantité",
        "CUST_CODE,WebOrderNo,SHOP_DATE,PROD_CODE,QTY_SOLD",
        "Código do cliente,Número do pedido,Data,Código do produto,Qtde",
    ],
)
def test_a_name_is_known_by_its_words(read, header):
    assert bought(read(f"{header}\na,1,2024-01-15,tea,2\nb,2,2024-01-15,tea,-1\n")) == [("a", "1", "tea", 2)]


@pytest.mark.parametrize("column", ["sales_channel_id", "order_item_id", "SalesOrderDetailID", "parent_order_id"])
def test_another_id_is_not_the_orders(read, column):
    assert bought(read(f"user,date,sku,{column}\na,2024-01-15,tea,1\n")) == [("a", "day-2024-01-15", "tea", 1)]


@pytest.mark.parametrize(
    ("column", "events"),
    [("event", "view addtocart transaction"), ("behavior_type", "pv fav buy"), ("type", "click cart order")],
)
def test_only_the_purchases_of_an_event_log_count(read, column, events):
    rows = "".join(f"{1705300000000 + n},v{n},{event},tea\n" for n, event in enumerate(events.split()))
    orders = read(f"timestamp,visitorid,{column},itemid\n{rows}")
    assert (orders.lines["user_id"].to_list(), orders.skip_reasons) == (["v2"], {"view, cart or other event": 2})


@pytest.mark.parametrize("names", ["Item 1,Qty 1,Item 2,Qty 2", "sku_1,quantity_1,sku_2,quantity_2"])
def test_numbered_columns_are_an_orders_lines(read, names):
    orders = read(f"user,order,date,Address 1,{names}\na,1,2024-01-15,x,tea,1,jam,2\n,2,2024-01-16,x,tea,1,,\n")
    assert bought(orders) == [("a", "1", "jam", 2), ("a", "1", "tea", 1)]
    assert orders.skipped.select("row", "reason").rows() == [(3, "no customer")]


@pytest.mark.parametrize(("names", "cells"), [("product,qty", "2 x tea|jam,3"), ("sku,qty", "tea|jam,2|1")])
def test_a_list_gives_its_own_quantities(read, names, cells):
    orders = read(f"user,order,date,{names}\na,1,2024-01-15,{cells}\n", item_separator="|")
    assert bought(orders) == [("a", "1", "jam", 1), ("a", "1", "tea", 2)]


def test_names_with_commas_are_no_lists(read):
    names = ["Tea, green", "Tea, black", "Mug, green", "Tea"]
    assert read("user,date,product\n" + "".join(f'a,2024-01-15,"{name}"\n' for name in names)).item_ids == set(names)


def test_tips_and_shipping_lines_are_no_products(read):
    rows = "T,Tip,line_item", ",Tip,line_item", "S,Flat rate,shipping"
    orders = read("user,date,sku,item name,item type\n" + "".join(f"a,2024-01-15,{row}\n" for row in rows))
    assert (orders.item_ids, orders.skip_reasons) == ({"T"}, {"tip, fee or custom amount": 2})


def test_a_phone_stands_in_for_an_email_and_an_email_has_no_letter_case(read):
    cells = "Pat@Example.com,555 0100", "pat@example.com,", ",(555) 010-0199", ",555-010-0199", ",0000000"
    orders = read("email,phone,date,sku\n" + "".join(f"{each},2024-01-15,tea\n" for each in cells))
    assert orders.lines.select("user_id", "quantity").rows() == [("5550100199", 2), ("pat@example.com", 2)]


def test_an_order_id_on_the_first_row_only_holds_the_order_together(read):
    orders = read(f"{HEAD}a,1,2024-01-15 09:00,tea,1\na,,2024-01-15 09:00,jam,1\n")
    assert orders.lines["basket_id"].to_list() == ["1", "1"]


def test_a_file_of_orders_may_call_their_id_just_id(read):
    orders = read("id,user_id,created_at\n1,a,2024-01-15\n", "id,order_id,product_id\n9,1,tea\n")
    assert bought(orders) == [("a", "1", "tea", 1)]


def test_a_day_of_the_month_goes_with_its_year_and_month(read):
    assert bought(read("user,year,month,day,sku\na,2024,3,5,tea\n")) == [("a", "day-2024-03-05", "tea", 1)]


@pytest.mark.parametrize(
    ("edited", "right"),
    [("a,1,2024-01-15 09:00,tea,3\n", ("a", "1", "tea", 3)), ("b,1,2024-01-15 09:00,tea,1\n", ("b", "1", "tea", 1))],
)
def test_an_edited_order_is_taken_from_the_export_that_ends_later(read, edited, right):
    old = f"{HEAD}a,1,2024-01-15 09:00,tea,1\na,1,2024-01-15 09:00,jam,1\n"
    new = f"{HEAD}{edited}c,2,2024-02-15 09:00,jam,1\n"
    for orders in (read(old, new), read(new, old)):
        assert bought(orders) == [right, ("c", "2", "jam", 1)]
        assert orders.skip_reasons == {"order edited in a later export": 2}
