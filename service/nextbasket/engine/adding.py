"""New baskets: their ids, and telling a retry from a conflict."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nextbasket.customers.baskets import SECOND_US, Cancellation, completed, content_digest
from nextbasket.engine.accuracy import LiveAccuracy
from nextbasket.engine.clock import now_us
from nextbasket.engine.coalescer import Coalescer, resolved
from nextbasket.engine.draft import Draft
from nextbasket.engine.live_model import LiveModel
from nextbasket.engine.results import Added, NewBasket
from nextbasket.engine.writer import Writer
from nextbasket.store.keys import shard_of
from nextbasket.store.reads import Wanted

RETRY_WINDOW_US = 600 * SECOND_US
_LINES_A_PART = 4_000
_LINES_A_USER = 30  # what a user costs apart from their lines

_Queued = dict[str, dict[int, NewBasket]]  # by user, then by the basket's place in its batch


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
        self.singles = Coalescer(self._begin, concurrency=2)

    async def add(self, baskets: Sequence[tuple[str, NewBasket]]) -> list[Added]:
        return await resolved(await self._begin(baskets))

    def report(self, committed: Draft) -> None:
        """Shows the new baskets of a committed draft to the metrics and to live accuracy."""
        if stored := [basket for basket in committed.added() if basket.basket_id not in committed.record.entries]:
            self._model.report_stored(stored)
            self._accuracy.sample(committed.record, stored[0])

    async def _begin(self, baskets: Sequence[tuple[str, NewBasket]]) -> list[Added | asyncio.Future[Added]]:
        """A user who has to wait gets futures, and holds up nobody else."""
        by_user: defaultdict[str, dict[int, NewBasket]] = defaultdict(dict)
        for number, (user_id, new) in enumerate(baskets):
            by_user[user_id][number] = new
        arrival_us = now_us()
        replies: dict[int, Added | asyncio.Future[Added]] = {}
        for part in _parts(by_user):
            replies |= await self._begin_part(part, arrival_us)
        return [replies[number] for number in range(len(baskets))]

    async def _begin_part(self, part: _Queued, arrival_us: int) -> dict[int, Added | asyncio.Future[Added]]:
        ids = {number: candidate_ids(new, arrival_us) for own in part.values() for number, new in own.items()}
        outcomes: dict[int, Added] = {}

        def change(draft: Draft) -> Draft:
            # The time is taken after the read, so that a basket without one follows whatever overtook it.
            read_us = now_us()
            for offset_us, (number, new) in enumerate(part[draft.record.user_id].items()):
                outcomes[number] = place(draft, new, ids[number], read_us + offset_us)
            return draft

        async def once_landed(edit: asyncio.Task[Draft], number: int, reports: bool) -> Added:
            draft = await edit
            if reports:
                self.report(draft)
            return outcomes[number]

        wanted = [Wanted(user_id, [each for number in own for each in ids[number]]) for user_id, own in part.items()]
        landed, later = await self._writer.begin(wanted, change)
        for draft in landed.values():
            self.report(draft)
        return outcomes | {
            number: asyncio.create_task(once_landed(edit, number, reports=not place_in_part))
            for user_id, edit in later.items()
            for place_in_part, number in enumerate(part[user_id])
        }


def _parts(by_user: _Queued) -> Iterator[_Queued]:
    """Each is a short job for the worker and for Redis. A user is in one, and users of one shard stay together."""
    part: _Queued = {}
    lines = 0
    for user_id in sorted(by_user, key=lambda user_id: shard_of(user_id).number):
        own_lines = _LINES_A_USER + sum(len(new.items) for new in by_user[user_id].values())
        if part and lines + own_lines > _LINES_A_PART:
            yield part
            part, lines = {}, 0
        part[user_id], lines = by_user[user_id], lines + own_lines
    if part:
        yield part
