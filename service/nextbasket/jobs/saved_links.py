"""Restoring links, without those of customers who have been forgotten or merged since the backup."""

from collections.abc import Callable, Iterable

from nextbasket.engine.clock import now_us
from nextbasket.engine.engine import Engine
from nextbasket.engine.submissions import owners
from nextbasket.engine.webhooks.hand_over import handed_over, persons_in
from nextbasket.jobs.backup_file import SavedLinks
from nextbasket.store.link_types import Link, Person, digest


async def restore_links(engine: Engine, sections: Callable[[], Iterable[SavedLinks]]) -> None:
    """Comes after the users."""
    heirs: dict[str, str | None] = {}  # of the persons who have left
    for section in sections():
        persons = {link.user_id: link for _, link in section.links if isinstance(link, Person) and link.user_id}
        absent = list(persons.keys() - await engine.store.users.basket_counts(list(persons)))
        for user_id, heir_id in zip(absent, await owners(engine.writer, [(each, 0) for each in absent]), strict=True):
            if heir_id != user_id:
                heirs[digest(user_id)] = heir_id and digest(heir_id)
                await engine.webhooks.people.register([heir_id] if heir_id else [], persons[user_id].customers)

    def current(link: Link) -> Link:
        for person in heirs.keys() & persons_in(link):
            link = handed_over(link, person, heirs[person], now_us())
        return link

    for section in sections():
        await engine.store.links.restore((key, current(link)) for key, link in section.links if key not in heirs)
