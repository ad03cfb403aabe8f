import random
from datetime import UTC, datetime

import polars as pl
import pytest

from nextbasket.customers.baskets import Basket, to_microseconds
from nextbasket.limits import MAX_BASKET_ITEMS
from nextbasket.orders import FileError

HEADER = "user_id,basket_id,timestamp,item_id,quantity,status\n"
GOOD = "a,1,2024-01-05,tea,1,\n"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (",1,2024-01-05,mug,1,", "no customer"),
        ("NULL,2,2024-01-05,tea,1,", "no customer"),
        ("a,2,2024-01-05,4.71E+12,1,", "id ruined by a spreadsheet, like 4.71E+12"),
        ('a,"4,71E+12",2024-01-05,tea,1,', "id ruined by a spreadsheet, like 4.71E+12"),
        ("a,2,2024-01-05,tea,1,Canceled", "cancelled or refunded"),
        ("a,2,2024-01-05,tea,1,draft", "failed or draft order"),
        ("a,2,2024-01-05,tea,-1,", "return"),
        ("a,2,2024-01-05,tea,(1),", "return"),
        ("a,2,2024-01-05,tea,0,", "quantity of zero"),
        ("a,2,2024-01-05,tea,,", "no quantity"),
        ("a,2,2024-01-05,,1,", "no product"),
        ("a,2,0000-00-00 00:00:00,tea,1,", "no date"),
        ("a,2,1970-01-01 00:00:00,tea,1,", "no date"),
        ("a,2,01/01/1970,tea,1,", "no date"),
        ("a,2,1969-12-31T19:00:00-05:00,tea,1,", "no date"),
        ("a,2,1970-01-01T00:00:00+01:00,tea,1,", "no date"),
        ("a,2,0,tea,1,", "no date"),
        ("a,2,1900-01-01,tea,1,", "date before 1970"),
        ("a,2,2999-01-01,tea,1,", "date in the future"),
        ("a,2,2024-01-05,tea,4710199010372,", "quantity over 1,000,000,000"),
        (f"a,2,2024-01-05,{'x' * 257},1,", "id of over 256 characters"),
    ],
)
def test_a_row_that_is_no_purchase_is_counted_and_written_with_its_reason(read, tmp_path, row, reason):
    orders = read(f"Title\n{HEADER}{GOOD}\n{row}\n")
    assert orders.counts == {"users": 1, "baskets": 1, "lines": 1, "skipped": 1}
    assert f"1  {reason}" in orders.describe()
    orders.write_skipped(tmp_path / "skipped.csv")
    written = pl.read_csv(tmp_path / "skipped.csv")
    assert written.select("row", "reason").rows() == [(5, reason)]
    assert written.columns[3:] == HEADER.strip().split(",")


def test_a_basket_over_the_limit_is_skipped_whole(read):
    rows = "".join(f"b,2,2024-01-05,{item},1,\n" for item in range(MAX_BASKET_ITEMS + 1))
    assert read(HEADER + GOOD + rows).counts == {"users": 1, "baskets": 1, "lines": 1, "skipped": MAX_BASKET_ITEMS + 1}


@pytest.mark.parametrize(
    ("cell", "item_id"),
    [
        ("00418683", "00418683"),
        ("17850.0", "17850"),
        ("17,850", "17850"),
        ("17.850", "17.850"),
        ("10.10", "10.10"),
        ("12E3", "12E3"),
        ('=""007""', "007"),
        (" tea ", "tea"),
        ("'tis", "'tis"),
    ],
)
def test_an_id_is_the_text_that_the_shop_would_send(read, cell, item_id):
    assert read(f'{HEADER}a,1,2024-01-05,"{cell}",1,\n').lines["item_id"].to_list() == [item_id]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["0,5", "1.200", "1,250"], {}, [0.5, 1200, 1.25]),
        (["0.5", "1.200", "1,250"], {}, [0.5, 1.2, 1250]),
        (["1\xa0200,5", "2e0", "\uff12"], {}, [1200.5, 2, 2]),
        (["1.200"], {"decimal": "comma"}, [1200]),
    ],
)
def test_the_decimal_mark_is_decided_from_the_column(read, cells, options, expected):
    rows = "".join(f"a;2024-01-05;{item};{cell}\n" for item, cell in enumerate(cells))
    assert read("user;date;sku;qty\n" + rows, **options).lines["quantity"].to_list() == expected


@pytest.mark.parametrize(("cell", "cause"), [("1.200", "--decimal"), ("500 g", "row 2"), ("inf", "row 2")])
def test_a_doubtful_quantity_is_refused(read, cell, cause):
    with pytest.raises(FileError, match=cause):
        read(f"user;date;sku;qty\na;2024-01-05;tea;{cell}\n")


def test_a_basket_has_its_earliest_time_and_the_sum_of_a_repeated_item(read):
    orders = read(
        HEADER + "a,2,2024-01-05 10:01,tea,0.1,\na,2,2024-01-05 10:00,tea,0.2,\nb,2,2024-01-04,mug,1,\n"
        "a,1,2024-01-06,mug,1,\na,1,2024-01-06,mug,1,\n"
    )

    def at(day, hour=0):
        return to_microseconds(datetime(2024, 1, day, hour, tzinfo=UTC))

    assert list(orders.histories()) == [
        ("a", [Basket("2", at(5, 10), {"tea": 0.3}), Basket("1", at(6), {"mug": 2})]),
        ("b", [Basket("2", at(4), {"mug": 1})]),
    ]


def test_lines_take_the_customer_and_date_of_their_orders_first_row(read):
    assert read(HEADER + ",1,,mug,1,\n" + GOOD).lines["item_id"].to_list() == ["mug", "tea"]


def test_a_line_dated_1970_takes_the_date_of_its_order(read):
    lines = read(HEADER + "a,1,1970-01-01 00:00,mug,1,\n" + GOOD).lines
    assert lines["timestamp"].to_list() == [datetime(2024, 1, 5, tzinfo=UTC)] * 2


def test_one_refunded_line_does_not_cancel_its_order(read):
    orders = read(HEADER + GOOD + "a,1,2024-01-05,mug,1,refunded\n")
    assert (orders.lines["item_id"].to_list(), orders.cancelled) == (["tea"], [])


def test_a_cancelled_order_without_an_id_does_not_cancel_the_customers_day(read):
    orders = read("user,date,sku,order status\na,2024-01-05,tea,cancelled\na,2024-01-05,tea,paid\n")
    assert (orders.lines["quantity"].to_list(), orders.cancelled) == ([1], [])


def test_a_refund_in_any_file_cancels_the_order_and_a_failed_payment_does_not(read):
    old = HEADER + "a,1,2024-01-05,tea,1,paid\na,2,2024-01-06,tea,1,failed\n"
    new = HEADER + "a,1,2024-01-05,tea,1,refunded\na,2,2024-01-06,tea,1,paid\n"
    for orders in (read(old, new), read(new, old)):
        assert (orders.lines["basket_id"].to_list(), orders.cancelled) == (["2"], [("a", "1")])


@pytest.mark.parametrize("basket_id", ["1", ""])
@pytest.mark.parametrize("saved", ["2024-01-05 10:00:42", "2024-01-05 10:00", "05.01.2024 10:00", "2024-01-05"])
def test_an_order_counts_once_beside_a_copy_whose_time_was_cut_short(read, basket_id, saved):
    exact, copy = (HEADER + f"a,{basket_id},{time},tea,2,\n" * 2 for time in ("2024-01-05 10:00:42.5", saved))
    for orders in (read(exact, copy), read(copy, exact)):
        assert orders.lines.select("timestamp", "quantity").rows() == [
            (datetime(2024, 1, 5, 10, 0, 42, 500_000, tzinfo=UTC), 4)
        ]
        assert orders.skip_reasons == {"also in another file": 2}


def test_an_order_counts_once_beside_a_copy_that_lost_its_offset(read):
    orders = read(*(f"{HEADER}a,1,{time},tea,1,\n" for time in ("2024-01-05 10:00:42 -0400", "2024-01-05 10:00")))
    assert orders.lines["quantity"].to_list() == [1]


def test_two_visits_without_order_ids_both_count(read):
    orders = read(*(f"{HEADER}a,,2024-01-05 {time},tea,1,\n" for time in ("09:00", "17:30:10")))
    assert orders.lines["quantity"].to_list() == [2]


def test_a_refund_in_one_file_is_no_copy_of_the_purchase_in_another(read):
    sale, refund = (f"user,order,date,sku,qty,amount\na,1,2024-01-05,tea,1,{amount}\n" for amount in (5, -5))
    assert read(refund, sale).lines["quantity"].to_list() == [1]


def test_a_file_of_refunds_alone_is_read(read):
    orders = read(HEADER + "a,1,2024-01-05,tea,1,refunded\n")
    assert (list(orders.histories()), orders.cancelled) == ([], [("a", "1")])
    assert "as a whole: 1" in orders.describe()


@pytest.mark.parametrize("seed", range(5))
def test_neither_row_order_nor_overlapping_files_change_the_result(read, seed):
    draw = random.Random(seed)
    header = "user_id,basket_id,timestamp,item_id,quantity,order status,item name\n"
    rows = [
        f"u{basket % 4},{basket},2024-01-{basket % 9 + 1:02} 10:0{draw.randrange(3)},i{draw.randrange(4)},"
        f"{(line + 1) / 10},{draw.choice([''] * 9 + ['refunded'])},name {draw.randrange(3)}\n"
        for basket in range(20)
        for line in range(draw.randint(1, 5))
    ]
    whole = read(header + "".join(rows))
    draw.shuffle(rows)
    split = read(*(header + "".join(part) for part in (rows[:25], rows[15:], rows[10:20])), edited_orders="merge")
    assert (split.lines.rows(), split.cancelled, split.items) == (whole.lines.rows(), whole.cancelled, whole.items)
    assert whole.cancelled
