import gzip
from datetime import UTC, date, datetime, time

import polars as pl
import pytest
import xlsxwriter

from nextbasket.orders import FileError, ReadOptions, read_orders

PLAIN = "user_id,basket_id,timestamp,item_id,quantity\n007,b1,2024-01-31 14:05,thé,2\n007,b1,2024-01-31 14:06,mug,1\n"
MOMENT = datetime(2024, 1, 31, 14, 5, tzinfo=UTC)
LINES = [("007", "b1", MOMENT, "mug", 1), ("007", "b1", MOMENT, "thé", 2)]
SAVED_AS = {
    "byte-order mark": "\ufeff" + PLAIN,
    "gzip": gzip.compress(PLAIN.encode()),
    "Windows line ends": PLAIN.replace("\n", "\r\n"),
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "tabs": PLAIN.replace(",", "\t"),
    "separator line": "sep=;\n" + PLAIN.replace(",", ";"),
    "spaces and quotes": PLAIN.replace(",", ", ").replace("mug", '"mug"'),
    "title": '\n"Orders,\nall of them"\nDate,2024-02-01,a,b,c,d,e\n\n' + PLAIN,
    "empty rows": PLAIN.replace("\n", "\n\n,,,,\n  \n"),
    "trailing separators": PLAIN.replace("2\n", "2,,\n"),
    "header again": PLAIN.replace("2\n", "2\nuser_id,basket_id,timestamp,item_id,quantity\n"),
    "other names": PLAIN.replace("user_id,basket_id", " Customer ID ,ORDER #"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_csv_file_reads_the_same_however_it_was_saved(read, way):
    orders = read(SAVED_AS[way])
    assert (orders.lines.drop("price", "location").rows(), orders.counts["skipped"]) == (LINES, 0)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(read, encoding):
    with pytest.raises(FileError, match="--encoding"):
        read(PLAIN.encode(encoding))
    assert read(PLAIN.encode(encoding), encoding=encoding).lines.drop("price", "location").rows() == LINES


def test_inch_marks_do_not_swallow_rows(read):
    orders = read('user\tdate\titem\na\t2024-01-05\t12" pizza\nb\t2024-01-05\ttea\nc\t2024-01-05\t9" pizza\n')
    assert orders.lines["item_id"].to_list() == ['12" pizza', "tea", '9" pizza']


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "user,sku,date\n", "no rows"),
        ("a.csv", PLAIN + "007,b2,2024-02-01,tea,1,5\n", "row 4: there are 6 cells"),
        ("a.csv", PLAIN + '007,b2,2024-02-01,"tea,1\n', "row 4: a quote"),
        ("a.csv", "user,sku,date\n,tea,2024-01-05\n", r"No row.*no customer: 1"),
        ("a.csv.gz", gzip.compress(PLAIN.encode())[:-9], "cannot be read"),
        ("a.parquet", b"PAR1 cut short", "cannot be read"),
        ("a.xlsx", b"PK\x03\x04 cut short", "cannot be read"),
        ("a.jsonl", '{"user": "a"}\n{"user": \n', "line 2"),
        ("a.json", '[{"user": "a"}]', "line 1"),
    ],
)
def test_a_file_that_cannot_be_read_gets_one_line_with_the_cause(save, name, content, cause):
    with pytest.raises(FileError, match=cause) as error:
        read_orders([save(content, name)])
    assert "\n" not in str(error.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileError, match=r"gone\.csv.*No such file"):
        read_orders([tmp_path / "gone.csv"])


def test_json_numbers_keep_every_digit(save):
    text = (
        '{"user": 1234567890123456789, "sku": 17850.0, "date": 1706709900}\n'
        '{"user": "b", "sku": "tea", "date": 1706709900, "tags": ["x"]}\n'
    )
    lines = read_orders([save(text, "a.jsonl")]).lines
    assert lines.select("user_id", "item_id", "timestamp").rows() == [
        ("1234567890123456789", "17850", MOMENT),
        ("b", "tea", MOMENT),
    ]


def test_parquet_columns_of_any_type_are_read(tmp_path):
    pl.DataFrame(
        {
            "user_id": [17850.0, float("nan"), 2.0**60],
            "item_id": pl.Series(["tea"] * 3, dtype=pl.Categorical),
            "timestamp": pl.Series([MOMENT] * 3).dt.convert_time_zone("Asia/Tokyo").dt.cast_time_unit("ns"),
            "quantity": [1.125] * 3,
            "tags": [["x"]] * 3,
        }
    ).write_parquet(tmp_path / "a [1].parquet")
    orders = read_orders([tmp_path / "a [1].parquet"], ReadOptions(decimal="comma"))
    assert orders.lines.drop("price", "location").rows() == [("17850", "day-2024-01-31", MOMENT, "tea", 1.125)]
    assert orders.counts["skipped"] == 2


def test_every_sheet_of_orders_in_a_workbook_is_read(tmp_path):
    path = tmp_path / "a.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Exported on Monday")
        book.add_worksheet("Blank")
        for name, user in (("January", 17850), ("More", "12345678901234560")):
            sheet = book.add_worksheet(name)
            sheet.write(1, 1, "Sales")
            sheet.write_row(3, 1, ["Customer", "Date", "Time", "SKU", "Qty"])
            sheet.write_row(4, 1, [user, date(2024, 1, 31), time(14, 5), 4710199010372, 1.125])
            sheet.write_row(5, 1, [12345678901234567890, date(2024, 1, 31), time(14, 5), "tea", 1])
    orders = read_orders([path])
    assert orders.lines.drop("basket_id", "price", "location").rows() == [
        ("12345678901234560", MOMENT, "4710199010372", 1.125),
        ("17850", MOMENT, "4710199010372", 1.125),
    ]
    assert orders.skipped.select("row", "reason").rows() == [(6, "id ruined by a spreadsheet, like 4.71E+12")] * 2
    assert "(sheet 'Notes') is left out" in orders.describe()
    assert read_orders([path], ReadOptions(sheet="More")).counts["users"] == 1


def test_ids_are_mended_in_json_that_is_no_history_export(save):
    line = '{"user_id": "17850.0", "basket_id": "1", "timestamp": "2024-01-31", "item_id": "tea", "quantity": 1}'
    assert read_orders([save(line, "a.jsonl")]).lines["user_id"].to_list() == ["17850"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (['"sku": ["m", "n"]'], "'sku' holds lists"),
        (['"sku": ["m", "n"], "product_name": "Tea"'], "'sku' holds lists"),
        (['"sku": "m"', '"sku": ["m", "n"]'], "'sku' holds lists"),
        (['"sku": "m", "qty": {"value": 2}'], "'qty' holds lists"),
        (['"cart": ["m", "n"]'], "found are 'user', 'date', 'cart' .lists.* as in 'cart'"),
    ],
)
def test_a_list_in_place_of_a_value_is_named_as_the_cause(save, cells, cause):
    text = "".join(f'{{"user": "a", "date": "2024-01-05", {each}}}\n' for each in cells)
    with pytest.raises(FileError, match=cause):
        read_orders([save(text, "a.jsonl")])


def test_lists_in_parquet_matter_only_in_a_column_that_is_needed(tmp_path):
    path, row = tmp_path / "a.parquet", pl.DataFrame({"user": "a", "date": "2024-01-05", "sku": "m", "tags": [["x"]]})
    row.write_parquet(path)
    assert read_orders([path]).lines["item_id"].to_list() == ["m"]
    row.with_columns(sku="tags").write_parquet(path)
    with pytest.raises(FileError, match="'sku' holds lists"):
        read_orders([path])
