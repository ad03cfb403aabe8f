import csv
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextbasket.customers.baskets import Basket
from nextbasket.limits import MAX_ID_LENGTH, MAX_PRICE, MAX_QUANTITY
from nextbasket.orders import FileError, history_frame, read_orders, write_table

SUFFIXES = [".csv", ".parquet", ".jsonl"]
AWKWARD = [
    *("=1+1", "'=1+1", "'x", "'", "''", "007", "'007", "17850.0", "17,850", "4.71E+12", "NA", "null", "guest", "-"),
    *(" ", " a", "a ", "a\nb", "a\r\nb", "a\rb", "\n", '"', 'a, "b"', '="007"', "\ufeffa", "\x00", "user_id", "{"),
    "x" * MAX_ID_LENGTH,
    "=" * MAX_ID_LENGTH,
]
ids = st.sampled_from(AWKWARD) | st.text("'=\"0 1.,;E+\t\r\n", min_size=1) | st.text(min_size=1, max_size=MAX_ID_LENGTH)
quantities = st.sampled_from([1.0, 1.125]) | st.floats(0, MAX_QUANTITY, exclude_min=True)
prices = st.none() | st.sampled_from([0.0, 1.125]) | st.floats(0, MAX_PRICE)
lines = st.dictionaries(ids, st.tuples(quantities, prices), min_size=1, max_size=4)
contents = st.tuples(st.integers(0, 1_700_000_000_000_000), lines, st.none() | ids)
histories = st.dictionaries(ids, st.dictionaries(ids, contents, min_size=1, max_size=3), min_size=1, max_size=4)


def basket_of(basket_id, timestamp_us, lines, location):
    items = {item_id: quantity for item_id, (quantity, _) in lines.items()}
    paid = {item_id: price for item_id, (_, price) in lines.items() if price is not None}
    return Basket(basket_id, timestamp_us, items, paid, location)


def exported_and_read(users, suffix):
    with TemporaryDirectory() as folder:
        path = Path(folder, "history" + suffix)
        write_table(path, (history_frame([user]) for user in users.items()))
        return dict(read_orders([path]).histories())


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=40)
@given(drawn=histories)
def test_any_history_reads_back_exactly(suffix, drawn):
    users = {
        user_id: sorted((basket_of(key, *content) for key, content in baskets.items()), key=lambda basket: basket.order)
        for user_id, baskets in drawn.items()
    }
    assert exported_and_read(users, suffix) == users


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_awkward_id_reads_back_exactly(suffix):
    users = {text: [Basket(text, 1_700_000_000_000_001, {text: 1.125}, {text: 2.125}, text)] for text in AWKWARD}
    assert exported_and_read(users, suffix) == users


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_customer_zero_and_time_zero_read_back_exactly(suffix):
    users = {"0": [Basket("1", 0, {"[1]": 1.0}), Basket("2", 1, {"tea": 1.0})]}
    assert exported_and_read(users, suffix) == users


def test_formulas_stay_text_in_csv_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1"]
    write_table(tmp_path / "a.csv", [pl.DataFrame({"item_id": texts, "=name": texts, "score": [-0.5] * 6})])
    with (tmp_path / "a.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["item_id", "'=name", "score"], *([f"'{t}", f"'{t}", "-0.5"] for t in texts)]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failed_export_leaves_the_old_file_and_nothing_else(save, suffix):
    def batches():
        yield pl.DataFrame({"a": [1]})
        raise RuntimeError

    path = save("old", "a" + suffix)
    with pytest.raises(RuntimeError):
        write_table(path, batches())
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_nothing_to_export_gives_a_file_without_rows(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_table(path, [])
    assert pl.read_parquet(path).is_empty() if suffix == ".parquet" else path.read_text() == ""


@pytest.mark.parametrize(("name", "cause"), [("a.xlsx", "must end in"), ("gone/a.csv", "cannot be written")])
def test_a_path_that_cannot_be_written_is_refused(tmp_path, name, cause):
    with pytest.raises(FileError, match=cause):
        write_table(tmp_path / name, [])
