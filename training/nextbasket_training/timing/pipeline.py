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
from nextbasket.customers.baskets import DAY_US
from nextbasket.customers.statistics import LONGEST_GAP_DAYS
from nextbasket.model.bundle import Bundle
from nextbasket.model.graph import Graph
from nextbasket.model.manifest import TimingSummary
from nextbasket.model.timing import DUE_GRAPH, QUANTITY_TABLE, TIMING_GRAPH
from nextbasket.timing.quantities import TypicalQuantities
from nextbasket.timing.signals import CUSTOMER_SIGNALS, ITEM_SIGNALS, VERSION
from nextbasket_training.export import to_onnx
from nextbasket_training.timeline import Event
from nextbasket_training.timing.examples import CustomerExamples, ExampleMaker, ItemExamples
from nextbasket_training.timing.fitting import Fitter
from nextbasket_training.timing.network import REPEAT_SIGNALS, Due, Orders, Repeats, ServedTiming
from nextbasket_training.timing.outcomes import Outcomes

MIN_RETURN_VISITS, MIN_WEEKS = 100, 5  # a shop with less gets the prior
PRIOR_GAP_DAYS, _PRIOR_CUSTOMERS = 30.0, 5
_SILENT_SHOP_DAYS = 21
_SAMPLE = 20_000  # examples that set the scale and range of each signal
_FEW_PURCHASES = 5  # of an item say too little about its typical quantity


def with_timing(bundle: Bundle, events: Sequence[Event]) -> Bundle:
    seed, item_ids = bundle.manifest.settings.seed, [item.item_id for item in bundle.network.items]
    events = _without_stragglers(events)
    gaps, quantities = _visit_gaps(events), _typical_quantities(events, item_ids)
    old_enough = len({event.basket.timestamp_us // (7 * DAY_US) for event in events}) >= MIN_WEEKS
    typical_days = round(_typical_gap_days(gaps), 1) if old_enough else PRIOR_GAP_DAYS
    torch.manual_seed(seed)
    learned = None
    if old_enough and gaps.height >= MIN_RETURN_VISITS:
        maker = ExampleMaker(Outcomes(events), typical_days, TypicalQuantities(item_ids, quantities), seed)
        learned = _learned(*maker.examples(events), Fitter(gaps.height, seed))
    summary = TimingSummary("learned" if learned else "prior", VERSION, gaps.height, typical_days)
    return replace(
        bundle,
        manifest=msgspec.structs.replace(bundle.manifest, timing=summary),
        extra_graphs={**bundle.extra_graphs, **_exported(learned or _prior())},
        extra_tables={**bundle.extra_tables, QUANTITY_TABLE: quantities},
    )


def _learned(customers: CustomerExamples, items: ItemExamples, fitter: Fitter) -> ServedTiming | None:
    """None if nobody came back after any cut date."""
    if not len(items.signals):
        return None
    customer_sample, item_sample = (
        torch.from_numpy(signals[:: len(signals) // _SAMPLE + 1].T) for signals in (customers.signals, items.signals)
    )
    model = ServedTiming(Orders(customer_sample), Repeats(item_sample), Due(item_sample))
    fitter.fit_orders(model.orders, customers)
    fitter.fit_repeats(model.repeats, items)
    fitter.fit_due(model.due, items)
    return model


def _prior() -> ServedTiming:
    customer, item = torch.ones(len(CUSTOMER_SIGNALS), 1), torch.ones(len(REPEAT_SIGNALS), 1)
    return ServedTiming(Orders(customer), Repeats(item), Due(item))


def _without_stragglers(events: Sequence[Event]) -> Sequence[Event]:
    """A few baskets dated long after the others would make every customer look lost in the time between."""
    first = max(len(events) - 3 - len(events) // 100, 1)
    gaps_us = np.diff([event.basket.timestamp_us for event in events[first - 1 :]])
    silences = np.flatnonzero(gaps_us > _SILENT_SHOP_DAYS * DAY_US)
    return events[: first + silences[0]] if len(silences) else events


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


def _exported(model: ServedTiming) -> dict[str, Graph]:
    """Exporting is slow, so it is done once, and the graph is cut in two: neither job pays for the other."""
    rng = np.random.default_rng(0)

    def inputs(size: int) -> list[Floats | Integers]:
        shapes = (len(CUSTOMER_SIGNALS), size), (size + 2, size), (len(ITEM_SIGNALS), 3 * size)
        return [*(rng.lognormal(size=shape).astype(np.float32) for shape in shapes), rng.integers(size, size=3 * size)]

    axes = {"customers": {1: "customers"}, "days": {0: "horizons", 1: "customers"}, "items": {1: "rows"}}
    whole = onnx.load_from_string(to_onnx(model, inputs, axes | {"owner": {0: "rows"}}).data)
    *probabilities, due_days = (output.name for output in whole.graph.output)
    extractor = onnx.utils.Extractor(whole)
    return {
        TIMING_GRAPH: Graph(extractor.extract_model([*axes, "owner"], probabilities).SerializeToString()),
        DUE_GRAPH: Graph(extractor.extract_model(["items"], [due_days]).SerializeToString()),
    }
