"""What becomes of the links that name a person who is merged into an `heir`, or forgotten. No I/O."""

from typing import cast

from msgspec.structs import replace

from nextbasket.engine.webhooks import customer_links
from nextbasket.engine.webhooks.order_links import settled
from nextbasket.store.link_types import AnyLink, CustomerLink, Link, OrderLink, OrderName


def persons_in(link: Link) -> list[str]:
    if isinstance(link, CustomerLink):
        return customer_links.persons_of(link)
    if isinstance(link, OrderLink):
        return [*filter(None, [link.owner]), *link.former_owners]
    return [link.owner] if isinstance(link, OrderName) and link.owner else []


def handed_over(link: AnyLink, person: str, heir: str | None, now_us: int) -> AnyLink:
    return cast(AnyLink, _handed_over(link, person, heir, now_us)) if person in persons_in(link) else link


def _handed_over(link: Link, person: str, heir: str | None, now_us: int) -> Link:
    if isinstance(link, CustomerLink):
        if heir:
            return customer_links.after_merge(link, person, heir)
        return customer_links.after_forgetting(link, person, now_us)
    if isinstance(link, OrderLink):
        owner = heir if link.owner == person else link.owner
        former = (heir if each == person else each for each in link.former_owners)
        new = replace(link, owner=owner, former_owners=tuple(each for each in former if each and each != owner))
        # A basket that is where it was, or that a merge has moved, keeps its version.
        return settled(link, new, now_us) if owner is None else new
    return replace(link, owner=heir)
