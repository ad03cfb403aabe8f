import pytest

from nextbasket.orders import FileError

MAGENTO = "order_id,customer_id,created_at,sku,qty_ordered,qty_canceled,qty_refunded,qty_returned,status\n"


def two_orders(names, first, second):
    return f"customer_id,order_id,date,sku,{names}\na,1,2024-01-05,tea,{first}\nb,2,2024-01-05,mug,{second}\n"


@pytest.mark.parametrize(
    ("names", "cancelled", "kept"),
    [
        ("order_status,payment_status", "completed,refunded", "completed,paid"),
        ("financial_status,order_status", "pending,cancelled", "paid,completed"),
        ("cancelled,refunded", "no,yes", "no,no"),
        ("line_status,status", "shipped,refunded", "shipped,paid"),
        ("status,status", "shipped,refunded", "shipped,paid"),
        ("state", "canceled", "complete"),
        ("state,State", "CA,canceled", "NY,complete"),
        ("refund_status", "refunded", "cancelled"),
        ("cancelled_at,cancellation_date", ",2024-01-06", "1970-01-01 00:00:00,1/1/1970 12:00 AM"),
    ],
)
def test_any_status_or_flag_cancels_an_order(read, names, cancelled, kept):
    orders = read(two_orders(names, cancelled, kept))
    assert (orders.lines["basket_id"].to_list(), orders.cancelled) == (["2"], [("a", "1")])


@pytest.mark.parametrize(
    ("names", "first", "reason"),
    [
        ("order_status,payment_status", "new,failed", "failed or draft order"),
        ("event_type,type", "pos,refund", "return"),
    ],
)
def test_a_second_column_can_mark_an_unpaid_order_or_a_return(read, names, first, reason):
    assert read(two_orders(names, first, "new,paid")).skip_reasons == {reason: 1}


def test_a_named_status_counts_beside_the_others(read):
    orders = read(two_orders("Lage,payment_status", "storniert,paid", "offen,refunded"), status_column="Lage")
    assert orders.cancelled == [("a", "1"), ("b", "2")]
    assert "status = Lage and payment_status" in orders.describe()


def test_a_state_of_an_address_is_no_status(read):
    orders = read(two_orders("state", "CA", "Nevada"))
    assert orders.counts["lines"] == 2
    assert "status" not in "".join(note.partition(": ")[2] for note in orders.notes)
    assert "Nevada" not in orders.describe()


def test_cancelled_and_refunded_units_come_off(read):
    orders = read(
        MAGENTO + "1,a,2024-01-01,tea,1.0000,0.0000,1.0000,0,closed\n2,a,2024-01-02,tea,1.0000,1.0000,0,0,complete\n"
        "3,a,2024-01-03,tea,5.0000,1,2,2,complete\n3,a,2024-01-03,mug,0.8,0.7,-0.1,,complete\n"
        "4,a,2024-01-04,tea,2,,,,closed\n"
    )
    assert orders.lines.select("basket_id", "item_id", "quantity").rows() == [("3", "tea", 2), ("4", "tea", 2)]
    assert (orders.cancelled, orders.skip_reasons) == ([("a", "1"), ("a", "2")], {"cancelled or refunded": 3})


@pytest.mark.parametrize(("refunded", "left"), [(1, [2]), (3, [])])
def test_units_refunded_since_an_older_export_come_off_once(read, refunded, left):
    old = "order_id,customer_id,created_at,sku,qty_ordered\n1,a,2024-01-01,tea,3\n"
    new = f"{MAGENTO}1,a,2024-01-01,tea,3,0,{refunded},0,complete\n"
    for orders in (read(old, new), read(new, old), read(new, new)):
        assert orders.lines["quantity"].to_list() == left


def test_a_net_quantity_is_not_reduced_again(read):
    assert read(two_orders("Quantity (- Refund),Refunded Qty", "2,1", "1,0")).lines["quantity"].to_list() == [2, 1]


def test_an_unreadable_refunded_quantity_is_refused(read):
    with pytest.raises(FileError, match="row 2: 'all' cannot be read as a quantity"):
        read(MAGENTO + "1,a,2024-01-01,tea,1,0,all,0,closed\n")
