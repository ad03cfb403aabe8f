"""How deliveries change a customer's link. A person is named by the digest of their id. No I/O."""

from msgspec.structs import replace

from nextbasket.platforms.events import Sighting
from nextbasket.store.link_types import CustomerLink


def with_sighting(link: CustomerLink, sighting: Sighting, person: str, owner: str) -> CustomerLink:
    """A delivery showed the customer as `person`. `owner` is that person, or the one they have been merged into."""
    is_known = person == link.account or person in link.merged or person in link.unmerged
    is_newer = sighting.at_us > link.account_us or (sighting.at_us == link.account_us and not is_known)
    if sighting.role == "account" and is_newer:
        link = replace(link, account_us=sighting.at_us)
        return link if person == link.account else _with_account(link, person, person if link.account else owner)
    if link.owner is None:
        return replace(link, owner=owner)
    if sighting.role == "contact" or person == link.account or person in link.merged or owner == link.owner:
        return link
    return replace(link, unmerged=link.unmerged | {owner: max(sighting.at_us, link.unmerged.get(owner, 0))})


def _with_account(link: CustomerLink, account: str, owner: str) -> CustomerLink:
    unmerged = link.unmerged | ({link.owner: 0} if link.owner else {})
    unmerged.pop(owner, None)
    merged = tuple(person for person in link.merged if person != owner)
    return replace(link, owner=owner, account=account, unmerged=unmerged, merged=merged)


def with_persons(link: CustomerLink, persons: list[str]) -> CustomerLink:
    """Adds persons who are certainly this customer, and so are to be merged whenever they were seen."""
    if not persons:
        return link
    owner = link.owner or persons[0]
    return replace(link, owner=owner, unmerged=link.unmerged | {person: 0 for person in persons if person != owner})


def persons_of(link: CustomerLink) -> list[str]:
    return [link.owner, *link.unmerged] if link.owner else list(link.unmerged)


def due_for_merging(link: CustomerLink) -> list[str]:
    """The persons that the customer was seen as before they took their present email."""
    return [person for person, seen_us in link.unmerged.items() if seen_us <= link.account_us] if link.owner else []


def after_merge(link: CustomerLink, guest: str, account: str) -> CustomerLink:
    """Records a merge. If the link got a newer owner meanwhile, the account remains to be merged into that one."""
    if guest not in persons_of(link):
        return link
    owner = account if link.owner == guest else link.owner
    unmerged = {account if person == guest else person: seen_us for person, seen_us in link.unmerged.items()}
    unmerged.pop(owner or "", None)
    merged = tuple(person for person in dict.fromkeys((*link.merged, guest)) if person != owner)
    return replace(link, owner=owner, unmerged=unmerged, merged=merged)


def after_own_merge(link: CustomerLink, guest: str, account: str) -> CustomerLink:
    """Where the email was changed back meanwhile, the merge is to be reversed."""
    if link.account == guest:
        return with_persons(_with_account(link, guest, guest), [account])
    return after_merge(link, guest, account)


def without_person(link: CustomerLink, person: str) -> CustomerLink:
    return replace(link, unmerged={other: seen_us for other, seen_us in link.unmerged.items() if other != person})


def after_forgetting(link: CustomerLink, person: str, now_us: int) -> CustomerLink:
    """Keeps only the time, by which a late order under an earlier email is recognised and left out."""
    if link.owner == person:
        return CustomerLink(forgotten_us=now_us)
    return without_person(link, person)
