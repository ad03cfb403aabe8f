"""A platform's customers: whom an order belongs to, and changed emails."""

from msgspec.structs import replace

from nextbasket.engine.submissions import owners
from nextbasket.engine.webhooks import customer_links as rules
from nextbasket.engine.webhooks.deleted_customers import DeletedCustomers
from nextbasket.engine.webhooks.identities import Identities
from nextbasket.engine.webhooks.people import People
from nextbasket.engine.writer import Writer
from nextbasket.platforms.events import IgnoredError, Sighting
from nextbasket.store.link_types import CustomerLink, digest
from nextbasket.store.reads import Wanted


class CustomerEvents:
    def __init__(self, writer: Writer, people: People, identities: Identities, deleted: DeletedCustomers) -> None:
        self._writer, self._people, self._identities, self._deleted = writer, people, identities, deleted

    async def buyer(self, user_id: str, sighting: Sighting | None, ordered_us: int) -> str | None:
        """Who has an order that was placed under this id. None where they have been forgotten since."""
        (owner_id,) = await owners(self._writer, [(user_id, ordered_us)])
        if not sighting or not owner_id:
            return owner_id
        key, link = await self._identities.kept(digest(sighting.alias))
        if link.forgotten_us and ordered_us <= link.forgotten_us:
            if sighting.role != "contact" and digest(owner_id) not in rules.persons_of(link):
                await self._forget_too(sighting.alias, key, owner_id)
            return None
        link = await self._see(key, link, sighting, owner_id, ordered_us)
        if user_id == sighting.alias or (digest(user_id) in link.merged and sighting.at_us <= link.account_us):
            return await self._people.user_id(link.owner) or owner_id
        return owner_id

    async def change(self, sighting: Sighting) -> None:
        """Only a new order brings a forgotten customer back."""
        key, link = await self._identities.kept(digest(sighting.alias))
        owner_id, first_owner_id = await owners(
            self._writer, [(sighting.user_id, sighting.at_us), (sighting.user_id, 0)]
        )
        if not owner_id or (not first_owner_id and not await self._writer.users.basket_counts([owner_id])):
            raise IgnoredError("forgotten_customer")
        if link.is_gone:
            if sighting.role == "account" and sighting.at_us <= (link.forgotten_us or 0):
                await self._forget_too(sighting.alias, key, owner_id)
            raise IgnoredError("forgotten_customer")
        await self._see(key, link, sighting, owner_id)
        if await owners(self._writer, [(owner_id, sighting.at_us)]) == [None]:  # forgotten meanwhile
            await self._people.unlink(owner_id)

    async def _forget_too(self, alias: str, key: str, user_id: str) -> None:
        """An email that a forgotten customer turns out to have had."""
        if await self._deleted.read(alias) and await self._identities.unshared(key, [user_id]):
            await self._deleted.add(alias, [await self._deleted.copy_of(user_id)])
        await self._identities.forget(key, [user_id])

    async def _see(
        self, key: str, link: CustomerLink, sighting: Sighting, owner_id: str, ordered_us: int = 0
    ) -> CustomerLink:
        person, owner = digest(sighting.user_id), digest(owner_id)
        # Baskets or an exposure to an experiment may have been stored under the alias before it stood for anyone.
        records = [] if link.owner else await self._writer.users.read([Wanted(sighting.alias)])
        posted = [record.user_id for record in records if record.revision]

        def update(link: CustomerLink) -> CustomerLink:
            if link.is_gone and ordered_us > (link.forgotten_us or 0):
                link = replace(link, returned=True)
            if key != digest(sighting.alias):  # its own customer was merged into this one
                is_theirs = sighting.role != "contact" and person not in link.merged
                return rules.with_persons(link, [owner] if is_theirs else [])
            return rules.with_persons(rules.with_sighting(link, sighting, person, owner), list(map(digest, posted)))

        if (new := update(link)) == link:
            return await self._identities.settle(key, link)
        named = [each for each in (sighting.user_id, owner_id, *posted) if digest(each) in rules.persons_of(new)]
        return await self._identities.edit(key, update, named)
