"""Sends the client's requests, and repeats those that fail."""

import random
import time
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from nextbasket.api.outputs.problems import Problem

_Body = TypeVar("_Body")
_RETRIED = (502, 503, 504)
_LONGEST_PAUSE_SECONDS = 10.0


class ServiceError(Exception):
    """`status` is None where no answer came; a write may then have landed, and is safe to repeat."""

    def __init__(self, message: str, status: int | None = None, problem: Problem | None = None) -> None:
        super().__init__(message)
        self.status, self.problem = status, problem


class Connection:
    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        timeout_seconds: float = 5.0,
        retries: int = 2,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {api_key}"} if api_key else {})
        self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout_seconds, transport=transport)
        self._retries = retries

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _fetch(self, kind: type[_Body], method: str, path: str, body: object = None, **query: Any) -> _Body:
        return msgspec.json.decode(self._send(method, path, body, **query).content, type=kind)

    def _send(self, method: str, path: str, body: object = None, **query: Any) -> httpx.Response:
        content = None if body is None else msgspec.json.encode(body)
        attempt = 0
        while True:
            pause = 0.1 * 2**attempt
            try:
                response = self._http.request(method, path, content=content, params=query)
            except httpx.TransportError as error:
                if attempt >= self._retries:
                    raise ServiceError(f"No answer from the service ({type(error).__name__}).") from error
            else:
                if response.is_success:
                    return response
                if response.status_code not in _RETRIED or attempt >= self._retries:
                    raise _refusal(response)
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, float(asked))
            time.sleep(min(pause * random.uniform(1, 1.5), _LONGEST_PAUSE_SECONDS))
            attempt += 1


def path_of(*segments: str) -> str:
    if "" in segments:
        raise ValueError("An id cannot be empty.")
    # Dots are encoded too: httpx would resolve an id of `..` as a step up the path.
    return "/v1/" + "/".join(quote(str(segment), safe="").replace(".", "%2E") for segment in segments)


def _refusal(response: httpx.Response) -> ServiceError:
    try:
        problem = msgspec.json.decode(response.content, type=Problem)
    except msgspec.DecodeError:  # a proxy's own page
        return ServiceError(f"{response.status_code} {response.reason_phrase}", response.status_code)
    return ServiceError(f"{problem.status} {problem.detail}", problem.status, problem)
