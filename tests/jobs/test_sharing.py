import shutil

from nextbasket.jobs.backups import restore_backup, write_backup
from nextbasket.jobs.checking import CheckReport, check_store
from nextbasket.jobs.warming import warm_store
from nextbasket.model.registry import Registry
from tests.stores import derived, new, opened

USERS = [f"user-{n}" for n in range(40)]


async def test_a_second_process_restores_checks_and_warms_as_the_first_would(
    redis_url, shared_redis, models_dir, tmp_path
):
    async with opened(redis_url, models_dir) as engine:
        await engine.add_many([(user_id, new(str(n), n, "milk", user_id)) for user_id in USERS for n in range(2)])
        await write_backup(engine, tmp_path / "backup")
        before = await derived(engine)
    shared_redis.client.flushall()
    async with opened(redis_url, models_dir) as engine:
        await restore_backup(engine, tmp_path / "backup", processes=1)
        assert await derived(engine) == before

        records = await engine.store.users.read_whole(USERS)
        await engine.store.users.replace_profiles([(record, records[0].profile) for record in records])
        report = await check_store(engine, repair=True, processes=1)
        assert (sorted(report.wrong_profiles), report.wrong_counts) == (sorted(USERS[1:]), 0)
        assert await check_store(engine) == CheckReport(40, 80, [], 0)

    shutil.copytree(models_dir / Registry(models_dir).active(), tmp_path / "models" / "another")
    Registry(tmp_path / "models").activate("another")
    async with opened(redis_url, tmp_path / "models") as engine:
        assert [await warm_store(engine, processes=1), await warm_store(engine)] == [40, 0]
