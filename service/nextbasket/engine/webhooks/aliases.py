"""From a platform's ids to ours."""

from collections.abc import Collection

from nextbasket.engine.webhooks.identities import Identities
from nextbasket.platforms.aliases import PLATFORMS, alias, kind_of
from nextbasket.store.link_types import OrderLink, ProductLink
from nextbasket.store.links import Links
from nextbasket.store.reads import Wanted
from nextbasket.store.users import Users


class Aliases:
    def __init__(self, links: Links, users: Users, identities: Identities) -> None:
        self._links, self._users, self._identities = links, users, identities

    async def resolve(self, aliases: Collection[str]) -> dict[str, str]:
        """Our id for each alias that has one."""
        items = await self._links.read(ProductLink, (each for each in aliases if kind_of(each).startswith("Product")))
        orders = await self._links.read(OrderLink, (each for each in aliases if kind_of(each) == "Order"))
        customers = [each for each in aliases if kind_of(each) == "Customer"]
        found = await self._identities.user_ids(customers)
        found |= {key: link.item_id for key, link in items.items() if link.item_id}
        return found | {key: link.basket_id for key, link in orders.items() if link.basket_id}

    async def basket_id(self, user_id: str, given_id: str) -> str:
        """A bare number may be a platform's id of one of this user's orders. A basket of that id goes first."""
        if not (given_id.isascii() and given_id.isdigit()):
            return given_id
        orders = await self._links.read(OrderLink, (alias(platform, "Order", given_id) for platform in PLATFORMS))
        if not (named := [link.basket_id for link in orders.values() if link.basket_id]):
            return given_id
        (record,) = await self._users.read([Wanted(user_id, [given_id, *named])])
        return next((basket_id for basket_id in (given_id, *named) if basket_id in record.entries), given_id)
