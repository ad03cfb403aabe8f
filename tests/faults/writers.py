"""Clients that repeat each call until it is acknowledged, and remember what the store must then hold."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from threading import Event

import httpx

from nextbasket.customers.baskets import DAY_US, to_datetime, to_microseconds
from tests.planted import ODDS, STAPLES, START_US

USERS = [f"user-{n}" for n in range(40)]  # so few that writers often race for one
_ITEMS = [*STAPLES, *ODDS, *(f"unknown-{n}" for n in range(20))]
_GIVE_UP_SECONDS = 90


def client_of(service, **headers):
    """It keeps an idle connection, and so stays with one worker."""
    headers, limits = {**service.http.headers, **headers}, httpx.Limits(keepalive_expiry=None)
    return httpx.Client(base_url=service.url, headers=headers, limits=limits, timeout=60, trust_env=False)


@contextmanager
def repeating(steps):
    """Runs each step over and over in a thread of its own. Yields a function that raises if one has failed."""
    ending = Event()

    def repeat(step):
        while not ending.is_set():
            step()

    with ThreadPoolExecutor(len(steps)) as pool:
        threads = [pool.submit(repeat, step) for step in steps]
        try:
            yield lambda: [thread.result() for thread in threads if thread.done()]
        finally:
            ending.set()
    for thread in threads:
        thread.result()


class Writer:
    """Shares its users with the other writers, and changes only its own baskets."""

    def __init__(self, http, number):
        self.http, self.number, self.random = http, number, random.Random(number)
        self.expected = {}  # (user_id, basket_id): (timestamp_us, items), with no items once cancelled
        self.counts = Counter()
        self._keys, self._made = [], 0

    def step(self):
        steps = [self.post, self.post_batch, self.amend, self.cancel] if self._keys else [self.post]
        self.random.choices(steps, [12, 1, 3, 2][: len(steps)])[0]()
        self.counts["calls"] += 1

    def basket(self):
        self._made += 1
        basket = {"basket_id": f"{self.number}-{self._made}", "items": self._lines()}
        kind = self.random.random()
        if kind < 0.4:  # late; the others are stamped on arrival
            basket["timestamp"] = self._past()
        if kind < 0.1:
            del basket["basket_id"]
        return basket

    def post(self, user_id=None, basket=None):
        user_id, basket = user_id or self.random.choice(USERS), basket or self.basket()
        response = self._until_acknowledged("POST", f"/v1/users/{user_id}/baskets", basket)
        self.note(response.json(), basket)

    def post_batch(self, user_ids=None):
        baskets = [{"user_id": user_id, **self.basket()} for user_id in user_ids or self.random.choices(USERS, k=8)]
        response = self._until_acknowledged("POST", "/v1/baskets", {"baskets": baskets})
        for receipt, basket in zip(response.json()["results"], baskets, strict=True):
            self.note(receipt, basket)

    def amend(self):
        key, basket = self.random.choice(self._keys), {"items": self._lines()}
        if self.random.random() < 0.5:
            basket["timestamp"] = self._past()
        self._until_acknowledged("PUT", "/v1/users/{}/baskets/{}".format(*key), basket)
        self.expected[key] = _content(basket, self.expected[key][0])
        self.counts["amendments"] += 1

    def cancel(self):
        key = self.random.choice(self._keys)
        self._until_acknowledged("DELETE", "/v1/users/{}/baskets/{}".format(*key))
        self.expected[key] = self.expected[key][0], {}
        self.counts["cancellations"] += 1

    def note(self, receipt, basket):
        assert receipt["outcome"] in ("stored", "retry"), receipt
        self._keys.append(key := (receipt["user_id"], receipt["basket_id"]))
        self.expected[key] = _content(basket, _microseconds(receipt["timestamp"]))
        self.counts["baskets"] += 1
        self.counts["baskets that landed in a failed call"] += receipt["outcome"] == "retry"

    def _until_acknowledged(self, method, path, body=None, **options):
        deadline = time.monotonic() + _GIVE_UP_SECONDS
        while time.monotonic() < deadline:
            try:
                response = self.http.request(method, path, json=body, **options)
            except (httpx.NetworkError, httpx.RemoteProtocolError):
                self.counts["broken connections"] += 1
            else:
                if response.is_success:
                    return response
                assert_retryable(response)
                self.counts["503s"] += 1
            time.sleep(0.05)  # sooner than Retry-After, to meet the edges of an outage
        raise AssertionError(f"{method} {path} was never acknowledged")

    def _lines(self):
        item_ids = self.random.sample(_ITEMS, self.random.randint(1, 8))
        return [{"item_id": item_id, "quantity": self.random.choice([1, 2, 0.5])} for item_id in item_ids]

    def _past(self):
        return to_datetime(START_US + self.random.randrange(90 * DAY_US)).isoformat()


def assert_retryable(response):
    assert response.status_code == 503, response.text
    assert int(response.headers["Retry-After"]) > 0


def _content(basket, default_us):
    timestamp_us = _microseconds(basket["timestamp"]) if "timestamp" in basket else default_us
    return timestamp_us, {line["item_id"]: line["quantity"] for line in basket["items"]}


def _microseconds(text):
    return to_microseconds(datetime.fromisoformat(text))
