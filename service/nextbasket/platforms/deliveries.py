"""From a webhook's request to an event: the signature first, then the platform's own reading of the body."""

import base64
import hmac
from collections.abc import Mapping, Sequence

from nextbasket.platforms.aliases import Platform
from nextbasket.platforms.events import Event
from nextbasket.platforms.shopify import webhooks as shopify
from nextbasket.platforms.woocommerce import webhooks as woocommerce

SIGNATURE_HEADERS: dict[Platform, str] = {"shopify": "X-Shopify-Hmac-Sha256", "woocommerce": "X-WC-Webhook-Signature"}


def is_signed(platform: Platform, secrets: Sequence[str], headers: Mapping[str, str], body: bytes) -> bool:
    """Both platforms send the base64 of an HMAC-SHA256 of the body. Header names are in lower case, here and below."""
    offered = headers.get(SIGNATURE_HEADERS[platform].lower(), "").encode()
    signatures = (base64.b64encode(hmac.digest(secret.encode(), body, "sha256")) for secret in secrets)
    return sum(hmac.compare_digest(offered, signature) for signature in signatures) > 0


def is_ping(platform: Platform, body: bytes) -> bool:
    """WooCommerce tries a new webhook's address with a request that it does not sign."""
    return platform == "woocommerce" and woocommerce.PING.fullmatch(body) is not None


def event_of(platform: Platform, headers: Mapping[str, str], body: bytes) -> Event:
    """Raises IgnoredError."""
    if platform == "shopify":
        return shopify.event_of(headers.get("x-shopify-topic", ""), body)
    return woocommerce.event_of(
        headers.get("x-wc-webhook-topic", ""), body, headers.get("x-wc-webhook-delivery-id", "")
    )
