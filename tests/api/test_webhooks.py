from urllib.parse import quote

import pytest

from tests.deliveries import SECRET, SHOPIFY, WOOCOMMERCE, Order, number_of, signature
from tests.planted import STAPLES
from tests.servers import READ_KEY, running_service

SECRETS = {"NEXTBASKET_SHOPIFY_SECRET": f"old {SECRET}", "NEXTBASKET_WOOCOMMERCE_SECRET": SECRET}


@pytest.fixture(scope="module")
def http(tmp_path_factory, models_dir):
    with running_service(tmp_path_factory.mktemp("service"), models_dir, **SECRETS) as service:
        yield service.http


@pytest.fixture
def order(name):
    return Order(number_of(name), f"{name}@example.com", dict.fromkeys(STAPLES[:3], 1), customer=number_of(name))


def gid(kind, number):
    return f"gid://shopify/{kind}/{number}"


def baskets(http, user_id):
    listed = http.get(f"/v1/users/{quote(user_id, safe='')}/baskets").json()["baskets"]
    return {basket["basket_id"]: {line["item_id"]: line["quantity"] for line in basket["items"]} for basket in listed}


@pytest.mark.parametrize("platform", [SHOPIFY, WOOCOMMERCE], ids=lambda platform: platform.name)
def test_only_a_signed_delivery_is_stored(http, order, platform):
    delivery = platform.order(order)
    assert delivery.post(http, "wrong").status_code == 401
    assert http.post(delivery.path, json=delivery.content).status_code == 401  # a full key is no signature
    assert baskets(http, order.email) == {}
    assert delivery.post(http).json() == {"outcome": "stored"}
    assert baskets(http, order.email) == {platform.basket_id(order): order.lines}


def test_two_secrets_can_overlap(http, order):
    assert [SHOPIFY.order(order).post(http, secret).status_code for secret in ("old", SECRET)] == [200, 200]


def test_without_a_secret_the_route_is_off(service, order):
    assert SHOPIFY.order(order).post(service.http, "").status_code == 404
    assert service.http.get("/v1/status").json()["webhooks"] == {}


def test_the_status_and_the_metrics_count_deliveries_by_outcome(http, order):
    before = http.get("/v1/status").json()["webhooks"]["woocommerce"]
    unreadable = {"x-wc-webhook-topic": "order.created", "x-wc-webhook-signature": signature(b"{")}
    answers = [
        http.post("/v1/webhooks/woocommerce", data={"webhook_id": 3}),
        http.post("/v1/webhooks/woocommerce", content=b"{", headers=unreadable),
        WOOCOMMERCE.order(order).post(http),
        WOOCOMMERCE.order(order).post(http, "wrong"),
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 401]
    after = http.get("/v1/status").json()["webhooks"]["woocommerce"]
    assert [after[name] - before[name] for name in ("stored", "refused", "failed")] == [1, 1, 0]
    assert after["ignored"] == {"ping": 1, "unreadable": 1}
    assert after["last_delivery"] and after["last_refused"] and not after["last_failed"]
    metrics = http.get("/metrics").text
    assert 'nextbasket_webhook_ignored_total{platform="woocommerce",reason="ping"} 1.0' in metrics
    assert 'nextbasket_webhook_last_seconds{outcome="stored",platform="woocommerce"}' in metrics


def test_an_outage_gives_503_and_is_counted(start_service, start_redis, order):
    redis = start_redis()
    http = start_service("--redis-url", redis.url, "--woocommerce-secret", SECRET, "--shopify-secret", "").http
    redis.kill()
    assert WOOCOMMERCE.order(order).post(http).status_code == 503
    webhooks = http.get("/v1/status").json()["webhooks"]
    assert {platform: status["failed"] for platform, status in webhooks.items()} == {"woocommerce": 1}


def test_aliases_stand_for_the_email_and_the_sku_in_a_recommendation(http, order):
    SHOPIFY.order(order).post(http)
    skus = list(order.lines)
    aliases = [gid("ProductVariant", number_of(sku)) for sku in skus]
    paths = [
        f"/v1/users/{quote(user_id, safe='')}/recommendations"
        for user_id in (order.email, gid("Customer", order.customer))
    ]
    expected, found = (
        [
            http.get(path, params={"at": "2027-01-01T10:00:00Z", "cart": ids[0], "exclude": ids[1]}).json(),
            http.post(path, json={"at": "2027-01-01T10:00:00Z", "cart": ids[:1], "allow": ids}).json(),
        ]
        for path, ids in zip(paths, (skus, aliases), strict=True)
    )
    assert found == expected
    assert {item["item_id"] for item in found[1]["items"]} == set(skus[1:])


def test_a_read_key_learns_no_email_from_an_alias(http, order):
    SHOPIFY.order(order).post(http)
    alias = gid("Customer", order.customer)
    answer = http.get(
        f"/v1/users/{quote(alias, safe='')}/recommendations", headers={"authorization": f"Bearer {READ_KEY}"}
    )
    assert (answer.json()["user_id"], answer.json()["source"]) == (alias, "personal")


def test_aliases_work_in_writes(http, name):
    order = Order(number_of(name), f"{name}@example.com", {name: 1}, customer=number_of(name))
    SHOPIFY.order(order).post(http)
    customer, variant = gid("Customer", order.customer), gid("ProductVariant", number_of(name))
    user, item = f"/v1/users/{quote(customer, safe='')}", quote(variant, safe="")

    batch = [{"user_id": customer, "basket_id": "own", "items": [variant, {"item_id": name}, gid("ProductVariant", 1)]}]
    http.post("/v1/baskets", json={"baskets": batch})
    http.delete(f"{user}/baskets/{quote(gid('Order', SHOPIFY.order_id(order)), safe='')}")
    assert baskets(http, order.email) == {"own": {name: 2, gid("ProductVariant", 1): 1}}

    http.put("/v1/items", json={"items": [{"item_id": variant, "attributes": {"item_id": variant}}]})
    http.put(f"{user}/muted/{item}")
    assert http.get(f"/v1/items/{item}").json() == http.get(f"/v1/items/{name}").json()
    assert http.get(f"/v1/items/{name}").json()["attributes"] == {"item_id": variant}

    http.post(f"/v1/users/{name}/merge", json={"from_user_id": customer})
    assert http.get(user).json()["muted"] == http.get(f"/v1/users/{name}").json()["muted"] == [name]
    http.delete(user)
    assert baskets(http, name) == {}


def test_an_alias_works_in_an_experiments_arm(http, order, name):
    SHOPIFY.order(order).post(http)
    without = {"name": "without", "share": 0.5, "exclude": [gid("ProductVariant", number_of(STAPLES[0]))]}
    started = http.put(f"/v1/experiments/{name}", json={"arms": [{"name": "usual", "share": 0.5}, without]})
    assert started.json()["arms"][1]["exclude"] == [STAPLES[0]]
