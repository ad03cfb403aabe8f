"""Replaces a platform's ids in files with ours, as the API does in a request. An unknown alias stays as it is."""

import dataclasses
from collections.abc import Iterable, Sequence

import polars as pl
from msgspec.structs import replace

from nextbasket.engine.engine import Engine
from nextbasket.orders import Orders
from nextbasket.orders.purchases import basket_lines
from nextbasket.platforms.aliases import PREFIX
from nextbasket.shop.item import ItemFacts


async def orders_under_own_ids(engine: Engine, orders: Orders) -> Orders:
    columns = (orders.lines[name] for name in ("user_id", "item_id"))
    aliases = [alias for ids in columns for alias in ids.filter(ids.str.starts_with(PREFIX)).unique()]
    if not (own := await _resolved(engine, [*aliases, *(user_id for user_id, _ in orders.cancelled)])):
        return orders
    return dataclasses.replace(
        orders,
        lines=basket_lines(orders.lines.with_columns(pl.col("user_id", "item_id").replace(own))),
        cancelled=[(own.get(user_id, user_id), basket_id) for user_id, basket_id in orders.cancelled],
        items=await items_under_own_ids(engine, orders.items),
    )


async def items_under_own_ids(engine: Engine, items: Sequence[ItemFacts]) -> list[ItemFacts]:
    if not (own := await _resolved(engine, (each for item in items for each in (item.item_id, item.replaced_by)))):
        return list(items)
    return [
        replace(
            item,
            item_id=own.get(item.item_id, item.item_id),
            replaced_by=item.replaced_by and own.get(item.replaced_by, item.replaced_by),
        )
        for item in items
    ]


async def _resolved(engine: Engine, ids: Iterable[str | None]) -> dict[str, str]:
    return await engine.webhooks.aliases.resolve({each for each in ids if each and each.startswith(PREFIX)})
