"""Makes an order's basket agree with its link. A basket's `updated_us` is the link's version, and never goes back."""

from collections.abc import Callable

from msgspec.structs import replace

from nextbasket.customers.baskets import Basket, Cancellation, Entry
from nextbasket.engine.clock import now_us
from nextbasket.engine.draft import Draft
from nextbasket.engine.submissions import edit_order
from nextbasket.engine.webhooks.hand_over import handed_over
from nextbasket.engine.webhooks.order_links import entry_of
from nextbasket.engine.webhooks.people import People
from nextbasket.engine.writer import Writer
from nextbasket.platforms.aliases import number_of
from nextbasket.store.link_types import OrderLink, digest
from nextbasket.store.links import Links


class OrderBaskets:
    def __init__(self, links: Links, writer: Writer, people: People, report: Callable[[Draft], None]) -> None:
        self._links, self._writer, self._people, self._report = links, writer, people, report

    async def store(self, alias: str, link: OrderLink, user_id: str | None = None) -> OrderLink:
        """Returns the link as it now is. `user_id` saves a read where it is that of the link's owner."""
        if link.state is None:
            return link
        entry = entry_of(link)
        if not user_id or digest(user_id) != link.owner:
            user_id = await self._people.user_id(link.owner)
            if link.owner and not user_id and (latest := await self._links.get(OrderLink, alias)) != link:
                return await self.store(alias, latest)
        owner_id = None
        if user_id:
            early_ids = alias, number_of(alias)
            draft = await edit_order(self._writer, user_id, entry, lambda d, e: _put(d, e, link, early_ids), early_ids)
            if draft:
                self._report(draft)
                owner_id = draft.record.user_id
        # The new owner comes first: a crash between the two then doubles the order for a while, and cannot lose it.
        await self._take_from_former_owners(link, entry, owner_id)
        return await self._follow_owner(alias, user_id, owner_id) if user_id and owner_id != user_id else link

    async def _take_from_former_owners(self, link: OrderLink, entry: Entry, owner_id: str | None) -> None:
        gone = Cancellation(entry.basket_id, entry.timestamp_us or None, link.version - 1)

        def cancel(draft: Draft, _: Entry) -> None:
            if draft.record.user_id != owner_id and _version(draft.get(gone.basket_id)) < link.version:
                draft.put(gone)

        for former_id in (await self._people.user_ids(link.former_owners)).values():
            await edit_order(self._writer, former_id, gone, cancel)

    async def _follow_owner(self, alias: str, user_id: str, owner_id: str | None) -> OrderLink:
        """The user was merged or forgotten while the delivery was under way."""

        person, heir = digest(user_id), owner_id and digest(owner_id)
        await self._people.register([owner_id] if owner_id else [])
        link = await self._links.edit_one(OrderLink, alias, lambda link: handed_over(link, person, heir, now_us()))
        await self._people.tidy([user_id])
        return link


def _put(draft: Draft, entry: Entry, link: OrderLink, early_ids: tuple[str, str]) -> Draft:
    """A cancellation through the API stands, also one that named the order by the platform's id before it came."""
    old = draft.get(entry.basket_id)
    if isinstance(old, Cancellation) and old.updated_us is None and link.cancelled_us is None:
        return draft
    if old is None and any(draft.get(basket_id) == Cancellation(basket_id) for basket_id in early_ids):
        draft.put(Cancellation(entry.basket_id, entry.timestamp_us))
    elif _version(old) < link.version:
        if isinstance(entry, Basket) and isinstance(old, Basket) and old.location:
            entry = replace(entry, location=old.location)  # an export has its name, and a delivery only its id
        draft.put(entry)
    return draft


def _version(entry: Entry | None) -> int:
    return (entry and entry.updated_us) or 0
