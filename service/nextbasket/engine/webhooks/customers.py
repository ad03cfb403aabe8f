"""A platform's customers: whom an order belongs to, changed emails, merges and deletions."""

from msgspec.structs import replace

from nextbasket.engine.clock import now_us
from nextbasket.engine.submissions import owners
from nextbasket.engine.webhooks import customer_links as rules
from nextbasket.engine.webhooks.identities import Identities
from nextbasket.engine.webhooks.people import People
from nextbasket.engine.writer import Writer
from nextbasket.platforms.events import CustomerDeleted, CustomersMerged, IgnoredError, Sighting
from nextbasket.store.link_types import CustomerLink, digest
from nextbasket.store.reads import Wanted


class CustomerEvents:
    def __init__(self, writer: Writer, people: People, identities: Identities) -> None:
        self._writer, self._people, self._identities = writer, people, identities

    async def buyer(self, user_id: str, sighting: Sighting | None, ordered_us: int) -> str | None:
        """Who has an order that was placed under this id. None where they have been forgotten since."""
        (owner_id,) = await owners(self._writer, [(user_id, ordered_us)])
        if not sighting or not owner_id:
            return owner_id
        key, link = await self._identities.kept(digest(sighting.alias))
        if link.forgotten_us and ordered_us <= link.forgotten_us:
            is_earlier_email = sighting.role != "contact" and digest(owner_id) not in rules.persons_of(link)
            await self._identities.forget(key, [owner_id] if is_earlier_email else [])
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
            was_theirs = sighting.role == "account" and sighting.at_us <= (link.forgotten_us or 0)
            await self._identities.forget(key, [owner_id] if was_theirs else [])
            raise IgnoredError("forgotten_customer")
        await self._see(key, link, sighting, owner_id)
        if await owners(self._writer, [(owner_id, sighting.at_us)]) == [None]:  # forgotten meanwhile
            await self._people.unlink(owner_id)

    async def merge(self, merge: CustomersMerged) -> None:
        (kept_key, _), key = await self._identities.kept(digest(merge.kept_alias)), digest(merge.deleted_alias)
        if kept_key != key:
            await self._identities.edit(key, lambda link: replace(link, merged_into=link.merged_into or kept_key))

    async def delete(self, deletion: CustomerDeleted) -> None:
        """The link is marked first, so that an order cannot add an email that is then missed."""

        def mark(link: CustomerLink) -> CustomerLink:
            # A merge also deletes a customer, whose orders live on.
            return link if link.merged_into else replace(link, forgotten_us=now_us(), returned=False)

        if deletion.alias:
            await self._identities.edit(digest(deletion.alias), mark)
        if deletion.user_id:
            await self._people.forget(deletion.user_id)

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
