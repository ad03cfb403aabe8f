"""Made the files beside it. It runs on the released commit alone, and no test calls it; see README.md."""

import asyncio
import csv
import gzip
import json
import random
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from nextbasket.engine import BULK, Engine
from tests.redis_servers import RedisServer
from tests.servers import COMMAND, running_service

HERE = Path(__file__).parent
START, AT = datetime(2024, 1, 1, tzinfo=UTC), "2024-04-12T15:00:00Z"
MEALS = ("soup", "curry", "pasta")
STAPLES, ODDS = [f"staple-{n}" for n in range(12)], [f"odd-{n}" for n in range(40)]
CATEGORIES = {"meals": MEALS, "staples": STAPLES, "odds": ODDS, "snacks": ("chips", "salsa")}
COLUMNS = ("user_id", "basket_id", "timestamp", "item_id", "quantity", "item_name", "category")
STRATEGIES = ("learned", "hybrid", "hybrid_mpg", "prmnbr", "empg", "mpg", "frequency", "popular")
QUERIES = [
    *({"strategy": name} for name in STRATEGIES),
    {"k": "auto"},
    {"explain": True, "k": 6},
    {"cart": ["chips", "staple-1"], "explain": True, "k": 6},
    {"cart": ["chips"], "strategy": "hybrid", "fallback": False},
    {"mode": "new"},
    {"mode": "repeat"},
    {"category": ["staples", "meals"], "exclude": ["soup"]},
    {"allow": ["salsa", "odd-3", "bulk-7", "kimchi"]},
    {"due_within_days": 7},
    {"at": "2024-02-20T09:00:00Z"},
]
ASKED = ("user-1", "user-2", "user-3", "user-4", "walk-in", "newcomer", "nobody", None)


def when(days):
    return (START + timedelta(seconds=round(days * 86_400))).isoformat()


def regulars():
    """Each has two staples and eats the meals in turn; salsa goes with chips; the rest is noise."""
    rng, category = random.Random(0), {item: name for name, items in CATEGORIES.items() for item in items}
    for user in range(120):
        staples, turn = rng.sample(STAPLES, 2), rng.randrange(3)
        for week in range(14):
            items = [MEALS[(turn + week) % 3], rng.choice(ODDS), *(item for item in staples if rng.random() < 0.9)]
            items += ["chips", "salsa"] * (rng.random() < 0.2)
            timestamp = when(7 * week + 5 * rng.random())
            for item in items:
                name = item.replace("-", " ").title()
                yield f"user-{user}", f"{user}-{week}", timestamp, item, rng.choice((1, 1, 2)), name, category[item]


def walk_in():
    """A till's account, with so many different items that its profile has pages."""
    for n in range(44):
        for item in ("staple-0", *(f"bulk-{25 * n + place}" for place in range(25))):
            yield "walk-in", f"till-{n}", when(2 * n + 0.5), item, 1, "Bulk rice" * (item == "bulk-7"), ""


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *rows])
    return path


def edit(http):
    """What came after the counts' snapshot, and so lies in the logs."""

    def add(user_id, basket_id, days, *items):
        basket = {"basket_id": basket_id, "timestamp": when(days), "items": items}
        http.post(f"/v1/users/{user_id}/baskets", json={key: value for key, value in basket.items() if value})

    add("Pat@Example.com", "pat-1", 80, "soup", "staple-2")
    add("Pat@Example.com", "pat-3", 94, "pasta", "staple-2")
    add("pat@example.com", "pat-2", 87, "curry", {"item_id": "staple-2", "quantity": 1.5})
    add("newcomer", None, 97, "kimchi", "staple-3")
    add("guest-1", "guest-order", 98, "chips", "salsa")
    add("forgotten", "gone", 96, "odd-1")
    http.post("/v1/users/user-4/merge", json={"from_user_id": "guest-1"})
    http.delete("/v1/users/forgotten")
    http.put("/v1/users/user-2/baskets/2-12", json={"items": ["soup", "kimchi"]})
    for user_id, basket_id in (("user-2", "2-13"), ("user-3", "3-5"), ("Pat@Example.com", "pat-3"), ("early", "e-1")):
        http.delete(f"/v1/users/{user_id}/baskets/{basket_id}")
    for user_id, item_id in (("user-3", "soup"), ("pat@example.com", "curry"), ("Pat@Example.com", "odd-9")):
        http.put(f"/v1/users/{user_id}/muted/{item_id}")
    items = [
        {"item_id": "kimchi", "name": "Kimchi 김치", "category": "staples"},
        {"item_id": "pasta", "name": "Fresh pasta"},
        {"item_id": "odd-0", "available": False},
        {"item_id": "staple-11", "recommendable": False},
    ]
    http.put("/v1/items", json={"items": items})


def exchanges(http):
    def call(method, path, body=None):
        return {"method": method, "path": path, "body": body, "answer": http.request(method, path, json=body).json()}

    for user_id in ASKED:
        for query in QUERIES:
            yield call("POST", f"/v1{f'/users/{user_id}' if user_id else ''}/recommendations", {"at": AT} | query)
    for user_id in ("user-2", "user-3", "user-4", "newcomer", "early", "Pat@Example.com", "pat@example.com"):
        yield call("GET", f"/v1/users/{user_id}")
    for item_id in ("kimchi", "pasta", "odd-0", "staple-11", "bulk-7", "soup"):
        yield call("GET", f"/v1/items/{item_id}")


async def take_snapshot(url):
    async with Engine.open(url, None, BULK) as engine:
        await engine.store.ledger.trim(await engine.store.ledger.compact())


def contents(client):
    read = {
        b"string": client.get,
        b"hash": client.hgetall,
        b"zset": lambda key: client.zrange(key, 0, -1, withscores=True),
        b"stream": lambda key: {
            "last_id": client.xinfo_stream(key)["last-generated-id"],
            "entries": client.xrange(key),
        },
    }
    return [(key.decode(), client.type(key).decode(), read[client.type(key)](key)) for key in sorted(client.keys())]


def main(scratch):
    def nextbasket(*words):
        subprocess.run([*COMMAND, *map(str, words)], check=True)

    def refuse_errors(response):
        response.raise_for_status()

    models, orders = scratch / "models", write_csv(scratch / "orders.csv", regulars())
    nextbasket("train", orders, "--models", models, "--gamma", 0.5, "--epochs", 6)
    with RedisServer(scratch / "redis") as server:
        store = ("--redis-url", server.url)
        nextbasket("import", orders, write_csv(scratch / "till.csv", walk_in()), "--models", models, *store)
        asyncio.run(take_snapshot(server.url))
        with running_service(scratch / "service", models, *store) as service:
            service.http.event_hooks = {"response": [refuse_errors]}
            edit(service.http)
            answers = "".join(json.dumps(exchange) + "\n" for exchange in exchanges(service.http))
        nextbasket("backup", HERE / "backup.jsonl.gz", *store)
        stored = msgspec.msgpack.encode(contents(server.client))
    files = {"store.msgpack": stored, "answers.jsonl": answers.encode(), "orders.csv": orders.read_bytes()}
    for name, data in files.items():
        (HERE / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))
    shutil.copytree(models, HERE / "models", ignore=shutil.ignore_patterns(".*"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
