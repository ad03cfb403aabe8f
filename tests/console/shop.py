"""Customers whose habits a test can check by eye."""

from datetime import UTC, datetime, time, timedelta
from urllib.parse import quote
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("America/Chicago")  # the browser's
NOW = datetime.now(ZONE)  # the browser's clock stands here, so that midnight cannot pass during a test
MARKUP = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
ODD_USER = "<b>gid://a/1?x=%41&y#z</b>"


def evening(days_ago):
    """Late enough to be the next day in UTC."""
    return datetime.combine(NOW.date() - timedelta(days=days_ago), time(21), ZONE)


def stock(http):
    """Anna came ten times, a week apart, until three days ago: always for staple 1, and every other time for soup."""
    baskets = [("anna", 3 + 7 * n, ["staple-1", "soup" if n % 2 else f"odd-{n}"]) for n in range(10)]
    baskets += [(user, days, ["staple-2", "chips"]) for user in ("ben", "cleo") for days in (5, 12)]
    baskets += [(ODD_USER, days, [MARKUP]) for days in (2, 9, 16)]
    body = [
        {"user_id": user, "timestamp": evening(days).astimezone(UTC).isoformat(), "items": items}
        for user, days, items in baskets
    ]
    results = http.post("/v1/baskets", json={"baskets": body}).json()["results"]
    assert {result["status"] for result in results} == {201}
    attributes = {"url": "javascript:document.title='run'", "image": "https://example.com/a.png", MARKUP: [MARKUP]}
    odd_item = {"item_id": MARKUP, "name": MARKUP, "category": MARKUP, "attributes": attributes}
    http.put("/v1/items", json={"items": [odd_item]}).raise_for_status()


def post(service, user_id, timestamp, *items, **fields):
    body = {"timestamp": timestamp.isoformat(), "items": items, **fields}
    service.http.post(f"/v1/users/{quote(user_id, safe='')}/baskets", json=body).raise_for_status()


def stored(service, user_id):
    """Each basket's item ids."""
    baskets = service.http.get(f"/v1/users/{quote(user_id, safe='')}").json()["baskets"]
    return [sorted(item["item_id"] for item in basket["items"]) for basket in baskets]


def predicted(service, user_id, **query):
    return service.http.post(f"/v1/users/{quote(user_id, safe='')}/recommendations", json=query).json()["items"]


def names(items):
    return [item.get("name", item["item_id"]) for item in items]
