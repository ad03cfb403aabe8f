"""What the reader will not guess: it names the column, and the option that it gives works."""

import json
import shlex

import pytest
from typer.testing import CliRunner

from nextbasket.cli.main import app
from nextbasket.orders import FileError

HEAD = "customer_id,order_id,date,sku"
ONE_TIMERS = "".join(f"c{n},{n},2024-{n % 12 + 1:02}-15,tea\n" for n in range(200))
# The files, what the refusal names, the remedy that it gives, and the customers, baskets and lines after it.
CASES = {
    "status": (
        [f"{HEAD},status\na,1,2024-01-15,tea,Toimitettu\n"],
        "status",
        "--purchase-status 'Toimitettu'",
        (1, 1, 1),
    ),
    "status code": (
        [f"{HEAD},order_status_id\na,1,2024-01-15,tea,5\nb,2,2024-01-15,tea,7\n"],
        "order_status_id",
        "--ignore-column 'order_status_id'",
        (2, 2, 2),
    ),
    "flag": ([f"{HEAD},Storniert\na,1,2024-01-15,tea,kyllä\n"], "Storniert", "--ignore-column 'Storniert'", (1, 1, 1)),
    "status by its values": (
        [f"{HEAD},Phase\na,1,2024-01-15,tea,shipped\nb,2,2024-01-15,tea,cancelled\n"],
        "Phase",
        "--status-column 'Phase'",
        (1, 1, 1),
    ),
    "yes or no that may mean a purchase": (
        [f"{HEAD},is_test\na,1,2024-01-15,tea,0\nb,2,2024-01-15,tea,1\n"],
        "is_test",
        "--ignore-column 'is_test'",
        (2, 2, 2),
    ),
    "status whose name is half known": (
        [f"{HEAD},Stav zásilky\na,1,2024-01-15,tea,Doručena\nb,2,2024-01-15,tea,Vrácena\n"],
        "Stav zásilky",
        "--ignore-column 'Stav zásilky'",
        (2, 2, 2),
    ),
    "list": (
        ["user,date,product\na,2024-01-15,oats; jam\nb,2024-01-15,jam\n"],
        "product",
        "--item-separator ';'",
        (2, 2, 3),
    ),
    "list of ids": ([f"{HEAD}\na,1,2024-01-15,A|B\n"], "sku", "--item-separator '|'", (1, 1, 2)),
    "printed list": (["user,date,sku\na,2024-01-15,\"['A', 'B']\"\n"], "sku", "--item-separator ','", (1, 1, 2)),
    "no list": (
        ['user,date,product\na,2024-01-15,"Tea, Mint"\nb,2024-01-15,Mint\n'],
        "product",
        "--item-separator none",
        (2, 2, 2),
    ),
    "second item": ([f"{HEAD},sku 2\na,1,2024-01-15,A,B\n"], "sku 2", "--ignore-column 'sku 2'", (1, 1, 1)),
    "a column a product": (
        ["user,date,milk,eggs,jam\na,2024-01-15,2,0,x\nb,2024-01-15,,1,no\n"],
        "milk",
        "--column-per-product",
        (2, 2, 3),
    ),
    "no header": (
        ["7,2024-01-15,tea\n8,2024-01-16,jam\n"],
        "header",
        "--user-column 'column 1' --timestamp-column 'column 2' --item-column 'column 3'",
        (2, 2, 2),
    ),
    "ruined order": (
        [f"{HEAD}\na,8.8E+14,2024-01-15,tea\na,8.8E+14,2024-01-16,jam\n"],
        "order_id",
        "--ignore-column 'order_id'",
        (1, 2, 2),
    ),
    "day numbers": (["user,day,sku\na,1,tea\na,40,tea\n"], "day", "--first-day 2024-01-01", (1, 2, 2)),
    "quantity with returns": (
        [f"{HEAD},Qty Net\na,1,2024-01-15,tea,2\nb,2,2024-01-15,tea,-1\n"],
        "Qty Net",
        "--quantity-column 'Qty Net'",
        (1, 1, 1),
    ),
    "new id with every order": (
        [f"{HEAD},email\nk1,1,2024-01-15,tea,a@b.c\nk2,2,2024-01-16,tea,a@b.c\n"],
        "customer_id",
        "--user-column 'email'",
        (1, 2, 2),
    ),
    "nobody returns": ([f"{HEAD}\n{ONE_TIMERS}"], "customer_id", "--user-column 'customer_id'", (200, 200, 200)),
    "file of customers": (
        [f"{HEAD}\nk1,1,2024-01-15,tea\nk2,2,2024-01-16,tea\n", "id,email\nk1,a@b.c\nk2,A@b.c\n"],
        "lists customers",
        "--user-column 'email'",
        (1, 2, 2),
    ),
    "edited order": (
        [f"{HEAD}\na,1,2024-01-15,tea\na,1,2024-01-15,jam\n", f"{HEAD}\na,1,2024-01-15,tea\n"],
        "order '1'",
        "--edited-orders last",
        (1, 1, 1),
    ),
    "order in two halves": (
        [f"{HEAD}\na,1,2024-01-15,tea\n", f"{HEAD}\na,1,2024-01-15,jam\na,2,2024-01-16,jam\n"],
        "order '1'",
        "--edited-orders merge",
        (1, 2, 3),
    ),
}


def dry_run(*arguments):
    return CliRunner().invoke(app, ["import", "--dry-run", "--json", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("case", CASES)
def test_a_doubt_stops_the_read_with_a_remedy_that_works(save, case):
    texts, named, remedy, right = CASES[case]
    paths = [save(text, f"{number}.csv") for number, text in enumerate(texts)]
    with pytest.raises(FileError) as refusal:
        dry_run(*paths)
    assert named in str(refusal.value)
    assert remedy in str(refusal.value)
    counts = json.loads(dry_run(*paths, *shlex.split(remedy)).stdout)
    assert (counts["users"], counts["baskets"], counts["lines"]) == right


@pytest.mark.parametrize(
    ("column", "cell", "remedy", "unavailable"),
    [
        ("status", "seasonal", "--available-value 'seasonal'", 0),
        ("Stock Berlin", "0", "--available-column 'Stock Berlin'", 1),
        ("status", "2", "--ignore-column 'status'", 0),
    ],
)
def test_a_doubt_about_stock_stops_the_read_with_a_remedy_that_works(save, column, cell, remedy, unavailable):
    path = save(f"sku,{column}\nA,{cell}\n")
    with pytest.raises(FileError, match=remedy):
        dry_run("--items", path)
    assert json.loads(dry_run("--items", path, *shlex.split(remedy)).stdout)["unavailable"] == unavailable


def test_the_first_rows_values_are_no_column_names(read):
    with pytest.raises(FileError, match="no header"):
        read("7,2024-01-15,tea\n8,2024-01-16,jam\n", user_column="7", timestamp_column="2024-01-15", item_column="tea")


def test_each_kind_of_status_can_be_named(read):
    rows = "a,1,2024-01-15,tea,A\na,2,2024-01-16,tea,B\na,3,2024-01-17,tea,C\n"
    orders = read(f"{HEAD},status\n{rows}", purchase_status=["a"], cancelled_status=["B"], skip_status=["C"])
    assert (orders.lines["basket_id"].to_list(), orders.cancelled) == (["1"], [("a", "2")])


@pytest.mark.parametrize(
    ("column", "option"), [("Qty Net", "quantity"), ("Order ID Web", "basket"), ("ProdRef", "item")]
)
def test_a_column_that_looks_like_an_unfilled_role_is_pointed_out(read, column, option):
    assert f"--{option}-column '{column}'" in read(f"user,date,product,{column}\na,2024-01-15,tea,2\n").describe()


def test_the_summary_ends_with_returning_customers_best_sellers_and_fees(read):
    rows = "a,1,2024-01-15,T,Tea\na,1,2024-01-15,R,Package protection\na,2,2024-01-16,T,Tea\nb,3,2024-01-16,T,Tea\n"
    *_, share, _, first, _, fee = read(f"{HEAD},product_name\n{rows}").describe().splitlines()
    assert (share, first.strip()) == ("Customers who ordered twice or more: 50%.", "3  'T' ('Tea')")
    assert "'R' ('Package protection') is in 33% of orders and looks like a fee" in fee


def test_a_column_of_yes_and_no_can_be_named_as_the_status(read):
    text = f"{HEAD},purchased\na,1,2024-01-15,tea,0\nb,2,2024-01-15,tea,1\n"
    orders = read(text, status_column="purchased", purchase_status=("1",), skip_status=("0",))
    assert orders.lines["user_id"].to_list() == ["b"]


def test_a_line_with_a_date_of_return_is_no_purchase(read):
    rows = "a,1,2024-01-15,tea,\na,1,2024-01-15,jam,2024-01-20 10:00\na,1,2024-01-15,oats,0000-00-00\n"
    assert read(f"{HEAD},returned_at\n{rows}").lines["item_id"].to_list() == ["oats", "tea"]
