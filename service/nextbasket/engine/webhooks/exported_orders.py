"""What an export adds to an order that deliveries know too. No I/O.

An export does not say when an order last changed. It counts as newer than a delivery only if it holds an order that
was placed after that delivery's change, and shows content that the order has not had before.
"""

from msgspec.structs import replace

from nextbasket.customers.baskets import SECOND_US, Basket
from nextbasket.engine.webhooks import trash
from nextbasket.engine.webhooks.order_links import content_of, kept_units, ordered_units, remembering, with_owner
from nextbasket.platforms.events import Line, OrderState
from nextbasket.platforms.statuses import Meaning
from nextbasket.store.link_types import Exported, OrderLink, OrderName

MAX_ZONE_OFFSET_US = 14 * 3_600 * SECOND_US  # a file's local times may have been read as UTC
_ROUNDING_US = 60 * SECOND_US  # a file may lack the seconds


def state_of(basket: Basket) -> OrderState:
    """Older than any delivery."""
    lines = (Line(0, item_id, units, units, basket.prices.get(item_id)) for item_id, units in basket.items.items())
    return OrderState(basket.timestamp_us, 0, Meaning.PURCHASE, tuple(lines), location=basket.location)


def with_alias(name: OrderName, alias: str | None) -> OrderName:
    return name if alias is None or alias in name.aliases else replace(name, aliases=(*name.aliases, alias))


def with_exported_basket(link: OrderLink, basket: Basket, owner: str, last_order_us: int) -> OrderLink:
    """`last_order_us` is the time of the export's last order."""
    if link.state is None:  # only its deletion or a refund has come
        link = replace(link, basket_id=basket.basket_id, owner=owner, state=state_of(basket))
    assert link.state is not None
    state, exported = link.state, _exported(link.state, basket, last_order_us)
    previous_us = link.exported.at_us if link.exported else 0
    content = content_of(Meaning.PURCHASE, basket.items)
    is_unseen = content not in link.contents and exported.at_us >= previous_us
    is_newer = max(state.updated_us, previous_us) < exported.at_us
    is_as_placed = state.updated_us <= state.created_us  # so no export is older

    link = replace(link, trash=trash.after_change(link.trash, exported.at_us, None, 0))
    if is_newer and owner not in (link.owner, *link.former_owners):
        link = replace(with_owner(link, owner), state=replace(state, updated_us=exported.at_us))
    was_paid_since = state.meaning is Meaning.UNPAID and is_newer
    was_edited_since = state.meaning is Meaning.PURCHASE and is_unseen and (is_newer or is_as_placed)
    if was_paid_since or was_edited_since:
        return _mended(link, basket, exported)
    shows_refunds = is_unseen or (is_newer and basket.items != ordered_units(state.lines))
    if state.gross and state.refund_ids and shows_refunds:  # only the export says which units were refunded
        return replace(remembering(link, content), exported=exported)
    return link


def with_exported_cancellation(
    link: OrderLink, basket_id: str, owner: str, last_order_us: int, now_us: int
) -> OrderLink:
    cancelled = content_of(Meaning.CANCELLED, {})
    if link.state is None:  # only its deletion or a refund has come
        link = replace(link, basket_id=basket_id, owner=owner, state=OrderState(0, 0, Meaning.UNPAID, ()))
    assert link.state is not None
    if link.state.meaning is Meaning.CANCELLED:
        return link
    if link.cancelled_us and link.state.updated_us <= link.cancelled_us:
        return link
    if cancelled in link.contents and link.state.updated_us > last_order_us - MAX_ZONE_OFFSET_US:
        return link  # it was reopened, perhaps after the export
    return replace(remembering(link, cancelled), cancelled_us=max(now_us, link.state.updated_us))


def with_earlier_import(link: OrderLink, basket: Basket, name: OrderName) -> OrderLink:
    """The first delivery of an imported order wins, unless it shows the order just as it was placed."""
    assert link.state is not None
    state, exported = link.state, _exported(link.state, basket, name.exported_us)
    if state.updated_us <= state.created_us < exported.at_us and state.meaning is not Meaning.CANCELLED:
        link = with_owner(link, name.owner) if link.owner else link
        return _mended(link, basket, replace(exported, at_us=state.updated_us))
    link = remembering(link, content_of(Meaning.PURCHASE, basket.items))
    return replace(link, exported=exported) if state.gross else link


def _exported(state: OrderState, basket: Basket, last_order_us: int) -> Exported:
    """Counted from the order's own time on both sides, so that the file's time zone does not matter."""
    return Exported(state.created_us + max(0, last_order_us - basket.timestamp_us - _ROUNDING_US), dict(basket.items))


def _mended(link: OrderLink, basket: Basket, exported: Exported) -> OrderLink:
    """Takes the export's lines. Shopify's has refunded units too, so what deliveries took off stays off."""
    assert link.state is not None
    ordered, kept = ordered_units(link.state.lines), kept_units(link.state.lines)
    delivered = {line.item_id: line for line in link.state.lines}
    lines = []
    for item_id, units in basket.items.items():
        old = delivered.get(item_id) or Line(0, item_id, 0, 0, None)
        before, left = ordered.get(item_id, 0), kept.get(item_id, 0)
        quantity = min(units, left) if units <= before else left + units - before
        lines.append(Line(old.line_id, item_id, max(units, before), quantity, basket.prices.get(item_id, old.price)))
    state = replace(link.state, updated_us=exported.at_us, meaning=Meaning.PURCHASE, lines=tuple(lines))
    link = remembering(link, content_of(Meaning.PURCHASE, basket.items))
    return replace(link, state=state, exported=exported if state.gross else None)
