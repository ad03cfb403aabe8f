"""Deliveries from shop platforms, which a signature admits in place of a key."""

import logging

from fastapi import APIRouter, Request, Response

from nextbasket.api.access import Permission
from nextbasket.api.deliveries import DeliveryCounts
from nextbasket.api.dependencies import TheDeliveryCounts, TheEngine, TheSettings
from nextbasket.api.openapi import described, reply
from nextbasket.api.outputs.webhooks import DeliveryReceipt
from nextbasket.api.problems import RefusalError
from nextbasket.api.settings import ServiceSettings
from nextbasket.engine import Engine
from nextbasket.platforms.aliases import Platform
from nextbasket.platforms.deliveries import SIGNATURE_HEADERS, event_of, is_ping, is_signed
from nextbasket.platforms.events import IgnoredError

router = APIRouter(tags=["webhooks"])
_log = logging.getLogger(__name__)
_RECEIPT = described(
    Permission.SIGNED,
    DeliveryReceipt,
    (200, "Stored durably, or ignored for the reason given."),
    (401, "The signature is wrong."),
    (404, "The service has no secret for this platform."),
)


@router.post("/v1/webhooks/shopify", **_RECEIPT)
async def receive_shopify(
    request: Request, engine: TheEngine, settings: TheSettings, counts: TheDeliveryCounts
) -> Response:
    """Takes Shopify's webhooks about orders, refunds, products, stock and customers."""
    return await _receive("shopify", request, engine, settings, counts)


@router.post("/v1/webhooks/woocommerce", **_RECEIPT)
async def receive_woocommerce(
    request: Request, engine: TheEngine, settings: TheSettings, counts: TheDeliveryCounts
) -> Response:
    """Takes WooCommerce's webhooks about orders, products and customers."""
    return await _receive("woocommerce", request, engine, settings, counts)


async def _receive(
    platform: Platform, request: Request, engine: Engine, settings: ServiceSettings, counts: DeliveryCounts
) -> Response:
    variable = f"NEXTBASKET_{platform.upper()}_SECRET"
    if not (secrets := settings.webhook_secrets.get(platform)):
        raise RefusalError(404, None, f"These webhooks are off. Set {variable} to turn them on.")
    body = await request.body()
    try:
        if is_ping(platform, body):
            raise IgnoredError("ping")
        if not is_signed(platform, secrets, request.headers, body):
            raise RefusalError(401, SIGNATURE_HEADERS[platform], f"Sign the body with the secret in {variable}.")
        await engine.webhooks.receive(event_of(platform, request.headers, body))
    except IgnoredError as ignored:
        if ignored.reason == "unreadable":
            _log.warning("A delivery from %s cannot be read: %s", platform, ignored.detail)
        counts.add(platform, "ignored", ignored.reason)
        return reply(DeliveryReceipt("ignored", ignored.reason))
    except Exception as error:
        counts.add(platform, "refused" if isinstance(error, RefusalError) else "failed")
        raise
    counts.add(platform, "stored")
    return reply(DeliveryReceipt("stored"))
