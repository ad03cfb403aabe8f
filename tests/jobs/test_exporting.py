import asyncio
import json
import shutil

import polars as pl
import pytest

from nextbasket.jobs import exporting
from nextbasket.model.registry import Registry
from nextbasket.scoring.query import Query
from nextbasket.shop.item import ItemFacts
from tests.deliveries import SHOPIFY, Order, deliver, number_of
from tests.stores import day, new, opened

BASKETS = [(f"user-{n}", new("1", 0, "tea")) for n in range(20)]


@pytest.mark.parametrize("kind", ["history", "recommendations"])
@pytest.mark.parametrize("waiting", [True, False], ids=["during a read", "between reads"])
def test_an_interrupted_export_leaves_the_earlier_file(redis_url, models_dir, tmp_path, monkeypatch, kind, waiting):
    path = tmp_path / "export.csv"
    path.write_text("earlier")
    monkeypatch.setattr(exporting, "_BATCH_ROWS", 1)

    async def export():
        async with opened(redis_url, models_dir) as engine:
            await engine.add_many(BASKETS)
            task = asyncio.current_task()

            async def interrupted_ids():
                for number, (user_id, _) in enumerate(BASKETS):
                    if number == 5:
                        task.cancel()
                        if waiting:
                            await asyncio.Event().wait()
                    yield [user_id]

            monkeypatch.setattr(engine.store.users, "ids", interrupted_ids)
            query = [Query(day(1))] if kind == "recommendations" else []
            await getattr(exporting, f"export_{kind}")(engine, path, *query)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(export())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


async def test_a_model_activated_midway_has_no_part_in_an_export(redis_url, models_dir, second_bundle, tmp_path):
    registry, path = Registry(shutil.copytree(models_dir, tmp_path / "models")), tmp_path / "next.parquet"
    shutil.copytree(second_bundle, registry.models_dir / second_bundle.name)
    async with opened(redis_url, registry.models_dir) as engine:
        await engine.add_many(BASKETS)
        registry.activate(second_bundle.name)
        assert await exporting.export_recommendations(engine, path, Query(day(1)), processes=2) == len(BASKETS)
    assert set(pl.read_parquet(path)["model_version"]) == {Registry(models_dir).active()}


async def test_an_empty_store_exports_just_the_columns(redis_url, models_dir, tmp_path):
    async with opened(redis_url, models_dir) as engine:
        assert await exporting.export_recommendations(engine, tmp_path / "next.csv", Query(day(1)), processes=1) == 0
    assert (tmp_path / "next.csv").read_text().count("\n") == 1


async def test_an_export_has_each_items_card_and_follows_successors_and_rules(redis_url, models_dir, tmp_path):
    card = {"url": "/chai?a=1,2", "note": '=1+1 "quoted"\n'}
    async with opened(redis_url, models_dir) as engine:
        await engine.add_many(BASKETS[:1])
        await engine.update_items([ItemFacts("tea", replaced_by="chai"), ItemFacts("chai", price=2.5, attributes=card)])
        await engine.update_items([ItemFacts("odd-1", boost=1e6)])
        query = Query(day(1), strategy="prmnbr", allow=("chai", "odd-1", "soup"), explain=True)
        await exporting.export_recommendations(engine, tmp_path / "next.csv", query)
        await exporting.export_recommendations(engine, tmp_path / "next.jsonl", query)
    lines = map(json.loads, (tmp_path / "next.jsonl").read_text().splitlines())
    assert {line["item_id"]: line["attributes"] for line in lines} == {"chai": card, "odd-1": None, "soup": None}
    rows = {row["item_id"]: row for row in pl.read_csv(tmp_path / "next.csv").to_dicts()}
    assert (rows["chai"]["price"], json.loads(rows["chai"]["attributes"])) == (2.5, card)
    assert (rows["chai"]["bought_as"], rows["odd-1"]["rank"], rows["odd-1"]["moved_by"]) == ("tea", 1, "boost")


async def test_an_alias_excludes_its_item(redis_url, models_dir, tmp_path):
    async with opened(redis_url, models_dir) as engine:
        await deliver(engine, SHOPIFY.order(Order(1, "pat@example.com", {"tea": 1, "jam": 1})))
        query = Query(day(1), mode="repeat", exclude=(f"gid://shopify/ProductVariant/{number_of('tea')}",))
        await exporting.export_recommendations(engine, tmp_path / "next.csv", query)
    assert pl.read_csv(tmp_path / "next.csv")["item_id"].to_list() == ["jam"]
