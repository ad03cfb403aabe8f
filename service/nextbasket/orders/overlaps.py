"""Orders that several files hold."""

from collections.abc import Sequence

import polars as pl

from nextbasket.orders.options import FileError, ReadOptions

BASKET = ["user_id", "basket_id"]
_SUPERSEDED = "order edited in a later export"


def set_aside_older_versions(rows: pl.DataFrame, files: Sequence[str], options: ReadOptions) -> pl.DataFrame:
    """An order whose lines or customer differ between exports is taken from the later export alone."""
    if options.edited_orders == "merge":
        return rows
    ordered = pl.col("numbered") & pl.col("is_line") & pl.col("set_aside").is_null() & pl.col("user_id").is_not_null()
    ordered &= ~pl.any_horizontal("returned", "credited", pl.col("quantity") < 0).fill_null(False)
    table = pl.col("table")
    shared = rows.filter(ordered, table.min().over("basket_id") != table.max().over("basket_id"))
    versions = (
        shared.group_by("table", *BASKET)
        .agg(
            pl.col("line_cancelled", "midnight").all(),
            pl.col("timestamp").min(),
            items=pl.col("item_id").unique(),
            content=(pl.struct("user_id", "item_id", "quantity").hash() % 2**40).sum(),
        )
        .filter(~pl.col("line_cancelled"))  # a file of refunds may list only some lines
    )
    # One order id at one moment is one order, even where its customer's email has changed.
    moment = ["basket_id", "timestamp"]
    same_order = ~pl.col("midnight") & (table.n_unique() == pl.len()).over(moment)
    versions = versions.with_columns(
        owner=pl.when(same_order).then(pl.min("user_id").over(moment)).otherwise("user_id")
    )
    order = ["owner", "basket_id"]
    versions = versions.filter(pl.col("content").n_unique().over(order) > 1)
    if versions.is_empty():
        return rows
    if options.edited_orders == "last":
        versions = versions.with_columns(age=table)
    else:
        ends = rows.group_by("table").agg(
            age=pl.col("timestamp").max().dt.truncate("1m"),
            whole_orders=pl.col("basket_id").rle().len() == pl.col("basket_id").n_unique(),
        )
        versions = versions.join(ends, on="table")
        _refuse_unclear(versions, order, files)
    older = versions.filter(pl.col("age") < pl.max("age").over(order)).select("table", *BASKET, older=True)
    is_older = rows.join(older, on=["table", *BASKET], how="left", maintain_order="left")["older"]
    return rows.with_columns(pl.col("set_aside").fill_null(pl.when(is_older & ordered).then(pl.lit(_SUPERSEDED))))


def _refuse_unclear(versions: pl.DataFrame, order: list[str], files: Sequence[str]) -> None:
    """The later export is the one that ends later.

    Versions with no item in common may be parts of one order, as may those of files that scatter an order's rows.
    """
    items, newest = pl.col("items").explode(empty_as_null=True), pl.col("age") == pl.max("age")
    judged = versions.group_by(order).agg(
        pl.col("table").sort(),
        clear=(pl.col("content").filter(newest).n_unique() == 1)
        & (items.n_unique() < items.len())
        & pl.all("whole_orders"),
    )
    unclear = judged.filter(~pl.col("clear")).sort(order)
    if unclear.height:
        first = unclear.row(0, named=True)
        others = f" (as do {unclear.height - 1:,} more)" if unclear.height > 1 else ""
        raise FileError(
            f"The order {first['basket_id']!r} differs between {' and '.join(files[n] for n in first['table'])}"
            f"{others}. Name the newest export last and use --edited-orders last, or use --edited-orders merge if "
            "each file holds a part of the order."
        )


def mark_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    """Marks the rows that repeat another file's. Equal rows within one file are separate purchases.

    A spreadsheet drops seconds, offsets or the whole time. So the time tells rows apart only where no order id does,
    only to the minute, and only if every such file has times. Of matching rows, the one with the latest time stays.
    """
    timed = not rows.filter(~pl.col("numbered")).group_by("table").agg(pl.col("midnight").all())["midnight"].any()
    minute = pl.when(~pl.col("numbered") & timed).then(pl.col("timestamp").dt.truncate("1m")).alias("minute")
    line = [*BASKET, "item_id", minute, "quantity", pl.col("returned", "credited").fill_null(False)]
    # Each kind of row gets a number, so that the rest works on integers.
    kinds = rows.select(line).with_row_index("position").group_by(pl.exclude("position")).agg("position")
    kind = kinds.select("position").with_row_index("kind").explode("position").sort("position")["kind"]
    taken_back = ["taken_back"] if "taken_back" in rows else []
    marks = rows.select("table", "line_cancelled", "unpaid", "timestamp", "set_aside", *taken_back, kind=kind)
    marks = marks.with_row_index("position")
    best_first = [
        pl.col("set_aside").is_not_null(),
        pl.col("unpaid"),
        -pl.col("timestamp").dt.epoch().fill_null(0),
        pl.col("position"),
    ]
    marks = marks.sort(~pl.col("line_cancelled"), *(-pl.col(name) for name in taken_back), *best_first)
    marks = marks.with_columns(nth=pl.col("position").cum_count().over("table", "kind")).sort(best_first)
    marks = marks.with_columns(
        pl.col("line_cancelled", *taken_back).max().over("kind", "nth"),
        repeated=~pl.struct("kind", "nth").is_first_distinct(),
    )
    return rows.with_columns(marks.sort("position").select("line_cancelled", *taken_back, "repeated"))
