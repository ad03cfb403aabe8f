import asyncio

import pytest

from nextbasket.errors import NextbasketError
from nextbasket.jobs import maintenance
from nextbasket.jobs.maintenance import run_steps
from nextbasket.store import maintenance as lease


@pytest.fixture(autouse=True)
def quick_renewals(monkeypatch):
    monkeypatch.setattr(maintenance, "_RENEW_SECONDS", 0.02)


def running(engine, **steps):
    return asyncio.create_task(run_steps(engine.store.maintenance, steps, lambda name, why: None))


async def stuck_run(engine):
    """Returns once it is in its step, with the event that lets it go on."""
    begun, release = asyncio.Event(), asyncio.Event()

    async def step():
        begun.set()
        await release.wait()

    task = running(engine, backup=step)
    await begun.wait()
    return task, release


async def state(engine):
    return (await engine.store.maintenance.status()).state


async def test_a_second_run_does_nothing_while_the_first_is_alive(engine, other_worker):
    first, release = await stuck_run(engine)
    assert await running(other_worker, backup=pytest.fail) is None
    assert await state(other_worker) == "running"
    release.set()
    assert await first == {} and await state(other_worker) == "succeeded"


async def test_a_killed_run_shows_as_interrupted_and_the_next_one_takes_over(engine, other_worker, monkeypatch):
    first, _ = await stuck_run(engine)
    first.cancel()
    await asyncio.wait([first])
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0.2)
    await asyncio.sleep(0.25)
    assert await state(other_worker) == "interrupted"
    assert await running(other_worker) == {}


async def test_a_run_that_lost_its_lease_stops(engine, other_worker, monkeypatch):
    first, _ = await stuck_run(engine)
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0)
    assert await other_worker.store.maintenance.take_lease("other") is None
    with pytest.raises(NextbasketError, match="took over"):
        await first


async def test_an_unforeseen_failure_is_recorded_without_its_text(engine):
    async def step():
        raise KeyError("pat@example.com")

    failures = await running(engine, warm=step)
    assert "KeyError" in failures["warm"] and "pat@" not in failures["warm"]
    assert (await engine.store.maintenance.status()).failures == failures
