"""What a webhook delivery costs beside a POST of the same basket: `python -m benchmarks.webhooks MODELS`."""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import httpx
import psutil

from tests.deliveries import HOUR, PRICE, SECRET, SHOPIFY, Order, moment
from tests.servers import running_service

Call = Callable[[httpx.Client, Order], httpx.Response]


def post(http: httpx.Client, order: Order) -> httpx.Response:
    lines = [{"item_id": sku, "quantity": units, "price": PRICE} for sku, units in order.lines.items()]
    basket = {"basket_id": str(order.number), "timestamp": moment(order.created).isoformat(), "items": lines}
    return http.post(f"/v1/users/posted-{order.customer}/baskets", json=basket)


def get(http: httpx.Client, user_id: str) -> httpx.Response:
    return http.get(f"/v1/users/{quote(user_id, safe='')}/recommendations")


CALLS: dict[str, Call] = {
    "POST of a basket": post,
    "delivery of a new order": lambda http, order: SHOPIFY.order(order).post(http),
    "the same delivery again": lambda http, order: SHOPIFY.order(order).post(http),
    "delivery that changes no line": lambda http, order: SHOPIFY.order(order.later()).post(http),
    "GET by email": lambda http, order: get(http, order.email),
    "GET by alias": lambda http, order: get(http, f"gid://shopify/Customer/{order.customer}"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="A folder with an active model.")
    parser.add_argument("--orders", type=int, default=1_000, help="Of five lines each, and four to a customer.")
    options = parser.parse_args()
    chance, skus, orders = random.Random(0), [f"sku{n}" for n in range(200)], []
    for number in range(1, options.orders + 1):
        customer, lines = 1 + number % (options.orders // 4), dict.fromkeys(chance.sample(skus, 5), 1)
        orders.append(Order(number, f"buyer{customer}@example.com", lines, number * HOUR, customer=customer))
    print("| call | the service's CPU, ms | median wait, ms |\n|---|--:|--:|")
    with (
        TemporaryDirectory() as folder,
        running_service(Path(folder), options.models, "--shopify-secret", SECRET) as service,
    ):
        worker = psutil.Process(service.process.pid)
        for name, call in CALLS.items():
            waits, cpu_before = [], sum(worker.cpu_times()[:2])
            for order in orders:
                started = time.perf_counter()
                call(service.http, order).raise_for_status()
                waits.append(time.perf_counter() - started)
            cpu_ms = 1_000 * (sum(worker.cpu_times()[:2]) - cpu_before) / len(orders)
            print(f"| {name} | {cpu_ms:.1f} | {1_000 * sorted(waits)[len(waits) // 2]:.1f} |")


if __name__ == "__main__":
    main()
