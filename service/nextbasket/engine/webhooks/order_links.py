"""How deliveries change an order's link, and the basket that a link stands for. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import msgspec
from msgspec.structs import replace

from nextbasket import limits
from nextbasket.customers.baskets import Basket, Cancellation, Entry, content_digest, mean_price
from nextbasket.platforms.events import Line, OrderState, Refund
from nextbasket.platforms.statuses import Meaning
from nextbasket.store.link_types import OrderLink, digest

_REMEMBERED_DIGESTS = 16
_PROGRESS = {Meaning.PURCHASE: 1, Meaning.CANCELLED: 2}


def with_state(link: OrderLink, state: OrderState, owner: str | None) -> OrderLink:
    """Takes a delivered state unless it is outdated. `owner` is None for a forgotten customer."""
    link = remembering(link, content_of(state.meaning, ordered_units(state.lines)))
    delivery = digest(msgspec.json.encode((state, owner)).decode())
    same_second = link.state is not None and link.state.updated_us == state.updated_us
    if link.state and (_progress(state) < _progress(link.state) or (same_second and delivery in link.deliveries)):
        return link
    deliveries = (*link.deliveries, delivery)[-_REMEMBERED_DIGESTS:] if same_second else (delivery,)
    if link.exported and not state.refund_ids and state.updated_us > link.exported.at_us:
        link = replace(link, exported=None)  # nothing was refunded when the export was made
    return with_owner(replace(link, state=state, deliveries=deliveries), owner)


def _progress(state: OrderState) -> tuple[float, ...]:
    """Times are whole seconds. Within one, an order only moves on: toward cancellation, and to more refunds."""
    taken_back = sum(line.ordered - line.quantity for line in state.lines)
    return state.updated_us, _PROGRESS.get(state.meaning, 0), len(state.refund_ids), taken_back


def with_owner(link: OrderLink, owner: str | None) -> OrderLink:
    former = (each for each in (*link.former_owners, link.owner) if each and each != owner)
    return replace(link, owner=owner, former_owners=tuple(dict.fromkeys(former)))


def with_refunds(link: OrderLink, refunds: Iterable[Refund]) -> OrderLink:
    known = {refund.refund_id for refund in link.refunds}
    new = {refund.refund_id: refund for refund in refunds if refund.lines and refund.refund_id not in known}
    return replace(link, refunds=(*link.refunds, *new.values()))


def remembering(link: OrderLink, content: str) -> OrderLink:
    return (
        link if content in link.contents else replace(link, contents=(*link.contents, content)[-_REMEMBERED_DIGESTS:])
    )


def content_of(meaning: Meaning, quantities: Mapping[str, float]) -> str:
    """A digest of what an export would show of an order."""
    return content_digest(meaning.value, quantities if meaning is Meaning.PURCHASE else {})


def settled(old: OrderLink, new: OrderLink, now_us: int) -> OrderLink:
    """The link to store: without the purchases of a forgotten customer, and with a new version if it has changed."""
    if new.state and not new.owner:
        state = OrderState(0, new.state.updated_us, Meaning.CANCELLED, ())
        new = replace(new, state=state, deliveries=(), contents=(), refunds=(), exported=None)
    # Two versions apart, since a former owner's cancellation takes the one between.
    return old if new == old else replace(new, version=max(now_us, old.version + 2))


def ordered_units(lines: Iterable[Line]) -> dict[str, float]:
    return _summed((line.item_id, line.ordered) for line in lines)


def kept_units(lines: Iterable[Line]) -> dict[str, float]:
    return _summed((line.item_id, line.quantity) for line in lines)


def entry_of(link: OrderLink) -> Entry:
    assert link.basket_id is not None and link.state is not None
    state = link.state
    cancelled_later = link.cancelled_us is not None and state.updated_us <= link.cancelled_us
    if state.meaning is not Meaning.PURCHASE or cancelled_later or link.trash.since_us or not (items := _bought(link)):
        return Cancellation(link.basket_id, state.created_us, link.version)
    priced: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for line in state.lines:
        if line.price is not None and line.quantity > 0 and line.item_id in items:
            priced[line.item_id].append((line.quantity, line.price))
    prices = {item_id: mean_price(lines) for item_id, lines in priced.items()}
    return Basket(link.basket_id, state.created_us, items, prices, state.location, link.version)


def _bought(link: OrderLink) -> dict[str, float]:
    """The least that the order, its refunds or an export leave, so that a refund shown twice comes off once."""
    assert link.state is not None
    state = link.state
    since = [
        each for each in link.refunds if each.created_us > state.updated_us and each.refund_id not in state.refund_ids
    ]
    ceilings = [
        _less(ordered_units(state.lines), link.refunds, state),
        _less(kept_units(state.lines), since, state),
    ]
    if state.gross and link.exported and (state.refund_ids or state.updated_us < link.exported.at_us):
        ceilings.append(link.exported.quantities)
    units = {item_id: min(limits.MAX_QUANTITY, *(each.get(item_id, 0) for each in ceilings)) for item_id in ceilings[0]}
    return {item_id: quantity for item_id, quantity in units.items() if quantity > 0}


def _less(units: Mapping[str, float], refunds: Iterable[Refund], state: OrderState) -> dict[str, float]:
    item_ids = {line.line_id: line.item_id for line in state.lines if line.line_id}
    refunded = _summed(
        (line.item_id if line.item_id in units else item_ids.get(line.line_id, ""), line.quantity)
        for refund in refunds
        for line in refund.lines
    )
    return {item_id: round(quantity - refunded.get(item_id, 0), 9) for item_id, quantity in units.items()}


def _summed(lines: Iterable[tuple[str, float]]) -> dict[str, float]:
    sums: dict[str, float] = {}
    for item_id, quantity in lines:
        sums[item_id] = sums.get(item_id, 0.0) + quantity
    return sums
