"""From a timeline to a bundle's timing model. It needs nothing of the network or the blend."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import msgspec
import numpy as np
import onnx
import onnx.utils
import polars as pl
import torch

from nextbasket.arrays import Floats, Integers
from nextbasket.customers.baskets import DAY_SECONDS, DAY_US
from nextbasket.customers.statistics import LONGEST_GAP_DAYS
from nextbasket.model.bundle import Bundle
from nextbasket.model.graph import Graph
from nextbasket.model.manifest import TimingSummary
from nextbasket.model.timing import DUE_GRAPH, QUANTITY_TABLE, TIMING_GRAPH
from nextbasket.timing.quantities import TypicalQuantities
from nextbasket.timing.signals import ITEM_SIGNALS, VERSION
from nextbasket_training.export import to_onnx
from nextbasket_training.timeline import Event
from nextbasket_training.timing.examples import ExampleMaker
from nextbasket_training.timing.fitting import Fitter
from nextbasket_training.timing.network import Due, Orders, Repeats, ServedTiming
from nextbasket_training.timing.outcomes import Outcomes

MIN_RETURN_VISITS, MIN_DAYS = 100, 28  # a shop with less gets the prior
PRIOR_GAP_DAYS, _PRIOR_CUSTOMERS = 30.0, 5
_FEW_PURCHASES = 5  # of an item say too little about its typical quantity


def with_timing(bundle: Bundle, events: Sequence[Event]) -> Bundle:
    seed, item_ids = bundle.manifest.settings.seed, [item.item_id for item in bundle.network.items]
    outcomes, gaps = Outcomes(events), _visit_gaps(events)
    days = len(np.unique(outcomes.time_s // (7 * DAY_SECONDS))) * 7  # in weeks with an order, whatever dates are wrong
    learned = gaps.height >= MIN_RETURN_VISITS and days > MIN_DAYS
    typical_days = _typical_gap_days(gaps) if days > MIN_DAYS else PRIOR_GAP_DAYS
    quantities = _typical_quantities(events, item_ids)
    maker = ExampleMaker(outcomes, typical_days, TypicalQuantities(item_ids, quantities), seed)
    customers, items = maker.examples(events)

    torch.manual_seed(seed)
    customer_sample, item_sample = (
        torch.from_numpy(signals[:: len(signals) // 20_000 + 1].T) for signals in (customers.signals, items.signals)
    )
    model = ServedTiming(Orders(customer_sample), Repeats(item_sample), Due(item_sample))
    if learned:
        fitter = Fitter(gaps.height, seed)
        fitter.fit_orders(model.orders, customers)
        fitter.fit_repeats(model.repeats, items)
        fitter.fit_due(model.due, items)

    summary = TimingSummary("learned" if learned else "prior", VERSION, gaps.height, round(typical_days, 1))
    return replace(
        bundle,
        manifest=msgspec.structs.replace(bundle.manifest, timing=summary),
        extra_graphs={**bundle.extra_graphs, **_exported(model, customers.signals, items.signals)},
        extra_tables={**bundle.extra_tables, QUANTITY_TABLE: quantities},
    )


def _visit_gaps(events: Sequence[Event]) -> pl.DataFrame:
    """A row for each day on which a customer came back: `user_id`, and the `days` since they last came."""
    visits = pl.DataFrame(
        {"user_id": [event.user_id for event in events], "day": [e.basket.timestamp_us // DAY_US for e in events]}
    )
    gaps = visits.select("user_id", days=pl.col("day").diff().over("user_id"))
    return gaps.filter(pl.col("days").is_between(1, LONGEST_GAP_DAYS))


def _typical_gap_days(gaps: pl.DataFrame) -> float:
    """The median over customers, so that the busiest count no more than others."""
    means = gaps.group_by("user_id").agg(pl.mean("days"))["days"].to_numpy()
    return float(np.median([*means, *[PRIOR_GAP_DAYS] * _PRIOR_CUSTOMERS]))


def _typical_quantities(events: Sequence[Event], item_ids: Sequence[str]) -> Floats:
    """The median for each of these items, and last that of the whole shop."""
    baskets = [event.basket.items for event in events]
    lines = pl.DataFrame(
        {
            "item_id": list(chain.from_iterable(baskets)),
            "quantity": np.fromiter(chain.from_iterable(basket.values() for basket in baskets), np.float32),
        }
    )
    by_item = lines.group_by("item_id").agg(pl.median("quantity"), pl.len()).filter(pl.col("len") >= _FEW_PURCHASES)
    medians, overall = dict(by_item.drop("len").iter_rows()), np.median(lines["quantity"].to_numpy())
    return np.array([*(medians.get(item_id, overall) for item_id in item_ids), overall], np.float32)


def _exported(model: ServedTiming, customers: Floats, items: Floats) -> dict[str, Graph]:
    """Exporting is slow, so it is done once, and the graph is cut in two: neither job pays for the other."""
    rng = np.random.default_rng(0)

    def inputs(size: int) -> list[Floats | Integers]:
        item_signals = rng.choice(items, 3 * size)[:, : len(ITEM_SIGNALS)]
        days = rng.uniform(1, 365, (size + 2, size)).astype(np.float32)
        return [rng.choice(customers, size).T.copy(), days, item_signals.T.copy(), rng.integers(size, size=3 * size)]

    axes = {"customers": {1: "customers"}, "days": {0: "horizons", 1: "customers"}, "items": {1: "rows"}}
    whole = onnx.load_from_string(to_onnx(model, inputs, axes | {"owner": {0: "rows"}}).data)
    *probabilities, due_days = (output.name for output in whole.graph.output)
    extractor = onnx.utils.Extractor(whole)
    return {
        TIMING_GRAPH: Graph(extractor.extract_model([*axes, "owner"], probabilities).SerializeToString()),
        DUE_GRAPH: Graph(extractor.extract_model(["items"], [due_days]).SerializeToString()),
    }
