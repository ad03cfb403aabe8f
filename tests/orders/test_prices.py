import pytest


def baskets(orders):
    return [basket for _, history in orders.histories() for basket in history]


@pytest.mark.parametrize(
    ("names", "cells", "price"),
    [
        ("qty;price", "2;4.99", 4.99),
        ("qty;Unit Price", "2;$1,204.50", 1204.5),
        ("Menge;Einzelpreis", "2;4,99 €", 4.99),
        ("Menge;Preis", "2;5,-", 5),
        ("qty;price", "2;USD 0", 0),
        ("qty;line_total", "3;0.30", 0.1),
        ("qty;Gross Sales;Net Sales", "2;$36.00;$30.00", 15),
        ("AMOUNT;SALES_PRICE", "2;30", 15),
        ("qty_ordered;qty_refunded;line_total", "4;1;20", 5),
        ("qty;price", "2;on request", None),
        ("qty;price", "2;1.200", None),
        ("qty;price", "2;1e99", None),
        ("qty;total", "2;30", None),
    ],
)
def test_a_price_is_that_of_one_unit_and_a_doubtful_one_is_left_out(read, names, cells, price):
    (basket,) = baskets(read(f"date;customer;sku;{names}\n2024-01-05;a;tea;{cells}\n"))
    assert basket.prices.get("tea") == price


def test_a_repeated_item_has_the_mean_price_of_its_priced_units(read):
    rows = (
        "a,2024-01-05,tea,3,1\na,2024-01-05,tea,1,5\na,2024-01-05,tea,1,\na,2024-01-05,mug,1,\nb,2024-01-05,mug,1,7\n"
    )
    assert [basket.prices for basket in baskets(read("user,date,sku,qty,price\n" + rows))] == [{"tea": 2}, {"mug": 7}]


def test_a_location_on_any_row_of_an_order_or_in_a_file_of_orders_is_the_baskets(read):
    one = read("user,order,date,sku,store_id\na,1,2024-01-05,tea,\na,1,2024-01-05,mug,7.0\na,2,2024-01-06,mug,\n")
    two = read("user,order,date,location\na,1,2024-01-05,7\na,2,2024-01-06,\n", "order,sku\n1,tea\n2,mug\n")
    for orders in (one, two):
        assert [basket.location for basket in baskets(orders)] == ["7", None]
