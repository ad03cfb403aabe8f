"""Each platform's export of orders, read with no options."""

import pytest

SHOPIFY = (
    "Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,"
    "Lineitem discount,Id,Phone,Location\n"
    "#1,,paid,2024-01-15 10:00:00 +0000,2,Mug - Red,6.00,,1.00,71,15550100199,Kiosk\n"
    "#1,,,2024-01-15 10:00:00 +0000,1,Tip,2.00,,0.00,,,\n"
    "#1,,,2024-01-15 10:00:00 +0000,1,Jam,3.00,J,0.00,,,\n"
    "#2,a@b.c,expired,2024-01-16 10:00:00 +0000,1,Jam,3.00,J,0.00,72,,\n"
    "#2,a@b.c,,2024-01-16 10:00:00 +0000,1,Oats,3.00,O,0.00,,,\n"
)
# A file, and its lines as customer, order, item, quantity and price.
EXPORTS = {
    "Shopify": (SHOPIFY, [("+15550100199", "#1", "J", 1, 3), ("+15550100199", "#1", "Mug - Red", 2, 5.5)]),
    "Square": (
        "Date,Time,Item,Qty,Price Point Name,SKU,Gross Sales,Net Sales,Transaction ID,Event Type,Customer ID\n"
        "2024-01-15,10:00:00,Latte,2,Large,,$9.00,$8.00,T,Payment,C\n"
        "2024-01-15,10:00:00,Bun,1,Regular,,$2.00,$2.00,T,Payment,C\n"
        "2024-01-15,10:00:00,Custom Amount,1,,,$1.00,$1.00,T,Payment,C\n",
        [("C", "T", "Bun", 1, 2), ("C", "T", "Latte - Large", 2, 4)],
    ),
    "Magento": (
        "item_id,order_id,parent_item_id,customer_email,created_at,product_type,sku,qty_ordered,price,discount_amount\n"
        "1,9,,a@b.c,2024-01-15,bundle,KIT,2,20,4\n2,9,1,a@b.c,2024-01-15,simple,A,2,0,0\n",
        [("a@b.c", "9", "KIT", 2, 18)],
    ),
    "Magento without parent ids": (
        "order_id,customer_email,created_at,product_type,sku,qty_ordered,price\n"
        "9,a@b.c,2024-01-15,configurable,TEE,1,20\n9,a@b.c,2024-01-15,simple,TEE,1,0\n",
        [("a@b.c", "9", "TEE", 1, 20)],
    ),
    "Amazon": (
        "order-id\torder-item-id\tpurchase-date\tbuyer-email\tsku\t"
        "quantity-purchased\titem-price\titem-promotion-discount\n"
        "111-2\t5\t2024-01-15T10:00:00+00:00\tx@m.example\tA\t3\t30.00\t-3.00\n",
        [("x@m.example", "111-2", "A", 3, 9)],
    ),
    "Etsy": (
        "Sale Date,Item Name,Buyer,Quantity,Price,Transaction ID,Listing ID,Order ID,Variations,SKU\n"
        '03/04/24,Ring,Jo (jo1),1,12.00,5,6,7,"Size:M,Personalization:For Al",\n',
        [("Jo (jo1)", "7", "Ring - Size:M", 1, 12)],
    ),
    "Wix": (
        "Order #,Date,Time,Total order quantity,"
        "Buyer's Email,Item's Name,Item's Variant,SKU,Qty,Item's Price,Payment status\n"
        '1,"Jan 15, 2024",9:15:51 AM,5,a@b.c,Tee,Size:L,,2,8.00,Paid\n',
        [("a@b.c", "1", "Tee - Size:L", 2, 8)],
    ),
    "H&M": ("t_dat,customer_id,article_id,price\n2020-09-20,c,0663,0.05\n", [("c", "day-2020-09-20", "0663", 1, 0.05)]),
    "dunnhumby": (
        "household_key,BASKET_ID,DAY,PRODUCT_ID,QUANTITY,SALES_VALUE,TRANS_TIME\n5,9,400,3,2,3.00,5\n",
        [("5", "9", "3", 2, 1.5)],
    ),
    "WebToffee": (
        "order_id,order_date,status,billing_email,line_item_1,line_item_2\n"
        "1,2024-01-15,wc-completed,a@b.c,name:Tea|sku:T|quantity:2|total:7.00,name:Jam|sku:|quantity:1|total:3.00\n",
        [("a@b.c", "1", "Jam", 1, 3), ("a@b.c", "1", "T", 2, 3.5)],
    ),
}


@pytest.mark.parametrize("platform", EXPORTS)
def test_an_export_gives_its_purchases_and_what_a_unit_cost(read, platform):
    text, lines = EXPORTS[platform]
    assert read(text).lines.drop("timestamp", "location").rows() == lines


def test_shopifys_own_ids_hold_orders_together_and_an_expired_one_is_not_cancelled(read):
    orders = read(SHOPIFY, basket_column="Id")
    assert (orders.lines.select("basket_id", "location").rows(), orders.cancelled) == ([("71", "Kiosk")] * 2, [])
    assert read(SHOPIFY).platform_ids == {"#1": "71", "#2": "72"}


@pytest.mark.parametrize(
    ("subtotal", "order_discount", "line_discount", "prices"),
    [
        pytest.param(27, 3, 0, [9, 4.5], id="a code for the order"),
        pytest.param(30, 4, 0, [10, 5], id="free shipping"),
        pytest.param(20, 10, 10, [5, 5], id="a discount on one line"),
        pytest.param(10, 24, 10, [2.5, 2.5], id="all three"),
        pytest.param(20, 0, 0, [10, 5], id="a subtotal that an edit lowered"),
    ],
)
def test_shopifys_discount_on_an_order_is_shared_among_its_lines(read, subtotal, order_discount, line_discount, prices):
    text = (
        "Name,Email,Subtotal,Discount Amount,Created at,"
        "Lineitem quantity,Lineitem name,Lineitem price,Lineitem discount\n"
        f"#1,a@b.c,{subtotal},{order_discount},2024-01-15,2,Jam,10.00,{line_discount}\n"
        "#1,a@b.c,,,2024-01-15,2,Tea,5.00,0\n"
        "#2,a@b.c,0,7,2024-01-16,1,Tea,7.00,0\n"
    )
    assert read(text).lines["price"].to_list() == [*prices, 0]


def test_woocommerces_erased_customers_are_not_one_customer(read):
    rows = "1,2024-01-15,deleted@site.invalid,T\n2,2024-01-15,a@b.c,T\n"
    assert read("Order Number,Order Date,Email (Billing),SKU\n" + rows).skip_reasons == {"no customer": 1}
