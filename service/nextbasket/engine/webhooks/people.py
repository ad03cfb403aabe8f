"""Forgetting and merging users, together with the links that name them."""

from collections.abc import Collection, Iterable
from functools import partial

from nextbasket.engine import edits, merging
from nextbasket.engine.clock import now_us
from nextbasket.engine.submissions import owners
from nextbasket.engine.webhooks.deleted_customers import DeletedCustomers
from nextbasket.engine.webhooks.hand_over import handed_over
from nextbasket.engine.writer import Writer
from nextbasket.store.link_types import AnyLink, CustomerLink, OrderLink, OrderName, Person, digest
from nextbasket.store.links import Links


class People:
    def __init__(self, links: Links, writer: Writer, deleted: DeletedCustomers) -> None:
        self._links, self._writer, self._deleted = links, writer, deleted

    async def register(self, user_ids: Iterable[str], customers: Collection[str] = ()) -> None:
        """Comes before any link to these users is written, so that forgetting finds every link."""
        by_key = {digest(user_id): user_id for user_id in user_ids}

        def update(key: str, person: Person) -> Person:
            return Person(by_key[key], tuple(dict.fromkeys((*person.customers, *customers))))

        await self._links.edit(Person, by_key, update)

    async def user_id(self, person: str | None) -> str | None:
        return (await self._links.get(Person, person)).user_id if person else None

    async def user_ids(self, persons: Iterable[str]) -> dict[str, str]:
        """By person. Those who have been forgotten or merged are left out."""
        found = await self._links.read(Person, persons)
        return {key: person.user_id for key, person in found.items() if person.user_id}

    async def forget(self, user_id: str) -> bool:
        """For good. Returns whether the user was known."""
        await self._deleted.discard(user_id)
        return await self.erase(user_id)

    async def erase(self, user_id: str) -> bool:
        """Leaves a copy that `DeletedCustomers` may hold."""
        # Unlink first, since only the history leads to the orders' links, and again for a delivery that came between.
        await self.unlink(user_id)
        was_known = await self._writer.edit_one(user_id, (), edits.forget)
        await self.unlink(user_id)
        return was_known

    async def merge(self, guest_id: str, account_id: str) -> int:
        moved = await merging.merge(self._writer, guest_id, account_id)
        await self.unlink(guest_id, account_id)
        return moved

    async def tidy(self, user_ids: Iterable[str]) -> None:
        """Unlinks those whom a delivery registered just as they were merged or forgotten."""
        user_ids = list(user_ids)
        empty = list(set(user_ids) - (await self._writer.users.basket_counts(user_ids)).keys())
        for user_id, heir_id in zip(empty, await owners(self._writer, [(each, 0) for each in empty]), strict=True):
            if heir_id != user_id:
                await self.unlink(user_id, heir_id)

    async def unlink(self, user_id: str, heir_id: str | None = None) -> None:
        """Points the user's links to the account that they were merged into, or else empties them."""
        key, heir = digest(user_id), digest(heir_id) if heir_id else None

        def hand_over(_: str, link: AnyLink) -> AnyLink:
            return handed_over(link, key, heir, now_us())

        while (person := await self._links.get(Person, key)).user_id:
            await self.register([heir_id] if heir_id else [], person.customers)
            (record,) = await self._writer.users.read_whole([heir_id or user_id])
            names = (await self._links.edit(OrderName, record.entries, hand_over)).values()
            await self._links.edit(OrderLink, (alias for name in names for alias in name.aliases), hand_over)
            await self._links.edit(CustomerLink, person.customers, hand_over)
            await self._links.edit_one(Person, key, partial(_deleted_if, person))


def _deleted_if(expected: Person, person: Person) -> Person:
    return Person() if person == expected else person
