import asyncio
import time

import pytest

from nextbasket.engine import exporting
from nextbasket.orders import write_table
from tests.stores import new, opened


def test_an_interrupted_export_leaves_the_earlier_file(redis_url, tmp_path, monkeypatch):
    path = tmp_path / "history.csv"
    path.write_text("earlier")
    monkeypatch.setattr(exporting, "_BATCH_ROWS", 1)

    async def export():
        loop, task = asyncio.get_running_loop(), asyncio.current_task()

        def interrupted(frames):
            yield next(frames)
            loop.call_soon_threadsafe(task.cancel)
            time.sleep(0.2)
            yield from frames

        monkeypatch.setattr(exporting, "write_table", lambda path, frames: write_table(path, interrupted(frames)))
        async with opened(redis_url) as engine:
            await engine.add_many([(f"user-{n}", new("1", 0, "tea")) for n in range(5)])
            await exporting.export_history(engine, path)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(export())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]
