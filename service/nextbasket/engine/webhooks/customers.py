"""A platform's customers: whom each alias stands for, changed emails, merges and deletions."""

from collections.abc import Callable, Collection
from functools import partial

from msgspec.structs import replace

from nextbasket.engine.clock import now_us
from nextbasket.engine.submissions import owners
from nextbasket.engine.webhooks import customer_links as rules
from nextbasket.engine.webhooks.people import People
from nextbasket.engine.writer import Writer
from nextbasket.platforms.events import CustomerDeleted, CustomersMerged, IgnoredError, Sighting
from nextbasket.store.link_types import CustomerLink, Person, digest
from nextbasket.store.links import Links


class Customers:
    def __init__(self, links: Links, writer: Writer, people: People) -> None:
        self._links, self._writer, self._people = links, writer, people

    async def user_ids(self, aliases: Collection[str]) -> dict[str, str]:
        """Of the aliases that stand for someone."""
        stored = await self._links.read(CustomerLink, map(digest, aliases))
        persons = {}
        for alias in aliases:
            link = stored[digest(alias)]
            persons[alias] = ((await self._kept(link.merged_into))[1] if link.merged_into else link).owner
        user_ids = await self._people.user_ids(filter(None, persons.values()))
        return {alias: user_ids[person] for alias, person in persons.items() if person in user_ids}

    async def buyer(self, user_id: str, sighting: Sighting | None, ordered_us: int) -> str | None:
        """Who has an order that was placed under this id. None where they have been forgotten since."""
        (owner_id,) = await owners(self._writer, [(user_id, ordered_us)])
        if not sighting or not owner_id:
            return owner_id
        key, link = await self._kept(digest(sighting.alias))
        if link.forgotten_us and ordered_us <= link.forgotten_us:
            if sighting.role != "contact":  # an earlier email of theirs
                await self._forget_unless_shared(owner_id, key)
            return None
        link = await self._see(key, link, sighting, owner_id)
        if user_id == sighting.alias or (digest(user_id) in link.merged and sighting.at_us <= link.account_us):
            return await self._people.user_id(link.owner) or owner_id
        return owner_id

    async def change(self, sighting: Sighting) -> None:
        """Only a new order brings a forgotten customer back."""
        key, link = await self._kept(digest(sighting.alias))
        owner_id, ever = await owners(self._writer, [(sighting.user_id, sighting.at_us), (sighting.user_id, 0)])
        if link.forgotten_us and not link.owner:
            if owner_id and ever and sighting.role == "account" and sighting.at_us <= link.forgotten_us:
                await self._forget_unless_shared(owner_id, key)
            raise IgnoredError("forgotten_customer")
        if not owner_id or (not ever and not await self._writer.users.basket_counts([owner_id])):
            raise IgnoredError("forgotten_customer")
        await self._see(key, link, sighting, owner_id)
        if not (await owners(self._writer, [(owner_id, sighting.at_us)]))[0]:  # forgotten meanwhile
            await self._people.unlink(owner_id)

    async def merge(self, merge: CustomersMerged) -> None:
        (kept_key, kept), deleted_key = await self._kept(digest(merge.kept_alias)), digest(merge.deleted_alias)
        if kept_key == deleted_key:
            return
        deleted = await self._edit(deleted_key, lambda link: replace(link, merged_into=link.merged_into or kept_key))
        await self._inherit(kept_key, kept, deleted)

    async def delete(self, deletion: CustomerDeleted) -> None:
        """The link is marked first, so that no order can add an email that this does not see."""
        if deletion.alias:
            key = digest(deletion.alias)
            link = await self._edit(
                key, lambda link: link if link.merged_into else replace(link, forgotten_us=now_us())
            )
            if not link.merged_into:  # a merge also deletes a customer, whose orders live on
                for person, user_id in reversed((await self._people.user_ids(rules.persons_of(link))).items()):
                    if person == link.owner:
                        await self._people.forget(user_id)
                    else:
                        await self._forget_unless_shared(user_id, key)
        if deletion.user_id:
            await self._people.forget(deletion.user_id)

    async def _see(self, key: str, link: CustomerLink, sighting: Sighting, owner_id: str) -> CustomerLink:
        person, owner = digest(sighting.user_id), digest(owner_id)
        # Baskets may have been posted under the alias before it stood for anyone.
        posted = [] if link.owner else list(await self._writer.users.basket_counts([sighting.alias]))

        def update(link: CustomerLink) -> CustomerLink:
            if key != digest(sighting.alias):  # its own customer was merged into this one
                is_theirs = sighting.role != "contact" and person not in link.merged
                return rules.with_persons(link, [owner] if is_theirs else [])
            return rules.with_persons(rules.with_sighting(link, sighting, person, owner), list(map(digest, posted)))

        if (new := update(link)) != link:
            named = [each for each in (sighting.user_id, owner_id, *posted) if digest(each) in rules.persons_of(new)]
            await self._people.register(named, [key])
            link = await self._edit(key, update)
        if link.merged_into:  # meanwhile
            return await self._inherit(*await self._kept(key), link)
        return await self._merge_due(key, link)

    async def _inherit(self, key: str, kept: CustomerLink, deleted: CustomerLink) -> CustomerLink:
        user_ids = await self._people.user_ids(rules.persons_of(deleted))
        if kept.forgotten_us and not kept.owner:
            for user_id in user_ids.values():
                await self._people.forget(user_id)
            return kept
        await self._people.register(user_ids.values(), [key])
        return await self._merge_due(key, await self._edit(key, lambda link: rules.with_persons(link, list(user_ids))))

    async def _merge_due(self, key: str, link: CustomerLink) -> CustomerLink:
        """A person stays due until their merge has ended, so any later delivery finishes an interrupted one."""
        while (due := rules.due_for_merging(link)) and (owner_id := await self._people.user_id(link.owner)):
            guest, owner = due[0], digest(owner_id)
            guest_id = await self._people.user_id(guest)
            if guest_id and not await self._is_shared(guest, key):
                await self._people.merge(guest_id, owner_id)
                link = await self._edit(key, partial(rules.after_merge, guest=guest, account=owner))
            else:
                link = await self._edit(key, partial(rules.without_person, person=guest))
        return link

    async def _forget_unless_shared(self, user_id: str, key: str) -> None:
        if not await self._is_shared(digest(user_id), key):
            await self._people.forget(user_id)

    async def _is_shared(self, person: str, key: str) -> bool:
        """Whether this is the present email of another customer."""
        others = set((await self._links.get(Person, person)).customers) - {key}
        links = (await self._links.read(CustomerLink, others)).values()
        return any(link.account == link.owner == person and not link.merged_into for link in links)

    async def _kept(self, key: str) -> tuple[str, CustomerLink]:
        """Follows merges, to the customer who was kept."""
        seen = {key}
        while (link := await self._links.get(CustomerLink, key)).merged_into and link.merged_into not in seen:
            seen.add(key := link.merged_into)
        return key, link

    async def _edit(self, key: str, change: Callable[[CustomerLink], CustomerLink]) -> CustomerLink:
        return await self._links.edit_one(CustomerLink, key, change)
