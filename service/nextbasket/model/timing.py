"""A bundle's timing model at work: scores for the coming days, forecasts and due dates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Floats, Indices, Records
from nextbasket.customers.baskets import DAY_US, SECOND_US, to_datetime
from nextbasket.model.bundle import Bundle
from nextbasket.model.manifest import TimingSummary
from nextbasket.scoring.candidates import Candidates
from nextbasket.scoring.due import Cycles, cycles_by_model
from nextbasket.timing import rhythm, states
from nextbasket.timing.forecast import Forecast
from nextbasket.timing.quantities import TypicalQuantities
from nextbasket.timing.rhythm import Rhythm
from nextbasket.timing.signals import VERSION, customer_signals, item_signals, visit_rhythm

TIMING_GRAPH, DUE_GRAPH, QUANTITY_TABLE = "timing", "due", "typical_quantity"
_RANGE = (0.5, 0.1, 0.9)  # of the next orders, the share that comes before the expected, earliest and latest time


class _Signals(NamedTuple):
    customers: Floats
    items: Floats


class TimingModel:
    def __init__(self, bundle: Bundle, summary: TimingSummary) -> None:
        self._version, self._typical_days = bundle.version, summary.typical_gap_days
        self._timing, self._due = bundle.extra_graphs[TIMING_GRAPH], bundle.extra_graphs[DUE_GRAPH]
        item_ids = [item.item_id for item in bundle.network.items]
        self._quantities = TypicalQuantities(item_ids, bundle.extra_tables[QUANTITY_TABLE])

    @classmethod
    def of(cls, bundle: Bundle) -> "TimingModel | None":
        """None if the bundle has none, or one that reads other signals than this release computes."""
        summary = bundle.manifest.timing
        return cls(bundle, summary) if summary and summary.signals_version == VERSION else None

    def scores(self, candidates: Candidates, by_blend: Callable[[], Floats]) -> Floats:
        """The probability of buying each candidate within its query's `within_days`.

        An item that the customer never bought has its probability in one basket, `by_blend`, at each of their baskets.
        """
        signals, owner, own = self._signals(candidates), candidates.owner, candidates.own
        days = _within_days(candidates)
        (ordering,), further_per_day, repeating = self._timing(signals.customers, days[None], signals.items, owner[own])
        if len(owner) > own.stop:
            in_one = by_blend()
            odds = in_one / (1 - np.minimum(in_one, 0.999)) * (1 + further_per_day * days).take(owner)
            if_ordering = 1 - 1 / (1 + odds.astype(np.float64))
            if_ordering[own] = repeating
            repeating = np.minimum(if_ordering, 0.9999, dtype=np.float32)
        scores: Floats = repeating * ordering.take(owner)
        return scores

    def forecasts(self, candidates: Candidates, user_ids: list[str | None]) -> list[Forecast]:
        signals, within_days = self._signals(candidates), _within_days(candidates)
        days = np.vstack([within_days, states.CURVE_DAYS[:, None].repeat(len(user_ids), axis=1)])
        ordering, _, _ = self._timing(signals.customers, days, signals.items[:, :0], candidates.owner[:0])
        curves, own = ordering[1:], visit_rhythm(signals.customers)
        columns = zip(
            user_ids,
            candidates.queries,
            candidates.habits["last_us"].tolist(),
            candidates.habits["baskets"].tolist(),
            ordering[0].tolist(),
            map(Rhythm._make, np.transpose(own).tolist()),
            rhythm.usual_days(own).tolist(),
            curves[states.COMEBACK_DAYS - 1].tolist(),
            np.transpose([states.days_until(curves, share) for share in _RANGE]).tolist(),
            strict=True,
        )
        forecasts = []
        for user_id, query, last_us, baskets, probability, visits, usual_days, comeback, waits in columns:
            forecast = Forecast(user_id, self._version, query.within_days or 0, probability, "unknown")
            if baskets:
                forecast.state = states.state_of(visits, usual_days, comeback)
                forecast.expected_order_at, forecast.earliest_order_at, forecast.latest_order_at = (
                    to_datetime(-(-int(query.at_us + wait * DAY_US) // SECOND_US) * SECOND_US) for wait in waits
                )
                forecast.last_order_at = to_datetime(int(last_us))
                forecast.usual_interval_days = round(usual_days, 2) if visits.gaps else None
            forecasts.append(forecast)
        return forecasts

    def cycles(self, rows: Records, figures: Floats) -> Cycles:
        # A cycle does not depend on the time, so each row is taken as of its last purchase.
        items = item_signals(rows, figures, self._quantities, rows["last_s"].astype(float), rows["last_basket"])
        (days,) = self._due(items)
        return cycles_by_model(rows, figures, Rhythm(*items[: len(Rhythm._fields)]), days)

    def _signals(self, candidates: Candidates) -> _Signals:
        owner, figures = candidates.buyer, candidates.figures[:, candidates.own]
        items = item_signals(candidates.bought, figures, self._quantities, candidates.at_s[owner], candidates.baskets)
        in_head = _in_head(candidates)
        customers = customer_signals(
            candidates.habits, candidates.at_s, self._typical_days, items[:, in_head], owner[in_head]
        )
        return _Signals(customers, items)


def _within_days(candidates: Candidates) -> Floats:
    return np.array([query.within_days for query in candidates.queries], np.float32)


def _in_head(candidates: Candidates) -> Indices | slice:
    """Of the customers' own items. Only these say when a customer orders, so that no filter changes that."""
    from_tail = np.zeros(len(candidates.bought), bool)
    for number, profile in enumerate(candidates.profiles):
        if len(profile.tail_rows):
            own = slice(*candidates.buyer.searchsorted([number, number + 1]))
            keys, tail_keys = candidates.bought["key"][own], profile.tail_rows["key"]
            from_tail[own] = tail_keys.take(tail_keys.searchsorted(keys), mode="clip") == keys
    return np.flatnonzero(~from_tail) if from_tail.any() else slice(None)
