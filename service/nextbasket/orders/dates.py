"""Dates in their usual spellings."""

from datetime import UTC, datetime

import polars as pl

from nextbasket.orders.cells import stated
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.zones import to_utc, zone_name

ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:end]: str(number) for number, name in enumerate(_MONTH_NAMES.split(), 1) for end in (3, 4, 9)}
# CST, IST and BST each name several zones, so they are refused.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_SPELLING = rf"""(?x-u)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,\ ]+)?
    (?<a>\d{{1,4}}|[a-z]{{3,9}})(?:st|nd|rd|th)?(?<mark>[-/.,\ ]+)
    (?<b>\d{{1,2}}|[a-z]{{3,9}})(?:st|nd|rd|th)?[-/.,\ ]+
    (?<c>\d{{1,4}})\.?
    (?:(?:t|,?\ +(?:at\ |-\ )?)
        (?<hour>\d{{1,2}})[:.](?<minute>\d\d)(?:[:.](?<second>\d\d)(?:[.,](?<fraction>\d+))?)?
        \ *(?:(?<half>[ap])\.?m\.?)?
        \ *(?<abbreviation>{"|".join(_ZONE_HOURS)})?
        \ *(?:(?<sign>[-+])(?<offset_hours>[01]?\d):?(?<offset_minutes>[0-5]\d)?(?:\ utc|\ \([a-z\ ]*\))?)?
    )?$"""
_COMPACT_DAY = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)"
_EPOCH = r"^([0-9]{9,10})([0-9]{3}|[0-9]{6}|[0-9]{9})?(?:\.([0-9]+))?$"  # seconds, or thousandths of them
_SERIAL = r"^[3-5][0-9]{4}([.,][0-9]+)?$"  # a spreadsheet's days since 1899-12-30


def date_text(date: pl.Expr, time: pl.Expr) -> pl.Expr:
    """A date, with the time from another column unless it has its own. A workbook pads each with the other."""
    day = date.str.replace(r"[ T]00:00:00(\.0+)?$", "")
    clock = stated(time).str.replace(r"^(1899-12-3\d|1904-01-01) ", "")
    return pl.when(clock.str.contains(":") & ~day.str.contains(":")).then(day + " " + clock).otherwise(date)


def read_dates(rows: pl.DataFrame, options: ReadOptions, month_first: bool = False) -> tuple[pl.DataFrame, str | None]:
    """Add `timestamp`, the local `day`, `midnight` and `time_zero`. Also gives the date order, if one was needed.

    `month_first` is the platform's habit, which decides where the dates themselves do not.
    """
    default_zone = zone_name(options.timezone) if options.timezone else None
    parts = _split(rows.select("date", "zone").unique())
    undecided = parts.filter(pl.col("undecided")).unique(["a", "mark", "b", "c"]).sort("date")
    order = (options.date_order or _decide_order(undecided, month_first)) if undecided.height else None
    parts = parts.select("date", "zone", "epoch", local=_local_time(order or "ymd"), offset=_offset())

    local = pl.col("local")
    exact = pl.coalesce("epoch", local - pl.col("offset")).dt.replace_time_zone("UTC")
    read = [
        group.with_columns(
            timestamp=pl.coalesce(
                exact, to_utc(local, zone_name(zone, default_zone) if zone else default_zone or "UTC")
            )
        )
        for (zone,), group in parts.partition_by("zone", as_dict=True).items()
    ]
    clock = pl.coalesce("local", "epoch")
    day = (pl.col("timestamp").dt.convert_time_zone(default_zone) if default_zone else clock).dt.date()
    time_zero = pl.any_horizontal(pl.col("timestamp", "local").dt.epoch("us") == 0).fill_null(False)
    midnight = clock == clock.dt.truncate("1d")
    times = pl.concat(read).select("date", "zone", "timestamp", day=day, midnight=midnight, time_zero=time_zero)
    return rows.join(times, on=["date", "zone"], how="left", nulls_equal=True, maintain_order="left"), order


def _split(dates: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("date").str.normalize("NFKC").str.to_lowercase()
    text = text.str.replace(_COMPACT_DAY + r"t?([0-2]\d)([0-5]\d)([0-5]\d)?(z|[-+].*|)$", "$1-$2-$3 $4:$5:$6$7")
    text = text.str.replace(_COMPACT_DAY + r"(?:\.0)?($| )", "$1-$2-$3$4").str.strip_suffix(":")
    parts = dates.with_columns(text=text).with_columns(
        found=pl.col("text").str.extract_groups(_SPELLING), number=pl.col("text").str.extract_groups(_EPOCH)
    )
    number, text = pl.col("number").struct, pl.col("text")
    epoch_us = number["1"].cast(pl.Int64) * 1_000_000 + _microseconds(pl.coalesce(number["2"], number["3"]))
    serial_days = pl.when(text.str.contains(_SERIAL)).then(text.str.replace(",", ".").cast(pl.Float64, strict=False))
    return parts.unnest("found").with_columns(
        epoch=epoch_us.cast(pl.Datetime("us")),
        serial=pl.datetime(1899, 12, 30) + pl.duration(seconds=(serial_days * 86_400).round().cast(pl.Int64)),
        undecided=pl.col("a").str.contains(r"^\d\d?$") & pl.col("b").str.contains(r"^\d"),
    )


def _decide_order(dates: pl.DataFrame, usually_month_first: bool) -> str:
    # 24/01/15 is taken for a possible year-first date only where the last number changes more than the first.
    orders = ["dmy", "mdy", "ymd"] if dates["c"].n_unique() > dates["a"].n_unique() else ["dmy", "mdy"]
    readings = dates.select("date", "mark", *(_day(order).alias(order) for order in orders))
    readings = readings.filter(pl.any_horizontal(pl.col(orders).is_not_null()))
    possible = [order for order in orders if not readings[order].has_nulls()]
    if not possible:
        month_first, day_first = (readings.filter(pl.col(order).is_null())["date"][0] for order in ("dmy", "mdy"))
        raise FileError(
            f"The dates mix day first ({day_first!r}) and month first ({month_first!r}); export them in one spelling."
        )
    if usually_month_first and "mdy" in possible:
        return "mdy"
    differing = readings.filter(pl.any_horizontal(pl.col(possible) != pl.col(possible[0])))
    dotted = possible == ["dmy", "mdy"] and readings["mark"].str.starts_with(".").all()  # never month first in use
    if differing.is_empty() or dotted:
        return possible[0]
    raise FileError(
        f"Dates such as {differing['date'][0]!r} can be read {' or '.join(ORDER_NAMES[each] for each in possible)}; "
        f"say which with {' or '.join(f'--date-order {each}' for each in possible)}."
    )


def _day(order: str) -> pl.Expr:
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")

    def read(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
        century = (
            pl.when(year <= f"{(datetime.now(UTC).year + 10) % 100:02}").then(pl.lit("20")).otherwise(pl.lit("19"))
        )
        digits = year.str.len_bytes()
        full_year = pl.when(digits == 2).then(century + year).when(digits == 4).then(year)
        return pl.concat_str(full_year, month.replace(_MONTHS), day, separator="-")

    readings = {"dmy": read(c, b, a), "mdy": read(c, a, b), "ymd": read(a, b, c)}
    text = (
        pl.when("undecided")
        .then(readings[order])
        .when(a.str.contains(r"^\d{4}"))
        .then(readings["ymd"])
        .when(a.str.contains(r"^\d"))
        .then(readings["dmy"])
        .otherwise(readings["mdy"])
    )
    return text.str.to_date("%Y-%m-%d", strict=False)


def _local_time(order: str) -> pl.Expr:
    hour, minute, second = _number("hour"), _number("minute"), _number("second")
    on_the_clock = (hour < 24) & (minute < 60) & (second <= 60)
    half = pl.col("half")
    hour = pl.when(half == "p").then(hour % 12 + 12).when((half == "a") & (hour == 12)).then(0).otherwise(hour)
    clock = pl.duration(hours=hour, minutes=minute, seconds=second, microseconds=_microseconds(pl.col("fraction")))
    return pl.coalesce("serial", pl.when(on_the_clock).then(_day(order).cast(pl.Datetime("us")) + clock))


def _offset() -> pl.Expr:
    sign = pl.col("sign").replace_strict({"+": 1, "-": -1}, return_dtype=pl.Int64)
    named = pl.col("abbreviation").replace_strict(_ZONE_HOURS, return_dtype=pl.Int64) * 60
    return pl.duration(minutes=pl.coalesce(sign * (_number("offset_hours") * 60 + _number("offset_minutes")), named))


def _number(part: str) -> pl.Expr:
    return pl.col(part).cast(pl.Int64).fill_null(0)


def _microseconds(fraction: pl.Expr) -> pl.Expr:
    return fraction.str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
