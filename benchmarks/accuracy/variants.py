"""python -m benchmarks.accuracy.variants DATA_DIR NAME [--models DIR]

What grouping variants does to accuracy, with groups made from the items' names. Trains a default model, unless
--models has one that was trained on the data set's history alone.
"""

import argparse
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from benchmarks.accuracy.data import K, load
from nextbasket.model.bundle import Bundle
from nextbasket.model.registry import Registry
from nextbasket.model.train_options import TrainOptions
from nextbasket.scoring.query import Query
from nextbasket.shop.item import ItemFacts
from nextbasket_training.backtest.predictions import Contender, Predictions, predict
from nextbasket_training.backtest.results import calibration_of, lead_of
from nextbasket_training.metrics import hit_matrix, ndcg
from nextbasket_training.pipeline import train

CROWDED = 3  # variants of one product in a list
# From Shopify's " - " before a variant's title, or from a size such as "14 OZ" or ".17 OZ".
_VARIANT = re.compile(r" - .*| [\d.][\d./]* ?[A-Z]{1,4}$")


def group_of(item: ItemFacts) -> str | None:
    product = _VARIANT.sub("", item.name or "").strip()
    return f"{item.category or ''}/{product}" if product else None


def asking(bundle: Bundle, max_per_group: int | None) -> Contender:
    return Contender(bundle, lambda event, _: Query(event.basket.timestamp_us, K, max_per_group=max_per_group))


def figures(predictions: Predictions, name: str, plain: np.ndarray, groups: Mapping[str, str]) -> dict[str, str]:
    hits = predictions.hits(name, K)
    by_item = ndcg(hits, predictions.sizes)
    change = lead_of(by_item - plain, [event.user_id for event in predictions.events])
    listed = [[groups.get(item_id, item_id) for item_id in items] for items in predictions.item_ids(name)]
    bought = [{groups.get(item_id, item_id) for item_id in event.basket.items} for event in predictions.events]
    # A product counts once, at its first variant.
    firsts = [[None if each in products[:n] else each for n, each in enumerate(products)] for products in listed]
    by_product = ndcg(hit_matrix(firsts, bought, K), np.array(list(map(len, bought))))
    crowded = np.mean([max(Counter(products).values()) >= CROWDED for products in listed])
    return {
        "NDCG@10": f"{by_item.mean():.4f}",
        "change": f"{change.mean:+.4f} ± {change.high - change.mean:.4f}",
        "NDCG@10 of products": f"{by_product.mean():.4f}",
        f"lists with {CROWDED} variants or more": f"{crowded:.0%}",
        "calibration error": f"{calibration_of(predictions.lists[name], hits).expected_error:.4f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("name")
    parser.add_argument("--models", type=Path)
    args = parser.parse_args()
    split, catalogue = load(args.data_dir, args.name)
    registry = args.models and Registry(args.models)
    bundle = registry.load(registry.active()) if registry else train(split.history, catalogue, TrainOptions())
    groups = {item.item_id: group for item in catalogue if (group := group_of(item))}
    facts = [ItemFacts(item_id, group=group) for item_id, group in groups.items()]
    caps = {"groups, by default": None, "max_per_group=1": 1, "groups, no cap": K}
    plain = predict(split, {"no groups": asking(bundle, None)}, min_history=1)
    grouped = predict(split, {name: asking(bundle, cap) for name, cap in caps.items()}, min_history=1, facts=facts)
    baseline = ndcg(plain.hits("no groups", K), plain.sizes)
    print(f"{len(baseline):,} baskets; {len(groups):,} items in {len(set(groups.values())):,} groups")
    for predictions in (plain, grouped):
        for name in predictions.lists:
            print(name, figures(predictions, name, baseline, groups))


if __name__ == "__main__":
    main()
