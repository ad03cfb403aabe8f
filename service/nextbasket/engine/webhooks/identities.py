"""Customers' links, and the merging or forgetting of users that a changed link calls for."""

from collections.abc import Callable, Collection, Iterable
from functools import partial

from nextbasket.engine.webhooks import customer_links as rules
from nextbasket.engine.webhooks.people import People
from nextbasket.store.link_types import CustomerLink, Person, digest
from nextbasket.store.links import Links


class Identities:
    """A `key` is the digest of a customer's alias."""

    def __init__(self, links: Links, people: People) -> None:
        self._links, self._people = links, people

    async def user_ids(self, aliases: Collection[str]) -> dict[str, str]:
        """Of the aliases that stand for someone."""
        stored = await self._links.read(CustomerLink, map(digest, aliases))
        persons = {}
        for alias in aliases:
            link = stored[digest(alias)]
            persons[alias] = ((await self.kept(link.merged_into))[1] if link.merged_into else link).owner
        user_ids = await self._people.user_ids(filter(None, persons.values()))
        return {alias: user_ids[person] for alias, person in persons.items() if person in user_ids}

    async def kept(self, key: str) -> tuple[str, CustomerLink]:
        """Follows the platform's merges, to the customer who was kept."""
        seen = {key}
        while (link := await self._links.get(CustomerLink, key)).merged_into and link.merged_into not in seen:
            seen.add(key := link.merged_into)
        return key, link

    async def edit(
        self, key: str, change: Callable[[CustomerLink], CustomerLink], user_ids: Collection[str] = ()
    ) -> CustomerLink:
        """`change` may name these users. Returns the link of the kept customer, once nothing is left to do."""
        await self._people.register(user_ids, [key])
        link = await self.settle(key, await self._links.edit_one(CustomerLink, key, change), user_ids)
        await self._people.tidy(user_id for user_id in user_ids if digest(user_id) not in rules.persons_of(link))
        return link

    async def settle(self, key: str, link: CustomerLink, user_ids: Collection[str] = ()) -> CustomerLink:
        """A person stays in the link until their merge has ended, so any later delivery finishes an interrupted one."""
        if link.merged_into or link.is_gone:
            user_ids = [*user_ids, *(await self._people.user_ids(reversed(rules.persons_of(link)))).values()]
        if link.merged_into and (kept_key := (await self.kept(key))[0]) != key:
            return await self.edit(kept_key, partial(rules.with_persons, persons=list(map(digest, user_ids))), user_ids)
        if link.is_gone:
            await self.forget(key, user_ids)
            return link
        if not (due := rules.due_for_merging(link)) or not (owner_id := await self._people.user_id(link.owner)):
            return link
        guest, guest_id = due[0], await self._people.user_id(due[0])
        if not guest_id or await self._is_shared(guest, key):
            return await self.edit(key, partial(rules.without_person, person=guest))
        await self._people.merge(guest_id, owner_id)
        after = partial(rules.after_own_merge, guest=guest, account=digest(owner_id))
        return await self.edit(key, after, [guest_id, owner_id])

    async def forget(self, key: str, user_ids: Iterable[str]) -> None:
        for user_id in await self.unshared(key, user_ids):
            await self._people.erase(user_id)

    async def unshared(self, key: str, user_ids: Iterable[str]) -> list[str]:
        """Without any email that another customer now has."""
        return [each for each in dict.fromkeys(user_ids) if not await self._is_shared(digest(each), key)]

    async def _is_shared(self, person: str, key: str) -> bool:
        others = set((await self._links.get(Person, person)).customers) - {key}
        links = (await self._links.read(CustomerLink, others)).values()
        return any(link.account == link.owner == person and not link.merged_into and not link.is_gone for link in links)
