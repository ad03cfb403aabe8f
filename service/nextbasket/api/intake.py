"""Bounds the work that one worker holds at a time, and the size and duration of each upload."""

import asyncio

from starlette.types import Message, Receive

from nextbasket import limits
from nextbasket.api.problems import RETRY_SOON, RefusalError


class Intake:
    def __init__(self) -> None:
        self.requests = 0
        self.body_bytes = 0

    def check(self, query: bytes) -> None:
        if self.requests > limits.MAX_REQUESTS_IN_FLIGHT:
            raise _busy()
        if len(query) > limits.MAX_QUERY_BYTES:
            raise RefusalError(414, "query", f"Send at most {limits.MAX_QUERY_BYTES:,} bytes, or POST the parameters.")

    async def read(self, headers: dict[bytes, bytes], receive: Receive, body: bytearray) -> None:
        """Fills `body`. The caller takes its length off `body_bytes` when done with it, whatever happened here."""
        if int(headers.get(b"content-length", 0)) > limits.MAX_BODY_BYTES:
            raise _too_large()
        try:
            async with asyncio.timeout(limits.MAX_BODY_SECONDS):
                while await self._read_more(receive, body):
                    pass
        except TimeoutError:
            remedy = f"Send the whole body within {limits.MAX_BODY_SECONDS} seconds."
            raise RefusalError(408, "body", remedy, {"connection": "close"}) from None

    async def _read_more(self, receive: Receive, body: bytearray) -> bool:
        message = await receive()
        if message["type"] != "http.request":
            raise RefusalError(400, "body", "The connection closed before the body was whole.")
        chunk = message.get("body", b"")
        body += chunk
        self.body_bytes += len(chunk)
        if len(body) > limits.MAX_BODY_BYTES:
            raise _too_large()
        if self.body_bytes > limits.MAX_BYTES_IN_FLIGHT:
            raise _busy()
        return bool(message.get("more_body"))


def check_json(headers: dict[bytes, bytes]) -> None:
    if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != b"application/json":
        raise RefusalError(415, "Content-Type", "Send JSON, with `Content-Type: application/json`.")


def replay(body: bytearray, receive: Receive) -> Receive:
    """Gives a body that has been read once more."""
    unread = [body]

    async def receive_again() -> Message:
        return {"type": "http.request", "body": bytes(unread.pop())} if unread else await receive()

    return receive_again


def _busy() -> RefusalError:
    return RefusalError(
        503, None, "This worker has too much work in flight. Retry shortly, or add workers.", RETRY_SOON
    )


def _too_large() -> RefusalError:
    return RefusalError(
        413, "body", f"Send at most {limits.MAX_BODY_BYTES:,} bytes; divide a batch among several calls."
    )
