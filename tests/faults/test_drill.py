import pytest

from nextbasket.store import keys
from tests.faults.audit import audit
from tests.faults.drill import run_drill
from tests.faults.layouts import Cluster, Embedded, Single
from tests.stores import day, new, opened


@pytest.mark.parametrize("kind", [Single, Embedded, Cluster])
def test_no_fault_loses_or_doubles_an_acknowledged_basket(kind, tmp_path, models_dir):
    with kind(tmp_path) as layout:
        outcome = run_drill(layout, tmp_path, models_dir)
    assert outcome.damage == dict.fromkeys(outcome.damage, 0)
    assert all(
        outcome.traffic[name] for name in ("baskets", "amendments", "cancellations", "webhook deliveries", "503s")
    )


async def test_the_audit_sees_each_kind_of_damage(redis_url, shared_redis):
    async with opened(redis_url) as engine:
        await engine.add_many([("anna", new(basket_id, 0, "tea")) for basket_id in ("changed", "doubled")])
        await engine.add("ben", new("cancelled", 0, "tea"))
        await engine.store.ledger.correct({"totals": {"baskets": 1}})
    shared_redis.client.zpopmin(keys.shard_of("anna").timeline("anna"))
    shared_redis.client.hdel(keys.shard_of("ben").user("ben"), keys.HEAD)
    expected = {
        ("anna", "changed"): (day(0), {"jam": 1}),
        ("anna", "lost"): (day(0), {"tea": 1}),
        ("ben", "cancelled"): (day(0), {}),
    }
    assert list((await audit(redis_url, None, expected)).values()) == [1, 2, 1, 1, 1, 1]
