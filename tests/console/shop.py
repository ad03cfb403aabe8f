"""Customers whose habits a test can check by eye."""

from datetime import UTC, datetime, time, timedelta
from urllib.parse import quote
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("America/Chicago")  # the browser's
MARKUP = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
ODD_USER = "<b>gid://a/1?x=%41&y#z</b>"


def evening(days_ago):
    """Late enough to be the next day in UTC."""
    return datetime.combine(datetime.now(ZONE).date() - timedelta(days=days_ago), time(21), ZONE)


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
    http.put("/v1/items", json={"items": [{"item_id": MARKUP, "name": MARKUP, "category": MARKUP}]}).raise_for_status()


def predicted(service, user_id, **query):
    return service.http.post(f"/v1/users/{quote(user_id, safe='')}/recommendations", json=query).json()["items"]


def names(items):
    return [item["name"] for item in items]
