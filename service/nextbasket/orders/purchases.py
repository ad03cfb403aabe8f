"""Which rows are purchases, and the baskets that they make."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import polars as pl

from nextbasket.limits import MAX_BASKET_ITEMS, MAX_ID_LENGTH, MAX_QUANTITY, MAX_SECONDS_AHEAD
from nextbasket.orders.options import ReadOptions
from nextbasket.orders.overlaps import BASKET, mark_repeats, set_aside_older_versions
from nextbasket.orders.prices import PRICE_DIGITS
from nextbasket.orders.writer import HISTORY_SCHEMA
from nextbasket.shop.item import ItemFacts

UNREADABLE_DATE = "unreadable date"
UNREADABLE_QUANTITY = "unreadable quantity"
_CANCELLED = "cancelled or refunded"
_REPEATED = "also in another file"
_HUGE_QUANTITY = f"quantity over {MAX_QUANTITY:,.0f}"
_HUGE_BASKET = f"basket of over {MAX_BASKET_ITEMS:,} products"
_LONG_ID = pl.any_horizontal(pl.col(*BASKET, "item_id").str.len_chars() > MAX_ID_LENGTH)


def judge(rows: pl.DataFrame, files: Sequence[str], options: ReadOptions) -> tuple[pl.DataFrame, list[tuple[str, str]]]:
    """Add the `reason` why a row is no purchase, null if it is one. Also gives the orders cancelled as a whole."""
    rows = rows.with_columns(
        # Without an id, an order's status speaks for its own row, not for the customer's day.
        pl.col("order_cancelled") & pl.col("basket_id").is_not_null(),
        basket_id=pl.col("basket_id").fill_null("day-" + pl.col("day").cast(pl.String)),
        numbered=pl.col("basket_id").is_not_null(),
        repeated=False,
    )
    if rows["order_unpaid"].any():
        of_order = pl.col("order_unpaid").all().over("table", *BASKET) & pl.col("order_unpaid").any().over(
            "table", *BASKET
        )
        rows = rows.with_columns(pl.col("unpaid") | (pl.col("order_unpaid").is_null() & pl.col("numbered") & of_order))
    if len(files) > 1:
        rows = mark_repeats(set_aside_older_versions(rows, files, options))
    if "taken_back" in rows:
        rows = _take_back(rows)
    cancelled = []
    if rows["line_cancelled"].any():
        counts = pl.col("is_line") & pl.col("set_aside").is_null()
        whole = pl.col("order_cancelled").any() | (pl.col("line_cancelled") | ~counts).all()
        rows = rows.with_columns(order_cancelled=(whole & pl.col("line_cancelled").any()).over(BASKET))
        named = rows.filter("order_cancelled", ~pl.col("ruined"), ~_LONG_ID.fill_null(False))
        cancelled = named.select(BASKET).drop_nulls().unique().sort(BASKET).rows()
    if not rows["is_line"].all():
        rows = rows.filter(pl.col("is_line") | ~pl.col("is_line").any().over("basket_id"))

    set_aside = rows["set_aside"].drop_nulls().unique()
    rules = {reason: pl.col("set_aside") == reason for reason in set_aside} | _rules()
    reasons = pl.Enum([*rules, _HUGE_QUANTITY, _HUGE_BASKET])
    reason = pl.coalesce(pl.when(applies).then(pl.lit(name, reasons)) for name, applies in rules.items())
    rows = rows.with_columns(reason=reason)
    return _refuse_oversized(rows), cancelled


def _rules() -> dict[str, pl.Expr]:
    """The first that applies is a row's reason."""
    timestamp, quantity = pl.col("timestamp"), pl.col("quantity")
    return {
        "order without lines": ~pl.col("is_line"),
        "no customer": pl.col("user_id").is_null(),
        "id ruined by a spreadsheet, like 4.71E+12": pl.col("ruined"),
        _CANCELLED: pl.col("order_cancelled") | pl.col("line_cancelled"),
        "failed or draft order": pl.col("unpaid"),
        "return": pl.col("returned") | (quantity < 0),
        "negative amount (a refund or a coupon)": pl.col("credited"),
        "quantity of zero": quantity == 0,
        "no product": pl.col("item_id").is_null(),
        "no date": pl.col("date").is_null(),
        "no quantity": pl.col("count").is_null(),
        UNREADABLE_DATE: timestamp.is_null(),
        UNREADABLE_QUANTITY: quantity.is_null(),
        "date before 1970": timestamp < datetime.fromtimestamp(0, UTC),
        "date in the future": timestamp > datetime.now(UTC) + timedelta(seconds=MAX_SECONDS_AHEAD),
        f"id of over {MAX_ID_LENGTH} characters": _LONG_ID,
        _REPEATED: pl.col("repeated"),
    }


def _take_back(rows: pl.DataFrame) -> pl.DataFrame:
    """Cancelled and refunded units come off, and a line with none left is cancelled."""
    quantity = pl.col("quantity")
    reduced = ((quantity > 0) & (pl.col("taken_back") > 0)).fill_null(False)
    left = (quantity - pl.col("taken_back")).round(9)  # or 0.8 - (0.7 + 0.1) would leave a trace
    return rows.with_columns(
        pl.col("line_cancelled") | (reduced & (left <= 0)), quantity=pl.when(reduced).then(left).otherwise(quantity)
    )


def _refuse_oversized(rows: pl.DataFrame) -> pl.DataFrame:
    bought = pl.col("reason").is_null()
    totals = rows.group_by(BASKET).agg(pl.len(), pl.when(bought).then("quantity").sum())
    if totals.filter((pl.col("len") > MAX_BASKET_ITEMS) | (pl.col("quantity") > MAX_QUANTITY)).is_empty():
        return rows
    for name, excess in {
        _HUGE_QUANTITY: pl.col("quantity").filter(bought).sum().over(*BASKET, "item_id") > MAX_QUANTITY,
        _HUGE_BASKET: pl.col("item_id").filter(bought).n_unique().over(BASKET) > MAX_BASKET_ITEMS,
    }.items():
        rows = rows.with_columns(pl.col("reason").fill_null(pl.when(excess).then(pl.lit(name, rows["reason"].dtype))))
    return rows


def basket_lines(purchases: pl.DataFrame) -> pl.DataFrame:
    """A row for each distinct item of a basket, dated by the basket's earliest line, in the order of histories."""
    baskets = purchases.group_by(BASKET).agg(pl.col("timestamp", "location").min())
    baskets = baskets.sort("user_id", "timestamp", "basket_id")
    items = purchases.select(pl.col("item_id").unique().sort())
    # One integer a line, its basket's place and then its item's, sorts several times faster than the ids do.
    place = pl.col("basket").cast(pl.Int64) * items.height + pl.col("item")
    lines = (
        purchases.lazy()
        .join(baskets.lazy().with_row_index("basket"), on=BASKET)
        .join(items.lazy().with_row_index("item"), on="item_id")
        .select("quantity", "price", place=place)
        .sort("place")
        .collect()
    )
    lines = _sum_repeats(lines)
    item_ids = items["item_id"].gather(lines["place"] % items.height)
    lines = baskets[lines["place"] // items.height].with_columns(item_ids, lines["quantity"], lines["price"])
    return lines.select(HISTORY_SCHEMA.names())


def _sum_repeats(lines: pl.DataFrame) -> pl.DataFrame:
    """Lines with the same `place`, by which they are sorted, become one, at the mean price of their priced units."""
    place, quantity, price = pl.col("place"), pl.col("quantity"), pl.col("price")
    repeated = place.eq_missing(place.shift(1)) | place.eq_missing(place.shift(-1))
    mean_price = (price * quantity).sum() / quantity.filter(price.is_not_null()).sum()
    # The last digits of a sum depend on the order of its terms.
    summed = (
        lines.filter(repeated)
        .group_by(place, maintain_order=True)
        .agg(
            quantity.sum().round_sig_figs(12).fill_nan(quantity.sum()),
            mean_price.round_sig_figs(PRICE_DIGITS).fill_nan(None),
        )
    )
    return lines.filter(~repeated).merge_sorted(summed.select(lines.columns), "place")


def latest_facts(purchases: pl.DataFrame) -> list[ItemFacts]:
    """Each item's name and category when it was last sold."""
    facts = pl.col("name", "category")
    latest = (
        purchases.select("item_id", facts, "timestamp")
        .filter(pl.any_horizontal(facts.is_not_null()))
        .group_by("item_id", facts)
        .max()
        .sort("timestamp", "name", "category")
        .group_by("item_id")
        .agg(facts.drop_nulls().last())
        .sort("item_id")
    )
    return [ItemFacts(*row) for row in latest.rows()]
