from datetime import UTC, datetime

import pytest

from nextbasket.orders import FileError


@pytest.fixture
def times(read):
    def times(*dates, **options):
        rows = "".join(f'u{number},tea,"{date}"\n' for number, date in enumerate(dates))
        return read("user_id,item_id,date\n" + rows, **options).lines["timestamp"].to_list()

    return times


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31T14:05:00Z",
        "2024-01-31 14:05",
        "2024-01-31 14:05:00.000000000 UTC",
        "2024-01-31 09:05:00 -0500",
        "2024-01-31T19:35:00+05:30",
        "2024-01-31 15:05:00+01",
        "2024-01-31 09:05 EST",
        "2024/1/31 14:05",
        "20240131T140500Z",
        "202401311405",
        "31.01.2024 14.05",
        "31/01/24 14:05",
        "1/31/2024 2:05\u202fPM",
        "31-Jan-24 14:05",
        "Jan 31, 2024, 2:05:00 pm",
        "January 31st, 2024 at 2:05 p.m.",
        "Wed, 31 Jan 2024 14:05:00 GMT",
        "1706709900",
        "1706709900.0",
        "1706709900000",
        "45322.586805556",
    ],
)
def test_a_time_is_read_in_every_usual_spelling(times, text):
    assert times(text) == [utc(2024, 1, 31, 14, 5)]


def test_twelve_am_is_midnight_and_twelve_pm_is_noon(times):
    assert times("2024-01-31 12:05 AM", "2024-01-31 12:05 PM", "20240131") == [
        utc(2024, 1, 31, 0, 5),
        utc(2024, 1, 31, 12, 5),
        utc(2024, 1, 31),
    ]


def test_one_date_decides_the_order_for_the_whole_column(times):
    assert times("01/02/2024", "13/02/2024")[0] == utc(2024, 2, 1)
    assert times("01/02/2024", "02/13/2024")[0] == utc(2024, 1, 2)


def test_one_file_decides_the_order_for_the_others(read):
    orders = read("user,sku,date\na,tea,01/02/2024\n", "user,sku,date\nb,tea,13/02/2024\n")
    assert orders.lines["timestamp"][0] == utc(2024, 2, 1)


def test_a_column_that_cannot_decide_names_the_option(times):
    with pytest.raises(FileError, match=r"'01/02/2024'.*--date-order dmy or --date-order mdy"):
        times("01/02/2024", "03/03/2024")
    assert times("01/02/2024", date_order="mdy") == [utc(2024, 1, 2)]


def test_two_digit_years_that_may_come_first_are_not_guessed(times):
    with pytest.raises(FileError, match="--date-order ymd"):
        times("24/01/15", "24/01/16")
    assert times("24/01/15", date_order="ymd") == [utc(2024, 1, 15)]


def test_dotted_dates_are_day_first(times):
    assert times("01.12.2010 8:26") == [utc(2010, 12, 1, 8, 26)]


def test_mixed_orders_are_refused(times):
    with pytest.raises(FileError, match=r"'13/01/2024'.*'01/14/2024'"):
        times("13/01/2024", "01/14/2024")


@pytest.mark.parametrize("text", ["soon", "2024-02-30", "2024-01-31 25:00", "31/31/2024", "2024-01-31 10:00 CST", "12"])
def test_an_unreadable_date_is_refused_with_its_row(times, text):
    with pytest.raises(FileError, match=f"row 3: '{text}' cannot be read as a date"):
        times("2024-01-01", text)


def test_the_timezone_covers_only_times_without_an_offset(times):
    assert times("2024-07-01 12:00", "2024-07-01 12:00Z", "1719835200", timezone="Europe/Paris") == [
        utc(2024, 7, 1, 10),
        utc(2024, 7, 1, 12),
        utc(2024, 7, 1, 12),
    ]
    with pytest.raises(FileError, match="'Mars' is not known"):
        times("2024-07-01", timezone="Mars")


def test_hours_that_clocks_skip_or_repeat_are_read(times):
    assert times("2024-03-31 02:30", "2024-10-27 02:30", timezone="Europe/Paris") == [
        utc(2024, 3, 31, 1, 30),
        utc(2024, 10, 27, 0, 30),
    ]


def test_a_day_is_the_shops_own_day(read):
    text = "user,sku,date\na,tea,2024-01-05 10:00 -0800\na,mug,2024-01-05 20:00 -0800\n"
    assert read(text).lines["basket_id"].to_list() == ["day-2024-01-05"] * 2
    assert read(text, timezone="UTC").lines["basket_id"].to_list() == ["day-2024-01-05", "day-2024-01-06"]
