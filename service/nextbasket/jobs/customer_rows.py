"""A row for each customer, in flat columns that an email tool imports as profile properties."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import polars as pl

from nextbasket.scoring.query import Answer, Query, Recommendation, forecast_of

_TIMES = ("expected_order_at", "earliest_order_at", "latest_order_at", "last_order_at")
_OF_FORECAST: dict[str, pl.DataType | type[pl.DataType]] = {
    "user_id": pl.String,
    "state": pl.String,
    "order_probability": pl.Float64,
    "within_days": pl.Float64,
    **dict.fromkeys(_TIMES, pl.Datetime("us", "UTC")),
    "usual_interval_days": pl.Float64,
}
_OF_ITEM = {"id": pl.String, "name": pl.String, "score": pl.Float64, "price": pl.Float64}
_OF_ITEM |= {"url": pl.String, "image": pl.String}
_OF_EXPLANATION = {"reason": pl.String, "due": pl.String, "quantity": pl.Float64}


def customer_rows(answers: Sequence[Answer], query: Query) -> pl.DataFrame:
    """There are columns for `query.k` items whatever the answers hold, so every batch has the same."""
    forecasts = list(map(forecast_of, answers))
    columns = [pl.Series(name, list(map(attrgetter(name), forecasts)), kind) for name, kind in _OF_FORECAST.items()]
    of_item = _OF_ITEM | _OF_EXPLANATION if query.explain else _OF_ITEM
    for place in range(query.k or 0):
        cells = [_cells(answer.items[place]) if place < len(answer.items) else {} for answer in answers]
        columns += [
            pl.Series(f"item_{place + 1}_{name}", [item.get(name) for item in cells], kind)
            for name, kind in of_item.items()
        ]
    versions = pl.Series("model_version", [answer.model_version for answer in answers], pl.String)
    # Email tools read a date and time to the second, and match profiles by a column called email.
    return (
        pl.DataFrame([*columns, versions])
        .select(
            "user_id",
            pl.when(pl.col("user_id").str.contains(r"^[^@\s]+@[^@\s]+\.[^@\s]+$")).then("user_id").alias("email"),
            pl.exclude("user_id"),
        )
        .with_columns(pl.col(_TIMES).dt.to_string("%Y-%m-%dT%H:%M:%SZ"))
    )


def _cells(item: Recommendation) -> dict[str, Any]:
    cells = {"id": item.item_id, "name": item.name, "score": item.score, "price": item.price}
    if item.attributes:
        cells |= {name: value for name in ("url", "image") if isinstance(value := item.attributes.get(name), str)}
    if why := item.explanation:
        cells |= {"reason": why.reason, "due": why.due, "quantity": why.usual_quantity}
    return cells
