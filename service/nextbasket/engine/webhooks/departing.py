"""Customers whom a platform deletes, redacts or merges. The result does not depend on the order of the deliveries."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from msgspec.structs import replace

from nextbasket.engine.clock import now_us
from nextbasket.engine.webhooks import customer_links as rules
from nextbasket.engine.webhooks.deleted_customers import DeletedCustomers, HeldUnder, LateOrder, UserCopy
from nextbasket.engine.webhooks.identities import Identities
from nextbasket.engine.webhooks.order_baskets import OrderBaskets
from nextbasket.engine.webhooks.people import People
from nextbasket.platforms.events import CustomerDeleted, CustomersMerged, IgnoredError, OrderChanged
from nextbasket.store.link_types import CustomerLink, digest


class DepartureEvents:
    def __init__(
        self, people: People, identities: Identities, deleted: DeletedCustomers, baskets: OrderBaskets
    ) -> None:
        self._people, self._identities, self._deleted, self._baskets = people, identities, deleted, baskets

    async def delete(self, deletion: CustomerDeleted) -> None:
        """The link is marked first, so that an order cannot add an email that is then missed."""
        if deletion.alias and deletion.may_be_merge:
            async with self._deleted.locked(deletion.alias):
                await self._delete_for_now(deletion.alias, [deletion.user_id] if deletion.user_id else [])
            return
        if deletion.alias:
            await self._identities.edit(digest(deletion.alias), _marked)
            await self._deleted.discard(deletion.alias)
        if deletion.user_id:
            await self._people.forget(deletion.user_id)

    async def merge(self, merge: CustomersMerged, store_order: Callable[[OrderChanged], Awaitable[None]]) -> None:
        (kept_key, kept), alias = await self._identities.kept(digest(merge.kept_alias)), merge.deleted_alias
        if kept_key == digest(alias):
            return
        async with self._deleted.locked(alias):
            held = [each for each in await self._deleted.read(alias) if not isinstance(each, HeldUnder)]
            if kept.is_gone and await self._deleted.read(merge.kept_alias):  # and may have been merged in turn
                await self._identities.edit(digest(alias), lambda link: replace(link, merged_into=kept_key))
                await self._deleted.discard(alias)
                await self._deleted.add(merge.kept_alias, held)
                return
            user_ids = [await self._bring_back(each) for each in held if isinstance(each, UserCopy)]

            def merged(link: CustomerLink) -> CustomerLink:
                link = rules.with_persons(link, list(map(digest, user_ids)))
                return replace(link, merged_into=link.merged_into or kept_key)

            await self._identities.edit(digest(alias), merged, user_ids)
            for late in (each for each in held if isinstance(each, LateOrder)):
                with suppress(IgnoredError):
                    await store_order(late.change)
            await self._deleted.discard(alias)

    async def hold(self, change: OrderChanged) -> bool:
        """Keeps a forgotten customer's order where a merge may still call for it. Returns whether it does."""
        names = [change.user_id, change.customer.alias] if change.customer else [change.user_id]
        for alias in await self._deleted.aliases_of(names):
            async with self._deleted.locked(alias):
                if await self._deleted.read(alias):
                    await self._deleted.add(alias, [LateOrder(change)])
                    return True
        return False

    async def _delete_for_now(self, alias: str, named_ids: list[str]) -> None:
        key = digest(alias)
        kept_key, link = await self._identities.kept(key)
        if kept_key == key and not link.is_gone:
            user_ids = [*named_ids, *(await self._people.user_ids(rules.persons_of(link))).values()]
            own = await self._identities.unshared(key, user_ids)
            await self._deleted.add(alias, [await self._deleted.copy_of(user_id) for user_id in own])
        await self._identities.edit(key, _marked, named_ids)

    async def _bring_back(self, copy: UserCopy) -> str:
        await self._people.register([copy.user_id], copy.customers)
        for alias, link in (await self._deleted.restore(copy)).items():
            await self._baskets.store(alias, link, copy.user_id)
        return copy.user_id


def _marked(link: CustomerLink) -> CustomerLink:
    """A merge also deletes a customer, whose orders live on."""
    return link if link.merged_into else replace(link, forgotten_us=now_us(), returned=False)
