from datetime import UTC, datetime

import pytest

from nextbasket.orders import FileError
from nextbasket.shop.item import ItemFacts

CREDITED = "negative amount (a refund or a coupon)"


def bought(orders):
    return orders.lines.drop("timestamp", "price", "location").rows()


def test_shopify_has_its_status_on_the_first_row_and_few_skus(read):
    orders = read(
        "Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem sku,Cancelled at,Id,"
        "Receipt Number\n"
        "#1,a@example.com,partially_refunded,2024-05-11 09:55:16 -0400,2,Tea,,,661,\n"
        "#1,a@example.com,,2024-05-11 09:55:16 -0400,1,Mug,'007,,,\n"
        "#2,a@example.com,refunded,2024-05-12 10:00:00 -0400,1,Tea,,,662,\n"
        "#2,a@example.com,,2024-05-12 10:00:00 -0400,1,Mug,'007,,,\n"
        "#3,b@example.com,paid,2024-05-13 10:00:00 -0400,1,Tea,,2024-05-14 08:00:00 -0400,663,\n"
        "#4,,paid,2024-05-13 11:00:00 -0400,1,Tea,,,664,\n"
    )
    assert bought(orders) == [("a@example.com", "#1", "007", 1), ("a@example.com", "#1", "Tea", 2)]
    assert orders.cancelled == [("a@example.com", "#2"), ("b@example.com", "#3")]
    assert orders.skip_reasons == {"cancelled or refunded": 3, "no customer": 1}
    assert orders.items == [ItemFacts("007", "Mug"), ItemFacts("Tea", "Tea")]
    assert "Statuses taken as purchases: 'partially_refunded'." in orders.describe()


def test_square_has_date_time_and_zone_apart_and_refunds_as_events(read):
    orders = read(
        "Date,Time,Time Zone,Category,Item,Qty,SKU,Net Sales,Transaction ID,Event Type,Customer ID,Customer Name\n"
        "2024-08-15,14:00:00,Eastern Time (US & Canada),Pots,Mug,2,M1,$36.00,T1,Payment,C1,Dee\n"
        "2024-08-16,09:00:00,London,Pots,Mug,1,M1,$18.00,T2,Payment,C1,Dee\n"
        "2024-08-17,14:00:00,Eastern Time (US & Canada),Pots,Mug,1,M1,-$18.00,T1,Refund,C1,Dee\n"
    )
    assert orders.lines.drop("price", "location").rows() == [
        ("C1", "T1", datetime(2024, 8, 15, 18, tzinfo=UTC), "M1", 2),
        ("C1", "T2", datetime(2024, 8, 16, 8, tzinfo=UTC), "M1", 1),
    ]
    assert (orders.skip_reasons, orders.items) == ({"return": 1}, [ItemFacts("M1", "Mug", "Pots")])


def test_woocommerce_counts_what_was_not_refunded_and_leaves_failed_orders_open(read):
    orders = read(
        "Order Number,Order Status,Order Date,Email (Billing),Item #,SKU,Name,Quantity,Quantity (- Refund)\n"
        "10,Completed,2024-01-05 10:00,a@example.com,1,T1,Tea,3,2\n"
        "10,Completed,2024-01-05 10:00,a@example.com,2,M1,Mug,1,0\n"
        "11,wc-cancelled,2024-01-06 10:00,a@example.com,1,T1,Tea,1,1\n"
        "12,Failed,2024-01-07 10:00,a@example.com,1,T1,Tea,1,1\n"
    )
    assert bought(orders) == [("a@example.com", "10", "T1", 2)]
    assert (orders.cancelled, orders.items) == ([("a@example.com", "11")], [ItemFacts("T1", "Tea")])


def test_magento_numbers_its_lines_with_item_id(read):
    orders = read("item_id,order_id,customer_email,created_at,sku,qty_ordered\n1,9,a@b.c,2024-01-05,TEA,2.0000\n")
    assert bought(orders) == [("a@b.c", "9", "TEA", 2)]


def test_a_list_of_orders_without_items_is_refused_with_its_columns(read):
    with pytest.raises(FileError, match=r"no item \(product\) column.*'Purchase Date', 'Customer Email'"):
        read('ID,"Purchase Date","Customer Email"\n')


def test_amount_is_a_quantity_in_tafeng_and_money_elsewhere(read):
    tafeng = read("TRANSACTION_DT,CUSTOMER_ID,PRODUCT_ID,AMOUNT,SALES_PRICE\n11/13/2000,00418683,0047,2,30\n")
    assert bought(tafeng) == [("00418683", "day-2000-11-13", "0047", 2)]
    other = read("date,customer,sku,amount\n2024-01-05,a,tea,4.99\n2024-01-06,a,tea,-4.99\n")
    assert (bought(other), other.skip_reasons) == ([("a", "day-2024-01-05", "tea", 1)], {CREDITED: 1})


@pytest.mark.parametrize(
    ("names", "purchase", "credit"),
    [
        ("qty;amount", "1;4,99", "1;-4,99"),
        ("qty;Unit Price", "1;$4.99", "1;($4.99)"),
        ("qty;Price;Line Total", "1;4.99;4.99", "1;4.99;4.99-"),
        ("Menge;Betrag", "1;5,-", "1;5,00- €"),
        ("qty;total", "1;-0.00", "1;-$0.01"),
        ("qty;total", "1; $-   ", "1;$-5"),
        ("qty;Gross Sales;Discounts;Net Sales", "1;$2.00;-$3.00;-$1.00", "1;-$2.00;$3.00;$1.00"),
        ("qty;line_total;total", "1;20;-30", "1;-50;-30"),
        ("AMOUNT;SALES_PRICE", "1;30", "1;-30"),
    ],
)
def test_a_negative_amount_is_no_purchase_and_a_discounted_or_free_item_is(read, names, purchase, credit):
    orders = read(f"date;customer;order;sku;{names}\n2024-01-05;a;1;tea;{purchase}\n2024-01-05;a;1;mug;{credit}\n")
    assert (bought(orders), orders.skip_reasons, orders.cancelled) == ([("a", "1", "tea", 1)], {CREDITED: 1}, [])


def test_instacart_orders_and_their_products_make_dated_baskets(read):
    orders = read(
        "order_id,product_id,add_to_cart_order,reordered\n7,196,1,0\n7,140,2,0\n5,196,1,1\n3,12,1,0\n99,1,1,0\n",
        "order_id,user_id,eval_set,order_number,order_dow,order_hour_of_day,days_since_prior_order\n"
        "3,1,prior,3,3,07,0.0\n7,1,prior,1,2,08,\n5,1,prior,2,3,07,15.0\n4,1,test,4,3,09,7.0\n",
    )
    assert orders.lines.select("basket_id", "timestamp").unique(maintain_order=True).rows() == [
        ("7", datetime(2017, 1, 3, 8, 0, 1, tzinfo=UTC)),
        ("5", datetime(2017, 1, 18, 7, 0, 2, tzinfo=UTC)),
        ("3", datetime(2017, 1, 18, 7, 0, 3, tzinfo=UTC)),
    ]
    assert orders.skip_reasons == {"no customer": 1, "order without lines": 1}


def test_a_file_of_orders_gives_its_lines_their_customer_and_status(read):
    orders = read(
        "order_id,customer_id,date,status\n1,a,2024-01-05,paid\n2,a,2024-01-06,refunded\n3,a,2024-01-07,failed\n",
        "order_id,sku\n1,tea\n2,mug\n3,pot\n",
    )
    assert (bought(orders), orders.cancelled) == ([("a", "1", "tea", 1)], [("a", "2")])


def test_options_name_any_other_column(read):
    text = "Wer,Wann,Was,sku\na,2024-01-05,tea,1\n"
    orders = read(text, user_column="wer", timestamp_column="Wann", item_column="Was")
    assert bought(orders) == [("a", "day-2024-01-05", "tea", 1)]
    assert "customer = Wer, date = Wann, product = Was" in orders.describe()
    with pytest.raises(FileError, match="--user-column and --timestamp-column"):
        read(text)
    with pytest.raises(FileError, match="no column 'Beleg' for --basket-column"):
        read(text, basket_column="Beleg")


def test_a_customers_name_is_not_taken_for_a_products(read):
    assert read("Name,Email,Date,SKU\nDee,a@b.c,2024-01-05,tea\n").items == []


def test_woocommerce_guests_are_not_one_customer(read):
    orders = read("customer_id,billing_email,date,sku\n0,a@b.c,2024-01-05,tea\n7,d@b.c,2024-01-05,mug\n")
    assert (bought(orders), orders.skip_reasons) == ([("7", "day-2024-01-05", "mug", 1)], {"no customer": 1})


@pytest.mark.parametrize("guest", ["0", "-1"])
@pytest.mark.parametrize("contact", ["email", "Customer Name"])
def test_a_placeholder_customer_of_several_people_is_no_customer(read, guest, contact):
    header = f"customer_id,{contact},date,sku\n"
    first, second = f"{guest},ann,2024-01-05,tea\n7,bo,2024-01-05,mug\n", f"{guest},cy,2024-01-05,pot\n"
    for orders in (read(header + first + second), read(header + first, header + second)):
        assert (bought(orders), orders.skip_reasons) == ([("7", "day-2024-01-05", "mug", 1)], {"no customer": 2})


def test_a_real_customer_zero_is_kept(read):
    text = "customer_id,{},date,sku\n0,a@b.c,2024-01-05,tea\n0,A@b.c,2024-01-06,tea\n0,,2024-01-07,tea\n"
    for column in ("email", "note"):
        assert read(text.format(column)).lines["user_id"].to_list() == ["0"] * 3


def test_a_numbered_category_loses_a_spreadsheets_decimals(read):
    assert read("user,date,sku,aisle_id\na,2024-01-05,tea,104.0\n").items == [ItemFacts("tea", None, "104")]
