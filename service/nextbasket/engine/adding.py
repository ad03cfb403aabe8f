"""New baskets: their ids, and telling a retry from a conflict."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from nextbasket.customers.baskets import SECOND_US, Cancellation, completed, content_digest
from nextbasket.engine.accuracy import LiveAccuracy
from nextbasket.engine.clock import now_us
from nextbasket.engine.coalescer import Coalescer
from nextbasket.engine.draft import Draft
from nextbasket.engine.live_model import LiveModel
from nextbasket.engine.results import Added, NewBasket
from nextbasket.engine.writer import Writer
from nextbasket.store.records import by_order
from nextbasket.store.users import Wanted

RETRY_WINDOW_US = 600 * SECOND_US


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
        if old is None:
            continue
        stored_us = old.timestamp_us or 0
        if basket_id != ids[0] and abs(arrival_us - stored_us) > RETRY_WINDOW_US:
            continue
        if isinstance(old, Cancellation):
            return Added("cancelled", basket_id, stored_us)
        if both := completed(old, new.as_basket(basket_id, stored_us)):
            draft.put(both)
        # A derived id proves that this content came before, even if it has been amended since.
        return Added("retry" if both or new.basket_id is None else "conflict", basket_id, stored_us)
    draft.put(basket := new.as_basket(ids[0], arrival_us))
    return Added("stored", basket.basket_id, basket.timestamp_us)


class Adder:
    def __init__(self, writer: Writer, model: LiveModel, accuracy: LiveAccuracy) -> None:
        self._writer, self._model, self._accuracy = writer, model, accuracy
        # Two at once, so that one batch is folded while Redis syncs the other to disk.
        self.singles = Coalescer(self.add, concurrency=2)

    async def add(self, baskets: Iterable[tuple[str, NewBasket]]) -> list[Added]:
        queued: defaultdict[str, list[tuple[int, NewBasket, list[str]]]] = defaultdict(list)
        arrival_us = now_us()
        for number, (user_id, new) in enumerate(baskets):
            queued[user_id].append((number, new, candidate_ids(new, arrival_us)))
        results: dict[int, Added] = {}

        def change(draft: Draft) -> Draft:
            # The time is taken after the read, so that a basket without one follows whatever overtook it.
            read_us = now_us()
            for offset_us, (number, new, ids) in enumerate(queued[draft.record.user_id]):
                results[number] = place(draft, new, ids, read_us + offset_us)
            return draft

        wanted = [Wanted(user_id, [each for _, _, ids in own for each in ids]) for user_id, own in queued.items()]
        for draft in (await self._writer.edit(wanted, change)).values():
            self.report(draft)
        return [results[number] for number in range(len(results))]

    def report(self, committed: Draft) -> None:
        """Shows the new baskets of a committed draft to the metrics and to live accuracy."""
        if stored := committed.new_baskets():
            self._model.report_stored(stored)
            self._accuracy.sample(committed.record, min(stored, key=by_order))
