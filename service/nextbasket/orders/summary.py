"""The end of a summary: what someone who knows the shop can quickly check."""

from collections.abc import Iterator, Sequence

import polars as pl

from nextbasket.platforms.words import words
from nextbasket.shop.item import ItemFacts

_BEST_SELLERS = 5
_FEE_NAMES = """shipping delivery postage freight carriage handling insurance protection warranty fee surcharge charge
    tip gratuity donation deposit versand versandkosten pfand livraison frais envio spedizione verzendkosten"""
_FEE_WORDS = frozenset(_FEE_NAMES.split())
_FEE_SHARE = 0.05  # of orders, for an item that is named like a fee
_ADD_ON_SHARE = 0.2  # of orders, for one that is merely never bought alone
_FEWEST_ADD_ON_ORDERS = 50


def highlights(lines: pl.DataFrame, baskets: pl.DataFrame, items: Sequence[ItemFacts]) -> Iterator[str]:
    """`baskets` has each basket's `user_id`, and the `start` and `len` of its lines."""
    names = {item.item_id: item.name for item in items if item.name and item.name != item.item_id}

    def label(item_id: str) -> str:
        return f"{item_id!r} ({names[item_id][:60]!r})" if item_id in names else repr(item_id)

    sellers = lines.group_by("item_id").len("orders").sort("orders", "item_id", descending=[True, False])
    orders_each = baskets["user_id"].unique_counts()
    yield f"Customers who ordered twice or more: {(orders_each > 1).sum() / len(orders_each):.0%}."
    yield "Best sellers, by orders:"
    yield from (f"{orders:>11,}  {label(item_id)}" for item_id, orders in sellers.head(_BEST_SELLERS).rows())

    alone = lines["item_id"].gather(baskets.filter(pl.col("len") == 1)["start"])
    for item_id, orders in sellers.filter(pl.col("orders") >= _FEE_SHARE * baskets.height).rows():
        share = orders / baskets.height
        named_so = not _FEE_WORDS.isdisjoint(words(f"{item_id} {names.get(item_id, '')}"))
        # Where many orders have one line, a real best seller is sometimes that line.
        common = orders >= _FEWEST_ADD_ON_ORDERS and min(share, len(alone) / baskets.height) >= _ADD_ON_SHARE
        if named_so or (common and item_id not in alone):
            yield (
                f"{label(item_id)} is in {share:.0%} of orders and looks like a fee. To keep it out of lists, import a "
                f"catalogue (--items FILE) with the columns item_id,recommendable and the row {_csv_cell(item_id)},no"
            )


def _csv_cell(text: str) -> str:
    printable = "".join(filter(str.isprintable, text))
    return '"' + printable.replace('"', '""') + '"'
