"""What every stage reads: a batch of requests, laid flat so that numpy and ONNX pay their overhead once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextbasket.arrays import Doubles, Floats, Indices, Keys, Mask, Records
from nextbasket.customers.profile import ProfileArrays
from nextbasket.customers.statistics import FADING, clock, faded_sums
from nextbasket.scoring import empg
from nextbasket.scoring.carts import CartLines
from nextbasket.scoring.query import Query
from nextbasket.scoring.vocabulary import Vocabulary
from nextbasket.shop.figures import MONTH_DAYS
from nextbasket.shop.shop import Shop
from nextbasket.shop.transitions import Followers


@dataclass
class Candidates:
    shop: Shop
    vocabulary: Vocabulary

    # One entry for each request.
    queries: Sequence[Query]
    profiles: Sequence[ProfileArrays]
    at_s: Doubles
    habits: Records  # with the fields of `Habits`
    state: Floats  # (requests, state): the network's output; zero for a customer with no baskets
    taste: Floats  # (requests, taste)
    cart: CartLines
    allowed: Sequence[Mask | None]  # by item row, from `allowed_rows`
    followers: Mapping[int, list[Followers]]  # from `followers_of`, for a model that reads transitions

    # One entry for each candidate.
    owner: Indices  # its request
    item_rows: Indices  # in the worker's item table
    market_rows: Indices  # whose store-wide figures it takes: its own, or a peer's if it has never sold
    bundle_index: Indices
    eligible: Mask  # what the filters allow; the others are there as context
    figures: Floats  # (FIGURES, candidates)
    terms: Records  # of TERMS, from the profile; zero for an item that only the shop put forward
    cart_pull: Floats  # how much more often than by chance it is bought with the cart's items, summed over them

    # The first candidates are the customers' own items. This and the properties below it cover only those.
    bought: Records  # of ROW, as `purchases` gives them
    last_bought_keys: Keys  # the item's own, or that of the predecessor that was bought last

    @property
    def own(self) -> slice:
        return slice(len(self.bought))

    @cached_property
    def buyer(self) -> Indices:
        return self.owner[self.own]

    @cached_property
    def baskets(self) -> Floats:
        """For each bought item, the number of baskets in its buyer's history."""
        return self.habits["baskets"].astype(np.float32).take(self.buyer)

    @cached_property
    def timing(self) -> empg.Timing:
        return empg.timing(self.bought, self.at_s.take(self.buyer), self.figures[:, self.own])

    @cached_property
    def faded_sums(self) -> Floats:
        """Shape (FADING, bought), as they stand at the visit."""
        baskets_since = self.baskets - self.bought["last_basket"].astype(np.float32)
        return faded_sums(self.bought, baskets_since, self.timing.t * MONTH_DAYS)

    @cached_property
    def fading(self) -> dict[str, Floats]:
        return dict(zip(FADING, self.faded_sums, strict=True))

    @cached_property
    def clock(self) -> Floats:
        """Shape (4, requests). An unknown hour is the mean of the customer's, which lies inside the circle."""
        clocks = np.array([clock(at_s) for at_s in self.at_s.tolist()], np.float32).T
        if unknown := [number for number, query in enumerate(self.queries) if not query.hour_known]:
            cosine, sine, purchases = (
                np.bincount(self.buyer, self.fading[name], len(self.queries)).take(unknown)
                for name in ("hour_cos", "hour_sin", "baskets_50")
            )
            clocks[:2, unknown] = np.array([cosine, sine]) / np.maximum(purchases, 1e-9)
        return clocks

    @property
    def item_index(self) -> Indices:
        """Of every candidate, in the network."""
        return self.vocabulary.item_index(self.bundle_index)
