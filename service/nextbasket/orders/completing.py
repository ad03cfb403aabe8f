"""What a row's customer and date are, where only other rows can tell."""

import polars as pl

from nextbasket.orders.column_names import CONTACT_NAMES

_GUEST_ID = r"^(0+|-1)$"


def without_guests(rows: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Customer 0 is no customer where it stands for several people. Also gives the ids that did."""
    contacts = [role for role in CONTACT_NAMES if role in rows]
    if not contacts:
        return rows, []
    user_id = pl.col("user_id")
    people = (
        rows.filter(user_id.str.contains(_GUEST_ID)).group_by(user_id).agg(pl.col(contacts).drop_nulls().n_unique())
    )
    guests = sorted(people.filter(pl.any_horizontal(pl.col(contacts) > 1))["user_id"])
    return rows.drop(contacts).with_columns(pl.when(~user_id.is_in(guests)).then(user_id)), guests


def date_by_gaps(rows: pl.DataFrame) -> pl.DataFrame:
    """Instacart gives only the days since the prior order: each history starts in the first week of 2017."""
    days = pl.col("weekday").first().fill_null(0) + pl.col("gap").fill_null(0).cum_sum()
    # The order's number, as seconds, keeps the orders of one hour in sequence.
    seconds = (days * 86_400 + pl.col("hour").fill_null(0) * 3_600).cum_max() + pl.col("sequence")
    moment = pl.datetime(2017, 1, 1) + pl.duration(seconds=seconds.over("user_id").cast(pl.Int64, strict=False))
    key = ["user_id", "basket_id"]
    orders = rows.drop_nulls("sequence").unique(key).sort("sequence").select(*key, made_up=moment.cast(pl.String))
    rows = rows.join(orders, on=key, how="left", maintain_order="left")
    return rows.with_columns(pl.col("date").fill_null(pl.col("made_up"))).drop("made_up")


def inherit_from_orders(rows: pl.DataFrame) -> pl.DataFrame:
    """Give lines the customer and date that stand only on their order's first row, or in a file of orders."""
    heirs = pl.col("date").is_null() | ~pl.col("names_user")
    if not rows.select(heirs.any()).item():
        return rows
    orders = (
        rows.filter(~heirs)
        .join(rows.filter(heirs).select("basket_id").unique(), on="basket_id", how="semi")
        .group_by("basket_id")
        .agg(
            pl.col("user_id", "date", "zone", "location").min(),
            pl.col("ruined", "unpaid").all(),
            certain=(pl.col("user_id").n_unique() == 1) & (pl.col("date").n_unique() == 1),
        )
        .filter("certain")
    )
    if orders.is_empty():
        return rows
    order = rows.select(pl.when(heirs).then("basket_id")).join(
        orders, on="basket_id", how="left", maintain_order="left"
    )
    return rows.with_columns(
        *(pl.col(name).fill_null(order[name]) for name in ("user_id", "date", "zone", "location")),
        *(pl.col(name) | order[name].fill_null(False) for name in ("ruined", "unpaid")),
    )
