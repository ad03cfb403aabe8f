"""uvicorn's HTTP/1.1, with two faults mended: headers without limit, and a lost body where an upgrade is offered."""

from typing import Any

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nextbasket.limits import MAX_HEAD_BYTES


class HttpProtocol(HttpToolsProtocol):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.parser = _Parser(self)
        self._head_bytes: int | None = None  # None while no request's headers are arriving

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
                self.send_400_response(f"Send at most {MAX_HEAD_BYTES:,} bytes of URL and headers.")

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def decline_upgrade(self) -> None:
        """The parser skips the body after an offer, so a new parser gets the request again, without the offer."""
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        if method == b"CONNECT":
            raise HttpParserError("This is no proxy.")
        headers = [b"%s: %s\r\n" % (name, value) for name, value in self.headers if name != b"upgrade"]
        self.parser = _Parser(self)
        self.parser.feed_data(b"%s %s HTTP/%s\r\n%s\r\n" % (method, self.url, version, b"".join(headers)))


class _Parser(HttpRequestParser):
    """Java's default client and `curl --http2` offer `Upgrade: h2c`, which a server may ignore (RFC 9110, 7.8)."""

    def __init__(self, protocol: HttpProtocol) -> None:
        super().__init__(protocol)
        self.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does
        self._protocol = protocol

    def feed_data(self, data: Any) -> None:
        protocol = self._protocol
        while data:
            try:
                return HttpRequestParser.feed_data(protocol.parser, data)
            except HttpParserUpgrade as offer:
                protocol.decline_upgrade()
                data = memoryview(data)[offer.args[0] :]
        return None
