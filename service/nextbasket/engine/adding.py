"""New baskets: their ids, and telling a retry from a conflict."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b

import msgspec

from nextbasket.customers.baskets import SECOND_US, Basket
from nextbasket.engine.accuracy import LiveAccuracy
from nextbasket.engine.clock import now_us
from nextbasket.engine.coalescer import Coalescer
from nextbasket.engine.live_model import LiveModel
from nextbasket.engine.results import Added, NewBasket
from nextbasket.engine.writer import Draft, Writer

RETRY_WINDOW_US = 600 * SECOND_US


def content_digest(stamp: int | str, items: Mapping[str, float]) -> str:
    """Stored ids are made of this, so it must never change."""
    content = msgspec.msgpack.encode((stamp, sorted((item_id, float(amount)) for item_id, amount in items.items())))
    return blake2b(content, digest_size=10).hexdigest()


def candidate_ids(new: NewBasket, arrival_us: int) -> list[str]:
    """The id to store the basket under, then those that an earlier try of it may have got."""
    if new.basket_id is not None:
        return [new.basket_id]
    if new.timestamp_us is not None:
        return [content_digest(new.timestamp_us, new.items)]
    window = arrival_us // RETRY_WINDOW_US
    # The next window too, since another machine's clock may be ahead.
    return [content_digest(f"window {window + step}", new.items) for step in (0, -1, 1)]


def place(draft: Draft, new: NewBasket, ids: Sequence[str], arrival_us: int) -> Added:
    for basket_id in ids:
        old = draft.get(basket_id)
        if old is None or (basket_id != ids[0] and abs(arrival_us - old.timestamp_us) > RETRY_WINDOW_US):
            continue
        if not old.items:
            return Added("cancelled", basket_id, old.timestamp_us)
        # A derived id proves that this content came before, even if it has been amended since.
        same = new.basket_id is None or (new.items == old.items and new.timestamp_us in (None, old.timestamp_us))
        return Added("retry" if same else "conflict", basket_id, old.timestamp_us)
    timestamp_us = arrival_us if new.timestamp_us is None else new.timestamp_us
    draft.put(Basket(ids[0], timestamp_us, new.items))
    return Added("stored", ids[0], timestamp_us)


class Adder:
    def __init__(self, writer: Writer, model: LiveModel, accuracy: LiveAccuracy) -> None:
        self._writer, self._model, self._accuracy = writer, model, accuracy
        # Two lanes, so that one batch is folded while Redis syncs the other to disk.
        self.singles = Coalescer(self.add, lanes=2)

    async def add(self, baskets: Iterable[tuple[str, NewBasket]]) -> list[Added]:
        queued: defaultdict[str, list[tuple[int, NewBasket, list[str]]]] = defaultdict(list)
        arrival_us = now_us()
        for number, (user_id, new) in enumerate(baskets):
            queued[user_id].append((number, new, candidate_ids(new, arrival_us)))
        results: dict[int, Added] = {}
        scores: dict[tuple[str, str], tuple[float, float]] = {}

        def change(draft: Draft) -> dict[str, Basket]:
            # The time is taken after the read, so that a basket without one follows whatever overtook it.
            user_id, read_us = draft.record.user_id, now_us()
            for offset_us, (number, new, ids) in enumerate(queued[user_id]):
                results[number] = place(draft, new, ids, read_us + offset_us)
            if draft.changed:
                first = min(draft.changed.values(), key=lambda basket: basket.order)
                if score := self._accuracy.sample(draft.record, first):
                    scores[user_id, first.basket_id] = score
            return draft.changed

        wanted = {user_id: [each for _, _, ids in own for each in ids] for user_id, own in queued.items()}
        stored = await self._writer.edit(wanted, change)
        self._model.report_stored([basket for own in stored.values() for basket in own.values()])
        for (user_id, basket_id), score in scores.items():
            if basket_id in stored[user_id]:
                self._accuracy.report(*score)
        return [results[number] for number in range(len(results))]
